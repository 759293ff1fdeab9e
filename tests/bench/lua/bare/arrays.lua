-- Movers in plain FFI arrays, for the baselines.

local data = require("data")
local ffi = require("ffi")

ffi.cdef([[
  typedef struct { float x, y; } Position;
  typedef struct { float x, y; } Velocity;
]])

local arrays = {}

function arrays.make(count, random)
  local positions, velocities = ffi.new("Position[?]", count), ffi.new("Velocity[?]", count)
  for i = 0, count - 1 do
    data.fill(positions[i], velocities[i], random)
  end
  return { count = count, positions = positions, velocities = velocities }
end

-- Returns the function that gives the checksum every position of a list of chunks.
function arrays.visitor(chunks)
  return function(add)
    for _, chunk in ipairs(chunks) do
      for i = 0, chunk.count - 1 do
        add(chunk.positions[i].x, chunk.positions[i].y)
      end
    end
  end
end

return arrays
