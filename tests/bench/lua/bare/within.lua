-- The usual spatial hash: a list of the movers for each cell, filled anew in each tick.

local crowd = require("crowd")

local RADIUS, floor = crowd.RADIUS, math.floor

local function key_of(column, row)
  return row * 65536 + column
end

return function(count)
  local movers, cells, next_mover = {}, {}, crowd.generator()
  for i = 1, count do
    local x, y, vx, vy, weight = next_mover()
    movers[i] = { x = x, y = y, vx = vx, vy = vy, weight = weight, crowd = 0 }
  end

  local function weight_near(x, y)
    local sum = 0
    for row = floor((y - RADIUS) / RADIUS), floor((y + RADIUS) / RADIUS) do
      for column = floor((x - RADIUS) / RADIUS), floor((x + RADIUS) / RADIUS) do
        local cell = cells[key_of(column, row)]
        for i = 1, cell and cell.count or 0 do
          local other = cell[i]
          local dx, dy = other.x - x, other.y - y
          if dx * dx + dy * dy <= RADIUS * RADIUS then
            sum = sum + other.weight
          end
        end
      end
    end
    return sum
  end

  local function step()
    for _, cell in pairs(cells) do
      cell.count = 0
    end
    for i = 1, count do
      local mover = movers[i]
      mover.x, mover.y = crowd.step(mover.x, mover.vx), crowd.step(mover.y, mover.vy)
      local key = key_of(floor(mover.x / RADIUS), floor(mover.y / RADIUS))
      local cell = cells[key]
      if not cell then
        cell = { count = 0 }
        cells[key] = cell
      end
      cell.count = cell.count + 1
      cell[cell.count] = mover
    end
    for i = 1, count do
      movers[i].crowd = weight_near(movers[i].x, movers[i].y)
    end
  end

  return step,
    function(add)
      for _, mover in ipairs(movers) do
        add(mover.crowd)
      end
    end
end
