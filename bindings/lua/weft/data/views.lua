-- Views of columns, buffers and record lists, which last as long as a body.
--
-- A view is made once and pointed at new memory for each use. When the body ends, C sets the length
-- of each of its views to 0, so one comparison checks both the bounds and the expiry.

local assign = require("weft.data.assign")
local errors = require("weft.errors")
local ffi = require("ffi")
local members = require("weft.data.members")
local rows = require("weft.data.rows")
local shapes = require("weft.data.shapes")
local type_table = require("weft.luajit.type_table")

local cast, tonumber, type = ffi.cast, tonumber, type
local BYTES = ffi.typeof("uint8_t *")

local views = {}

-- The names cannot be those of a user's fields. The layout is weft_lua_view's.
local MEMBERS = "$ $; int32_t $; int32_t $; void *$;"
local NAMES = { "#data", "#length", "#live", "#next" }

local function check_live(view, label)
  if view["#live"] == 0 then
    errors.fail("this view of %s has expired: it is used after its body returned", label)
  end
end

local function slow_index(view, label, index)
  check_live(view, label)
  return (rows.index(label, index, view["#length"]))
end

local function new_metatable(shape, writable, checked)
  local label, accepts, wrap = shape.label, shape.accepts, shape.wrap
  local get = rows.getter(shape, writable)
  return {
    __index = function(view, index)
      if type(index) ~= "number" or (checked and not (index >= 0 and index < view["#length"])) then
        index = slow_index(view, label, index)
      end
      if get then
        return (get(view["#data"][index]))
      end
      return view["#data"][index]
    end,
    __newindex = function(view, index, value)
      if type(index) ~= "number" or (checked and not (index >= 0 and index < view["#length"])) then
        index = slow_index(view, label, index)
      end
      if not writable then
        rows.refuse_write(shape)
      elseif type(value) == accepts then
        view["#data"][index] = wrap and wrap(value) or value
      else
        assign.to_row(shape, cast(BYTES, view["#data"] + index), value)
      end
    end,
    __len = function(view)
      check_live(view, label)
      return view["#length"]
    end,
    __tostring = function()
      return "a view of " .. label
    end,
    __pairs = members.elements,
    __ipairs = members.elements,
  }
end

local function new_type(shape, writable, checked, metatable)
  local pointer = rows.pointer(shape, writable, checked)
  local ctype = rows.struct(shape, "view of " .. shape.label, MEMBERS, pointer, unpack(NAMES))
  return ffi.metatype(ctype, metatable or new_metatable(shape, writable, checked))
end

local view_type = rows.derive("view", new_type)

---@type table<any, weft.Lender> by view
local lenders = setmetatable({}, { __mode = "k" })

local lending_view_type = rows.derive("lending view", function(shape, writable, checked)
  local metatable = new_metatable(shape, writable, checked)
  local row_at = metatable.__index
  function metatable.__index(view, index)
    check_live(view, shape.label)
    return (lenders[view].lend(row_at(view, index)))
  end
  return new_type(shape, writable, checked, metatable)
end)

---@param shape weft.Shape of an element
---@param writable boolean
---@param checked boolean
---@param lender? weft.Lender that leases the rows
---@return any
function views.new(shape, writable, checked, lender)
  if not lender or shape.kind == "scalar" then
    return view_type(shape, writable, checked)()
  end
  local view = lending_view_type(shape, writable, checked)()
  lenders[view] = lender
  return view
end

--- A view that shows nothing, and only tells whether its body has ended.
---@type fun(): any
views.marker = type_table.struct("marker", MEMBERS, ffi.typeof("void *"), unpack(NAMES))

local ENTITIES = "the entity column"

-- Ids are below 2^46, and a signed one is the quicker to convert.
local IDS = ffi.typeof("const int64_t *")
local entity_view = ffi.metatype(type_table.struct("of entities", MEMBERS, IDS, unpack(NAMES)), {
  __index = function(view, index)
    if type(index) ~= "number" or not (index >= 0 and index < view["#length"]) then
      index = slow_index(view, ENTITIES, index)
    end
    return (tonumber(view["#data"][index]))
  end,
  __newindex = function()
    errors.fail("%s cannot be written", ENTITIES)
  end,
  __len = function(view)
    check_live(view, ENTITIES)
    return view["#length"]
  end,
  __tostring = function()
    return ENTITIES
  end,
  __pairs = members.elements,
  __ipairs = members.elements,
})

--- Points a view at memory until the body in `slot` ends.
---@param view any
---@param address any a void pointer
---@param length integer
---@param slot any
local function open(view, address, length, slot)
  view["#data"], view["#length"] = address, length
  if view["#live"] == 0 then
    view["#live"], view["#next"], slot.views = 1, slot.views, view
  end
end
views.open = open

---@class weft.Column
---@field view any nil if the value is not a view
---@field value any
---@field optional? boolean
---@field keeper? fun(address: any): any for a raw pointer

local slot_shapes = {}

local function object_column(realm, info)
  local name, values = info.name, realm.objects.values
  slot_shapes[name] = slot_shapes[name] or shapes.scalar("uint32_t", name, info.handle)
  local view = views.new(slot_shapes[name], false, true)
  return view,
    setmetatable({}, {
      __index = function(_, index)
        return values[view[index]]
      end,
      __newindex = function()
        errors.fail("the column of the object %s cannot be written; use set", name)
      end,
    })
end

local ADDRESSES = ffi.typeof("const void **")

-- The column of weft.up, which has the address of each row.
local function column_above(info)
  local view, label, pointer = views.marker(), info.name, info.const_pointer
  return view,
    setmetatable({}, {
      __index = function(_, index)
        if type(index) ~= "number" or not (index >= 0 and index < view["#length"]) then
          index = slow_index(view, label, index)
        end
        local address = cast(ADDRESSES, view["#data"])[index]
        if address == nil then
          return nil
        end
        return cast(pointer, address)[0]
      end,
      __newindex = function()
        errors.fail("the column of weft.up(%s) cannot be written", label)
      end,
    })
end

--- What a batch body gets for one of its arguments.
---@param realm weft.Realm
---@param argument weft.Argument
---@param lender? weft.Lender
---@return weft.Column
function views.column(realm, argument, lender)
  local info = argument.type and realm.infos[argument.type]
  local column = { optional = argument.optional }
  if not info then
    column.view = entity_view()
  elseif argument.above then
    column.view, column.value = column_above(info)
  elseif info.kind == "tag" or info.kind == "relation" then
    column.value = true
  elseif info.kind == "object" then
    column.view, column.value = object_column(realm, info)
  elseif
    realm.checks
    or info.shape.owns_memory
    or info.shape.has_enum
    or info.shape.has_partial
  then
    -- Through a raw pointer, the FFI would copy strings and lists as bytes, skip enums, and clear
    -- what only C knows of.
    column.view = views.new(info.shape, argument.writable, true, lender)
  else
    column.keeper = rows.keeper(rows.raw_pointer(info.shape, argument.writable, false))
  end
  column.value = column.value or column.view
  return column
end

local VOID = ffi.typeof("void *")

--- Gives a column's value for one batch.
---@param column weft.Column
---@param address any
---@param count integer
---@param slot any
---@return any
function views.bind(column, address, count, slot)
  if column.optional and address == nil then
    return nil
  elseif column.view then
    open(column.view, cast(VOID, address), count, slot)
  elseif column.keeper then
    return (column.keeper(address))
  end
  return column.value
end

return views
