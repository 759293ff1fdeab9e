return function(count)
  local entities = {}

  local function step()
    for i = 0, count - 1 do
      entities[i + 1] = { x = i, y = 1, vx = 2, vy = i }
    end
  end

  local function visit(add)
    for _, entity in ipairs(entities) do
      add(entity.x, entity.y)
    end
  end

  return step, visit
end
