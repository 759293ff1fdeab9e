-- The core's functions and constants, by their C names.
--
-- The FFI may call only what never comes back into Lua. The rest is in the module "weft.glue".

local ffi = require("ffi")

ffi.cdef(require("weft.declarations"))

---@type any
local functions = ffi.cast("const struct weft_lua_functions *", require("weft.glue").functions)

---@type table<string, any>
local C = setmetatable({}, {
  __index = function(self, name)
    self[name] = name:find("^WEFT_") and ffi.C[name] or functions[name]
    return self[name]
  end,
})

return C
