-- The owner's views, which are safe to keep. One holds no address: it asks the core on each access,
-- so it follows its data through any move, and the core checks the access too.

local C = require("weft.core")
local assign = require("weft.data.assign")
local classes = require("weft.data.classes")
local contents = require("weft.data.contents")
local errors = require("weft.errors")
local ffi = require("ffi")
local members = require("weft.data.members")
local reentry = require("weft.reentry")
local rows = require("weft.data.rows")
local show = require("weft.data.show")
local store = require("weft.data.store")
local text = require("weft.data.text")
local type_table = require("weft.luajit.type_table")

local cast, check, fail, type = ffi.cast, errors.check, errors.fail, type
local BYTES = ffi.typeof("uint8_t *")

local followers = {}

--- What the views of one place within a declaration share.
---@class weft.Place
---@field id integer
---@field realm weft.Realm
---@field info weft.TypeInfo
---@field writable boolean
---@field shape? weft.Shape nil at the top, which follows a change of layout
---@field within? weft.Shape the declaration's shape, when the place was made
---@field view? any the one view of a whole resource or buffer
---@field list? any the type of its views, if it is a list
---@field inner table<weft.Shape, weft.Place>

---@type table<integer, weft.Place>
local places = setmetatable({}, { __mode = "v" })
local last_id = 0

local function new_place(realm, info, writable, shape)
  last_id = last_id + 1
  local place = { id = last_id, realm = realm, info = info, writable = writable, inner = {} }
  place.shape, place.within = shape, shape and info.shape
  places[last_id] = place
  return place
end

-- "#key" is an entity or the index of a buffer's element. "#target" is that of a link, or 0.
---@type any
local Follower = type_table.struct(
  "view",
  "double $; int32_t $; int32_t $; double $;",
  "#key",
  "#offset",
  "#place",
  "#target"
)
---@type any, any
local found, found_length = ffi.new("void *[1]"), ffi.new("uint32_t[1]")
local found_const = cast("const void **", found)

local function place_of(view)
  local place = places[view["#place"]]
  if not place then
    fail("this view is gone: its world is closed, or its script failed to load")
  elseif not place.realm.pointer then
    fail("this view's world is closed")
  elseif not place.info.id then
    fail("this view's %s was declared by a script that failed to load", place.info.name)
  elseif not place.info.shape or (place.within and place.within ~= place.info.shape) then
    fail("a reload changed the layout of %s; get this part of it again", place.info.name)
  end
  return place
end

local function is_whole_buffer(place)
  return place.info.kind == "buffer" and not place.shape
end

-- Returns the address of a resource or buffer, and its length.
local function locate_shared(place, writing)
  local world, id = place.realm.pointer, place.info.id
  if writing then
    check(C.weft_world_write(world, id, found, found_length))
  else
    check(C.weft_world_read(world, id, found_const, found_length))
  end
  local length = found_length[0]
  return cast(BYTES, found[0]), length
end

local function locate_link(place, source, target, writing)
  local world, info = place.realm.pointer, place.info
  if writing then
    check(C.weft_link_mut(world, source, info.id, target, found))
  else
    check(C.weft_link_get(world, source, info.id, target, found_const))
  end
  local address = found[0]
  if address == nil then
    fail("this view of %s is gone: entity %.0f has no link to %.0f", info.name, source, target)
  end
  return (cast(BYTES, address))
end

local function locate(place, key, writing, view)
  local info = place.info
  if info.kind == "relation" then
    return (locate_link(place, key, view["#target"], writing))
  elseif info.kind ~= "component" then
    local address, length = locate_shared(place, writing)
    if not (key >= 0 and key < length) then
      rows.index(info.name, key, length)
    end
    return address + key * info.shape.size
  elseif writing then
    check(C.weft_entity_mut(place.realm.pointer, key, info.id, found))
  else
    check(C.weft_entity_get(place.realm.pointer, key, info.id, found_const))
  end
  local address = found[0]
  if address == nil then
    local alive = C.weft_entity_alive(place.realm.pointer, key)
    local cause = alive and "no longer has it" or "is not alive"
    fail("this view of %s is gone: entity %.0f %s", info.name, key, cause)
  end
  return (cast(BYTES, address))
end

local function position(label, index, length)
  if not (type(index) == "number" and index >= 0 and index < length) then
    index = rows.index(label, index, length)
  end
  return index - index % 1
end

-- Returns the shape, key and offset of what `view[name]` means.
local function step(view, place, name)
  local shape = place.shape or place.info.shape
  if is_whole_buffer(place) then
    local length = type(name) == "number" and name >= 0 and name < 2 ^ 31 and 2 ^ 31 or #view
    return shape, position(shape.label, name, length), 0
  elseif shape.kind == "array" then
    local offset = position(shape.label, name, shape.length) * shape.element.size
    return shape.element, view["#key"], view["#offset"] + offset
  end
  local field = shape.by_name[name] or store.unknown_field(shape, name)
  return field.shape, view["#key"], view["#offset"] + field.offset
