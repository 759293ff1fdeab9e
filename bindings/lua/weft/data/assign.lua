-- Writes Lua values into the world's own data.
--
-- A value with an enum, a string or a list is put together aside, and then stored whole. So an
-- error in the middle leaves nothing to free or to undo.

local C = require("weft.core")
local contents = require("weft.data.contents")
local errors = require("weft.errors")
local ffi = require("ffi")
local homes = require("weft.data.homes")
local reentry = require("weft.reentry")
local store = require("weft.data.store")

local cast, copy, fill, type = ffi.cast, ffi.copy, ffi.fill, type
local quick_writer, write = store.quick_writer, store.write
local BYTES, WORDS = ffi.typeof("uint8_t *"), ffi.typeof("uint64_t[?]")
local STRING = ffi.typeof("weft_string *")
local field_assign, string_set = C.weft_field_assign, C.weft_string_set

local assign = {}

---@type weft.Anchors|{ memory: any, size: integer }
---@type any
local stage = { count = 0, memory = false, size = 0 }

--- Puts a value together aside, over what is at `address` or else over zeros. The caller has noted
--- a change with weft.reentry, and got `seen`.
---@param shape weft.Shape
---@param address? any
---@param value any
---@param seen integer
---@return any staged for `commit`, or nil if another call came in between
function assign.stage(shape, address, value, seen)
  if shape.kind == "struct" and shape.fields[1] then
    local packer = store.packer(shape)
    if reentry.changes == seen then
      packer.pack(value, address or packer.zeros)
    end
    return reentry.changes == seen and packer.data or nil
  elseif shape.size > stage.size then
    stage.memory, stage.size = WORDS(math.ceil(shape.size / 8)), shape.size
  end
  local memory = stage.memory
  local staged = cast(BYTES, memory)
  if reentry.changes ~= seen then
    return nil
  elseif address then
    copy(staged, address, shape.size)
  else
    fill(staged, shape.size)
  end
  stage.count = 0
  write(shape, staged, value, nil, stage)
  return reentry.changes == seen and memory or nil
end

--- Stores what was staged in the world's data.
---@param shape weft.Shape
---@param address any
---@param staged any
---@param seen integer
---@return integer? status the core's, or nil if another call came in between
function assign.commit(shape, address, staged, seen)
  local to, from, size = cast(BYTES, address), cast(BYTES, staged), shape.size
  if shape.owns_memory then
    local world, field = homes.world(shape), shape.field
    return reentry.changes == seen and field_assign(world, field, to, from) or nil
  elseif reentry.changes ~= seen then
    return nil
  end
  copy(to, from, size)
  return 0
end

--- Writes a value into the world's data, all or nothing. The other parameters are those of `stage`.
---@param shape weft.Shape
---@return boolean is_done false if another call came in between, and may have moved the data
function assign.replace(shape, address, value, seen)
  local kind = type(value)
  if kind == shape.accepts then
    local pointer, stored = cast(shape.pointer, address), shape.wrap and shape.wrap(value) or value
    if reentry.changes ~= seen then
      return false
    end
    pointer[0] = stored
  elseif kind == "string" and shape.kind == "string" then
    local string, world = cast(STRING, address), homes.world(shape)
    if reentry.changes ~= seen then
      return false
    end
    errors.check(string_set(world, string, value, #value))
  elseif shape.kind ~= "struct" or not quick_writer(shape)(address, value, seen) then
    local staged = assign.stage(shape, address, value, seen)
    local status = staged and assign.commit(shape, address, staged, seen)
    if not status then
      return false
    end
    errors.check(status)
  end
  return true
end

--- Writes a value into a row, which does not move meanwhile.
---@param shape weft.Shape
---@param address any a uint8_t pointer
---@param value any
function assign.to_row(shape, address, value)
  if shape.kind == "enum" or not (shape.owns_memory or shape.has_enum) then
    if shape.kind ~= "struct" or not quick_writer(shape)(address, value) then
      write(shape, address, value)
    end
    return
  end
  local seen = reentry.note()
  if not assign.replace(shape, address, value, seen) then
    return reentry.again(seen, assign.to_row, shape, address, value)
  end
end

--- The same as a function of the address and the value, which the JIT makes less code for.
---@param shape weft.Shape
---@return fun(address: any, value: any)
function assign.setter(shape)
  local pointer, to_row = shape.pointer, assign.to_row
  if shape.kind == "enum" then
    local numbers = shape.numbers
    return function(address, name)
      cast(pointer, address)[0] = numbers[name] or contents.number(shape, name)
    end
  end
  local write_quickly = quick_writer(shape)
  return function(address, value)
    if not write_quickly(address, value) then
      to_row(shape, address, value)
    end
  end
end
jit.off(assign.setter)

return assign
