-- One VM's handles for a world's declarations.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local fields = require("weft.data.fields")
local rows = require("weft.data.rows")
local shapes = require("weft.data.shapes")
local store = require("weft.data.store")

--- What one VM knows about one world. In the owner VM it is part of a weft.WorldState.
---@class weft.Realm
---@field pointer any the weft_world, or false once it is closed
---@field runtime any
---@field vm any
---@field thread_index? integer in a worker VM
---@field debug? boolean shipped bodies run in the owner VM
---@field checks boolean
---@field methods table<string, table> of world:methods, by name. It is replaced, never changed
---@field home? weft.Home
---@field types table<table, weft.TypeInfo> by handle
---@field infos table<integer, weft.TypeInfo> by id
---@field queries table<table, weft.QueryInfo> by handle
---@field objects? weft.Objects
---@field specs table<integer, weft.Spec> by body id, as are the next two
---@field states table<integer, weft.BodyState>
---@field drivers table<integer, function>
---@field anchors any[]
---@field advice weft.Advice
---@field loop_body fun(realm: weft.Realm, fn: function, query: weft.QueryInfo?): any its body
---@field natives table<string, weft.NativeInfo>

---@class weft.TypeInfo
---@field id integer|false false once its declaration was undone
---@field name string
---@field kind string
---@field handle table
---@field checks boolean
---@field shape weft.Shape nil for a tag, an object, a prefab, or a relation without fields
---@field defaults any the core's
---@field layout any the core's
---@field places table<boolean, weft.Place>
---@field packer weft.Packer made on first use, as are the next four
---@field windows weft.Window[] of an event
---@field row_pointer ffi.ctype*
---@field raw_pointer ffi.ctype*
---@field const_pointer ffi.ctype*

local types = {}

types.KINDS = {
  component = C.WEFT_KIND_COMPONENT,
  tag = C.WEFT_KIND_TAG,
  object = C.WEFT_KIND_OBJECT,
  resource = C.WEFT_KIND_RESOURCE,
  buffer = C.WEFT_KIND_BUFFER,
  event = C.WEFT_KIND_EVENT,
  context = C.WEFT_KIND_CONTEXT,
  relation = C.WEFT_KIND_RELATION,
  prefab = C.WEFT_KIND_PREFAB,
  struct = C.WEFT_KIND_STRUCT,
}

local KIND_NAMES = {}
for name, kind in pairs(types.KINDS) do
  KIND_NAMES[kind] = name
end

local WAYS_IN = {
  component = "name it in a query, or use get(entity, %s)",
  object = "name it in a query, or use get(entity, %s)",
  tag = "use has(entity, %s)",
  resource = "use read(%s) or write(%s)",
  buffer = "use read(%s) or write(%s)",
  event = "use emit(%s, fields) or ctx:events(%s)",
  context = "use ctx.context",
  relation = "use target(entity, %s), or get(entity, %s, target) for a link's fields",
  prefab = "use spawn(%s)",
  struct = "make it the type of a field, as in %s value;",
}

local function refuse_data(handle)
  local mend = WAYS_IN[handle.kind]:format(handle.name, handle.name)
  errors.fail("%s is a handle, and holds no data; %s", tostring(handle), mend)
end

---@type table<table, weft.Realm>
local realms = setmetatable({}, { __mode = "kv" })

local function fields_of(handle)
  local realm = realms[handle]
  if not (realm and realm.pointer and realm.types[handle]) then
    errors.fail("%s is gone: its world is closed, or its script failed to load", tostring(handle))
  end
  return fields.of_type(realm.pointer, realm.types[handle].id)
end

local Type = {
  __tostring = function(handle)
    return handle.kind .. " " .. handle.name
  end,
  __newindex = refuse_data,
  __index = function(handle, key)
    if key == "fields" then
      return fields_of(handle)
    end
    -- Test runners and inspectors probe any table for such keys.
    if type(key) == "string" and not key:find("^[_#]") then
      refuse_data(handle)
    end
  end,
}
errors.handles[Type] = true

local DISABLED = "weft.Disabled"

--- The one handle that serves every world.
types.Disabled = setmetatable({ name = DISABLED, kind = "tag", fields = {} }, Type)

---@param value any
---@return boolean
function types.is_handle(value)
  return getmetatable(value) == Type
end

---@param value any
---@return boolean
function types.is_prefab(value)
  return getmetatable(value) == Type and value.kind == "prefab"
end

local MAKERS = {
  windows = function()
    return {}
  end,
  packer = function(info)
    return store.packer(info.shape)
  end,
  row_pointer = function(info)
    return rows.pointer(info.shape, true, info.checks)
  end,
  raw_pointer = function(info)
    return rows.raw_pointer(info.shape, true, info.checks)
  end,
  const_pointer = function(info)
    return rows.pointer(info.shape, false, info.checks)
  end,
}

local Info = {
  __index = function(info, key)
    if MAKERS[key] then
      info[key] = MAKERS[key](info)
      return info[key]
    end
  end,
}

local function describe(realm, id)
  ---@type any
  local description = ffi.new("weft_type_info")
  errors.check(C.weft_type_describe(realm.pointer, id, description))
  return description
