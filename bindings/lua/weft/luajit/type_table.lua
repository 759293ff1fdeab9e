-- The FFI's table of C types, which is small, and from which nothing is ever removed.

local ffi = require("ffi")

local type_table = {}

--- How many entries a VM's table has. Each struct, member, array and pointer type takes one.
type_table.SIZE = 65536

-- Left for the script's own use of the FFI, and for the types that the JIT adds.
local RESERVE = 2048

---@type fun(id: integer): table?
local typeinfo = rawget(ffi, "typeinfo")

--- Whether there is room for some more entries. Where LuaJIT cannot tell, it raises by itself.
---@param entries integer
---@return boolean
function type_table.has_room(entries)
  return not (typeinfo and typeinfo(type_table.SIZE - RESERVE - entries))
end

local made = 0

--- A new struct type, which LuaJIT's own messages call "struct NAME". A name that is given as a
--- parameter may be any text, and is never looked up, so many structs can have the same one.
---@param name string
---@param members string with `$` for each of the further arguments
---@return any
function type_table.struct(name, members, ...)
  made = made + 1
  local alias = "weft_struct_" .. made
  ffi.cdef(("typedef struct $ { %s } %s;"):format(members, alias), name, ...)
  return (ffi.typeof(alias))
end

--- ffi.typeof with `$` parameters. busted replaces ffi.typeof with a function that remembers its
--- answer to each text, whatever the parameters, so no two texts are alike.
---@param text string
---@return any
function type_table.typeof(text, ...)
  made = made + 1
  return (ffi.typeof(("%s /* %d */"):format(text, made), ...))
end

return type_table
