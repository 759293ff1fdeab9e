-- Turns what spawn, set and emit are given into what the core takes.
-- The results are in shared memory, and last until the next call.

local C = require("weft.core")
local count_keys = require("weft.luajit.tables").count
local errors = require("weft.errors")
local ffi = require("ffi")
local reentry = require("weft.reentry")
local source = require("weft.source")
local types = require("weft.data.types")

local info_of, OF_ENTITY, type = types.info, types.OF.entity, type

local values = {}

local MOST = C.WEFT_MAX_ENTITY_COMPONENTS
values.memory = { ffi.new("weft_value[?]", MOST), ffi.new("uint32_t[?]", MOST) }
---@type any
local list = ffi.cast("weft_value *", values.memory[1])
---@type any
local object_slots = ffi.cast("uint32_t *", values.memory[2])

--- The weft_value array that the functions here fill.
values.list = list

local function fill(realm, index, info, value, merging)
  local item, kind = list[index], info.kind
  item.type, item.data, item.mask = info.id, nil, nil
  if kind == "object" then
    if type(value) == "nil" then
      errors.fail("the object %s needs a value; use remove to take it away", info.name)
    elseif not realm.objects then
      errors.fail("%s is an object, which only a body in the owner VM can use", info.name)
    end
    object_slots[index] = realm.objects:add(value)
    item.data = object_slots + index
  elseif type(value) ~= "nil" and value ~= true then
    if kind == "tag" and info.handle.kind == "object" then
      errors.fail("the object %s holds handles of C code, so only that can store one", info.name)
    elseif kind == "tag" then
      errors.fail("%s is a tag, which has no data; give it true", info.name)
    end
    local packer = info.packer
    -- Without a mask, the core would take the bytes for a value that the hooks had made.
    merging = merging or info.shape.has_hooks
    if not packer.pack(value, not merging and info.defaults) and merging then
      item.mask = packer.mask
    end
    item.data = packer.data
  end
end

--- Fills the list's first item, for a `set`.
---@param realm weft.Realm
---@param handle any
---@param value any
function values.one(realm, handle, value)
  fill(realm, 0, info_of(realm, handle, OF_ENTITY), value, true)
end

--- Fills the list's first item, for a `link`.
---@param realm weft.Realm
---@param handle any
---@param fields any
function values.link(realm, handle, fields)
  local info = info_of(realm, handle, types.OF.relation)
  if type(fields) ~= "nil" and not info.shape then
    errors.fail("the links of %s have no fields; declare some with the option fields", info.name)
  end
  fill(realm, 0, info, fields, true)
end

local function add(realm, count, handle, value, merging)
  if type(handle) ~= "table" then
    local text = "the keys of values are components in brackets, as in %s, but this is %s"
    errors.fail(text, "{ [Position] = { x = 1 }, [Frozen] = true }", errors.show(handle))
  end
  local info = info_of(realm, handle, OF_ENTITY)
  local is_left_out = value == false and info.kind ~= "object"
  if is_left_out and not merging then
    return count
  elseif count == MOST then
    errors.fail("the values are past the limit of %d components", MOST)
  elseif is_left_out then
    list[count].type, list[count].data, list[count].mask = info.id, nil, list
  elseif merging and realm.stage then
    fill(realm, count, types.as_declared(realm, info), value, true)
  else
    fill(realm, count, info, value, merging)
  end
  return count + 1
end

local STEP = [[
  if left == 0 then return count end
  left, handle, value = left - 1, next(given, handle)
  count = add(realm, count, handle, value, merging)
]]

-- A loop here would be one trace for all callers, and would break each caller's own trace in two.
local add_all = source.run("values", { add = add, count_keys = count_keys, next = next }, [[
return function(realm, given, merging)
  local count, left, handle, value = 0, count_keys(given), nil, nil
]] .. STEP:rep(12) .. "while true do" .. STEP .. "end end")

-- LuaJIT follows no longer a chain of __index.
local MOST_ANCESTORS = 100

local function take(all, handle, value)
  if type(all[handle]) == "nil" and types.is_handle(handle) then
    all[handle] = value
  end
end

-- A table with the components that `given` inherits beside its own. A class also has methods, so
-- other keys are an error only in `given` itself.
local function with_inherited(realm, given)
  local all, ancestor = {}, given
  for key, value in next, given do
    all[key] = value
  end
  for _ = 1, MOST_ANCESTORS do
    local metatable = debug.getmetatable(ancestor)
    ancestor = metatable and rawget(metatable, "__index")
    if type(ancestor) ~= "table" then
      break
    end
    for key, value in next, ancestor do
      take(all, key, value)
    end
  end
  -- A function can only be asked.
  if ancestor then
    for handle, info in next, realm.types do
      if OF_ENTITY[info.kind] then
        take(all, handle, given[handle])
      end
    end
  end
  return all
end

--- Fills the list for a `spawn`, and returns its length.
---@param realm weft.Realm
---@param given any
---@param merging? boolean they are to lie over a prefab's, and `false` leaves a component out
---@return integer
function values.all(realm, given, merging)
  if type(given) == "nil" then
    return 0
  elseif type(given) ~= "table" or types.is_handle(given) then
    errors.expected("the values", "a table such as { [Position] = { x = 1 } }", given)
  elseif getmetatable(given) then
    given = with_inherited(realm, given)
  end
  return (add_all(realm, given, merging))
end

--- Some libraries spawn from a list of arguments, which here would lose all but the first.
---@param more any what followed the values
function values.refuse_more(more)
  if type(more) == "table" then
    errors.fail("spawn takes all its values in one table, as in { [A] = {}, [B] = {} }")
  end
end

--- The bytes of an event or a context, or nil for the defaults.
---@param info weft.TypeInfo
---@param fields any
---@return any
function values.whole(info, fields)
  if type(fields) == "nil" then
    return nil
  end
  local packer = info.packer
  packer.pack(fields, info.defaults)
  return packer.data
end

--- A copy of the list that other calls leave alone, and what keeps it alive.
---@param realm weft.Realm
---@param count integer
---@param seen integer of weft.reentry. It stops once another call has used the list
---@return any list
---@return any anchor
function values.copy(realm, count, seen)
  ---@type any
  local copy = ffi.new("weft_value[?]", count)
  local anchor = { copy }
  for index = 0, count - 1 do
    local item = list[index]
    local id, data, mask = item.type, item.data, item.mask
    if reentry.changes ~= seen then
      break
    end
    copy[index].type, copy[index].mask = id, mask
    if data ~= nil then
      local shape = realm.infos[id].shape
      anchor[index + 2] = ffi.string(data, shape and shape.size or ffi.sizeof("uint32_t"))
      copy[index].data = anchor[index + 2]
      if mask ~= nil then
        anchor[-index] = ffi.string(mask, shape.size)
        copy[index].mask = anchor[-index]
      end
    end
    if data ~= nil and mask ~= nil then
      anchor[-index] = ffi.string(mask, #anchor[index + 2])
      copy[index].mask = anchor[-index]
    end
  end
  return ffi.cast("weft_value *", copy), anchor
end

return values