end

local function set_shape(info, shape)
  local is_new = info.shape ~= shape
  info.shape = shape
  for key in pairs(is_new and MAKERS or {}) do
    info[key] = nil
  end
  return is_new
end

--- Takes the layout and the defaults from the core again.
---@param realm weft.Realm
---@param info weft.TypeInfo
---@return boolean changed whether the layout is another
function types.refresh(realm, info)
  if info.kind == "tag" or info.kind == "object" or info.kind == "prefab" then
    return false
  end
  local description = describe(realm, info.id)
  info.defaults, info.layout = description.defaults, description.layout
  local shape = info.layout ~= nil and shapes.of(info.layout, info.name, info.kind, realm) or nil
  return set_shape(info, shape)
end
jit.off(types.refresh)

local function has_all(some, others)
  for name in pairs(others) do
    if not some[name] then
      return false
    end
  end
  return true
end

--- Replaces the realm's tables of methods. No body may be running in it.
---@param realm weft.Realm
---@param methods table<string, table>
---@return boolean changed whether rows have other types now, so that loops must be made again
function types.use_methods(realm, methods)
  local before, changed = realm.methods, false
  realm.methods = methods
  if has_all(before, methods) then
    return false
  end
  for _, info in pairs(realm.infos) do
    local layout = info.shape and describe(realm, info.id).layout
    local shape = layout and shapes.of(layout, info.name, info.kind, realm)
    -- A layout that is only staged waits for the commit.
    if shape and shape.signature == info.shape.signature then
      changed = set_shape(info, shape) or changed
    end
  end
  realm.vm.generation = realm.vm.generation + (changed and 1 or 0)
  return changed
end
jit.off(types.use_methods)

--- A copy of `info` with the layout that was declared last, which a stage may not have applied yet.
---@param realm weft.Realm
---@param info weft.TypeInfo
---@return weft.TypeInfo
function types.as_declared(realm, info)
  local copy = setmetatable({ id = info.id, name = info.name, kind = info.kind }, Info)
  copy.handle = info.handle
  types.refresh(realm, copy)
  return copy
end

---@param realm weft.Realm
---@param id integer
---@return weft.TypeInfo
function types.by_id(realm, id)
  if not realm.infos[id] then
    local description = describe(realm, id)
    local name, kind = ffi.string(description.name), KIND_NAMES[description.kind]
    local info = { id = id, name = name, kind = kind, checks = realm.checks, places = {} }
    info.handle = name == DISABLED and types.Disabled
      or setmetatable({ name = name, kind = kind }, Type)
    -- The handles in an object of C's mean nothing here, so Lua sees only who has it.
    if kind == "object" and description.count ~= C.weft_lua_count_object then
      info.kind = "tag"
    end
    types.refresh(realm, setmetatable(info, Info))
    realm.infos[id], realm.types[info.handle], realms[info.handle] = info, info, realm
  end
  return realm.infos[id]
end

---@class weft.Kinds
---@field wanted string
---@field [string] any

---@type table<string, weft.Kinds>
types.OF = {
  entity = { component = true, tag = true, object = true, wanted = "a component" },
  held = { component = true, tag = true, object = true, relation = true, wanted = "a component" },
  relation = { relation = true, wanted = "a relation" },
  prefab = { prefab = true, wanted = "a prefab" },
  shared = { resource = true, buffer = true, wanted = "a resource or a buffer" },
  buffer = { buffer = true, wanted = "a buffer" },
  event = { event = true, wanted = "an event" },
  context = { context = true, wanted = "a context" },
  any = setmetatable(
    { wanted = "a component, resource, buffer or event" },
    { __index = types.KINDS }
  ),
}

local function refuse(handle, kinds, info)
  if types.is_handle(handle) and not info then
    errors.fail("%s belongs to another world, or to a script that failed to load", tostring(handle))
  end
  local mend = info and info.kind == "relation" and kinds.component and "; use link" or ""
  errors.fail("%s is needed here, but this is %s%s", kinds.wanted, errors.show(handle), mend)
end

-- A world declares this tag when it is first used, so that no other type's id depends on it.
local function find_disabled(realm)
  if
    C.weft_type_find(realm.pointer, DISABLED) == 0
    and C.weft_disabled_tag(realm.pointer, nil) ~= 0
  then
    local mend = "use ctx:enabled and ctx:set_enabled, or add it to the system's reads"
    errors.fail("a body cannot be the first to use %s; %s", DISABLED, mend)
  end
  types.by_id(realm, C.weft_type_find(realm.pointer, DISABLED))
end
jit.off(find_disabled)

--- Raises unless the value is a handle of this world, and of one of those kinds.
---@param realm weft.Realm
---@param handle any
---@param kinds weft.Kinds
---@return weft.TypeInfo
function types.info(realm, handle, kinds)
  local info = realm.types[handle]
  if not (info and kinds[info.kind]) then
    if not info and rawequal(handle, types.Disabled) then
      find_disabled(realm)
      return (types.info(realm, handle, kinds))
    end
    refuse(handle, kinds, info)
  end
  return info
end

return types
