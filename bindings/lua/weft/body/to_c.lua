-- What a C function of the host's gets from the arguments that a script gave it. Each returns the
-- bytes of a pointer, or nil and what is wrong.

local context = require("weft.body.context")
local errors = require("weft.errors")
local ffi = require("ffi")

local to_c = {}

local function bytes_of(pointer)
  return ffi.string(ffi.new("const void *[1]", pointer), ffi.sizeof("void *"))
end

---@param value any
---@param name string
---@param size integer
---@param writes boolean
---@return string? pointer
---@return string? problem
function to_c.row(value, name, size, writes)
  local shape = errors.ask(value, "#shape") --[[@as weft.Shape?]]
  if not (shape and shape.kind == "struct" and shape.type_name == name) then
    local found = shape and "a row of " .. shape.label or errors.show(value)
    return nil, ("a row of %s is needed, but this is %s"):format(name, found)
  elseif shape.size ~= size then
    return nil, ("%s has %d bytes, but the C function expects %d"):format(name, shape.size, size)
  elseif not writes then
    return bytes_of(value["#address"])
  elseif not value["#writable"] then
    return nil, errors.read_only(shape.root)
  end
  return bytes_of(value["#to write"])
end

---@param value any
---@return string? pointer
---@return string? problem
function to_c.context(value)
  if not context.is_context(value) then
    return nil, "a ctx is needed, but this is " .. errors.show(value)
  end
  local state = value["#body"]
  if state.slot.context == nil then
    return nil, ("the ctx of %s is used after its body returned"):format(state.spec.title)
  end
  return bytes_of(state.slot.context)
end

jit.off(true, true)

return to_c
