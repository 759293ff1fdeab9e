local data = require("data")
local ffi = require("ffi")

return function(count)
  local length = math.ceil(count / data.READERS)
  local hits, total = ffi.new("struct { float damage, direction; }[?]", length), 0

  local function step()
    for i = 0, length - 1 do
      hits[i].damage = i
    end
    for _ = 1, data.READERS do
      local sum = 0
      for i = 0, length - 1 do
        sum = sum + hits[i].damage
      end
      total = (total + sum) % 65521
    end
  end

  return step, function(add)
    add(total)
  end
end
