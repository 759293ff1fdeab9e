-- The part of the module that worker VMs have too.

local C = require("weft.core")
local terms = require("weft.data.terms")
local types = require("weft.data.types")

local version = C.WEFT_HEADER_VERSION

---@type table<string, any>
local weft = {
  math = require("weft.math"),
  version = ("%d.%d.%d"):format(version / 10000, version / 100 % 100, version % 100),
  Disabled = types.Disabled,
}

function weft.clock()
  return (C.weft_clock_seconds())
end

for name, value in pairs(terms.public) do
  weft[name] = value
end

return weft