end

local function address_of(view, place)
  return locate(place, view["#key"], false, view) + view["#offset"]
end

---@type weft.Origin
local function origin(view, writing)
  return locate(place_of(view), view["#key"], writing, view) + view["#offset"]
end

-- The shape of a struct that has methods and no field of that name; or nil.
local function shape_with_methods(place, name)
  local shape = place.shape or place.info.shape
  return shape.class and not shape.by_name[name] and not is_whole_buffer(place) and shape or nil
end

local function store_field(view, name, value)
  local place = place_of(view)
  local class = shape_with_methods(place, name)
  if class and classes.assign(class, view, name, value) then
    return
  end
  local shape, key, offset = step(view, place, name)
  if not place.writable then
    rows.refuse_write(shape)
  end
  local seen = type(value) == shape.accepts and reentry.changes or reentry.note()
  if assign.replace(shape, locate(place, key, true, view) + offset, value, seen) then
    return
  elseif type(value) ~= shape.accepts then
    return reentry.again(seen, store_field, view, name, value)
  end
  view[name] = value
end

local metatable = {
  __index = function(view, name)
    local place = place_of(view)
    if name == "#shape" then
      return not is_whole_buffer(place) and (place.shape or place.info.shape)
    elseif name == "#address" then
      return address_of(view, place)
    elseif name == "#writable" then
      return place.writable
    elseif name == "#to write" then
      return origin(view, true)
    end
    local class = shape_with_methods(place, name)
    local value = class and classes.member(class, view, name)
    if type(value) ~= "nil" then
      return value
    end
    local shape, key, offset = step(view, place, name)
    local seen = reentry.changes
    local address = locate(place, key, false, view) + offset
    if not (shape.fields or shape.element) then
      value = contents.read(shape, address, seen)
      if type(value) == "nil" then
        return view[name]
      end
      return value
    end
    local inner = place.inner[shape]
    if not inner or inner.within ~= place.info.shape then
      inner = new_place(place.realm, place.info, place.writable, shape)
      inner.list = shape.kind == "list"
        and require("weft.data.lists").type(shape, place.writable, origin)
      place.inner[shape] = inner
    end
    return inner.list and inner.list(nil, key, inner.id, offset)
      or Follower(key, offset, inner.id, view["#target"])
  end,
  __newindex = store_field,
  __len = function(view)
    local place = place_of(view)
    if is_whole_buffer(place) then
      local _, length = locate_shared(place, false)
      return length
    end
    return place.shape and place.shape.length or fail("%s is no array", tostring(view))
  end,
  __tostring = function(view)
    local place = places[view["#place"]]
    if place and place.shape and place.shape.kind == "array" then
      local address = address_of(view, place_of(view))
      return place.shape.is_text and text.at(place.shape, address) or place.shape.label
    end
    if not place then
      return "a view of a closed world"
    end
    local shape = place.shape or place.info.shape
    return is_whole_buffer(place) and shape.label or show(shape, view)
  end,
  __eq = text.equal,
  __concat = text.concatenate,
  __pairs = function(view)
    local shape = view["#shape"]
    if shape and shape.kind == "struct" then
      return members.fields(shape)(view)
    end
    return members.elements(view)
  end,
  __ipairs = members.elements,
}
classes.add_operators(metatable, function(first, second)
  local place = places[(ffi.istype(Follower, first) and first or second)["#place"]]
  return place and not is_whole_buffer(place) and (place.shape or place.info.shape) or nil
end)
ffi.metatype(Follower, metatable)

local function top_place(realm, info, writable)
  local place = info.places[writable]
  if not place then
    place = new_place(realm, info, writable)
    info.places[writable] = place
  end
  return place
end

--- A view of an entity's component, or of the fields of its link.
---@param realm weft.Realm
---@param info weft.TypeInfo
---@param entity integer
---@param writable boolean
---@param target? integer for a relation, that of the link
---@return any
function followers.of_entity(realm, info, entity, writable, target)
  return (Follower(entity, 0, top_place(realm, info, writable).id, target or 0))
end

--- A view of a resource or buffer. It raises unless that access is allowed now.
---@param realm weft.Realm
---@param info weft.TypeInfo
---@param writable boolean
---@return any
function followers.of_shared(realm, info, writable)
  local place = top_place(realm, info, writable)
  locate_shared(place, writable)
  place.view = place.view or Follower(0, 0, place.id)
  return place.view
end

return followers
