-- The random movers of native/movers.c, number for number, so that checksums agree with C's.

local data = { FIELD_SIDE = 2048, READERS = 100 }

local TOP_SPEED = 20.48

-- Returns a generator of numbers in (0, 1).
function data.generator()
  local state = 1
  return function()
    state = state * 48271 % 2147483647
    return state / 2147483647
  end
end

function data.fill(position, velocity, random)
  position.x = random() * data.FIELD_SIDE
  position.y = random() * data.FIELD_SIDE
  velocity.x = (random() * 2 - 1) * TOP_SPEED
  velocity.y = (random() * 2 - 1) * TOP_SPEED
end

-- The size of one of `parts` near-equal shares; `part` counts from 0.
function data.share(count, parts, part)
  return math.floor(count / parts) + (part < count % parts and 1 or 0)
end

return data
