-- Makes the three tables that ../spawn.lua gives to world:spawn, and keeps their values as
-- spawn.lua does, in one table for each entity.

local Position, Velocity = {}, {}

return function(count)
  local entities = {}

  local function spawn(index, values)
    -- Without this, the JIT would not make the tables at all.
    entities.latest = values
    local position, velocity = values[Position], values[Velocity]
    entities[index] = { x = position.x, y = position.y, vx = velocity.x, vy = velocity.y }
  end

  local function step()
    for i = 0, count - 1 do
      spawn(i + 1, { [Position] = { x = i, y = 1 }, [Velocity] = { x = 2, y = i } })
    end
  end

  local function visit(add)
    for _, entity in ipairs(entities) do
      add(entity.x, entity.y)
    end
  end

  return step, visit
end
