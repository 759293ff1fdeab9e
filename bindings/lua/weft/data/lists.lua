-- Views of lists, and of the structs and arrays inside them.
--
-- Elements move when their list grows, and a script may well hold one meanwhile. So a view has no
-- address of an element. It has the place of the outermost list and an offset within each list on
-- the way, and finds its value anew for each access. Before a write, each of those lists gets
-- memory that it shares with no other.

local C = require("weft.core")
local arguments = require("weft.arguments")
local assign = require("weft.data.assign")
local classes = require("weft.data.classes")
local contents = require("weft.data.contents")
local copies = require("weft.data.copies")
local errors = require("weft.errors")
local ffi = require("ffi")
local homes = require("weft.data.homes")
local members = require("weft.data.members")
local reentry = require("weft.reentry")
local rows = require("weft.data.rows")
local show = require("weft.data.show")
local source = require("weft.source")
local store = require("weft.data.store")
local text = require("weft.data.text")

local cast, floor, type = ffi.cast, math.floor, type
local LIST, list_resize = ffi.typeof("weft_list *"), C.weft_list_resize

local lists = {}

--- Gives the address of a view's outermost list. A row's views use "#root" for that, and the
--- owner's use the members that they have in common with data/followers.lua.
---@alias weft.Origin fun(view: any, writing: boolean): any

---@type weft.Origin
function lists.in_row(view)
  return view["#root"]
end

--- Gives a list that length, or else its own, and memory of its own. False if it was disturbed.
local function resize(shape, address, length, seen)
  ---@type any, any
  local list, world = cast(LIST, address), homes.world(shape)
  -- The length is chosen first, since no branch may follow the last comparison: see weft.reentry.
  local field, wanted = shape.field, length or reentry.changes == seen and list.length
  if reentry.changes ~= seen then
    return false
  end
  errors.check(list_resize(world, list, field, wanted, nil))
  return true
end

local function open(shape, address, writing, seen)
  if address and (not writing or resize(shape, address, nil, seen)) then
    local items, length = contents.items(shape, address, seen)
    return items, length
  end
  return nil, 0
end

-- The function that gives the address of a view's value, or nil if it was disturbed.
local function locator(shape, origin)
  local outer = shape.outer
  if not outer then
    return origin
  end
  local locate_list, name, size = locator(outer, origin), "#" .. shape.depth, outer.element.size
  return function(view, writing, seen)
    local items, length = open(outer, locate_list(view, writing, seen), writing, seen)
    local offset = view[name]
    if items and offset >= length * size then
      local message = "this element of %s is gone: it was number %d, and the list now has %d"
      errors.fail(message, outer.label, floor(offset / size), length)
    end
    return items and items + offset
  end
end

local function position(shape, index, length)
  if not (type(index) == "number" and index >= 0 and index < length) then
    index = rows.index(shape.label, index, length)
  end
  return (floor(index) * shape.element.size)
end

local PART = [[
return function(view, offset)
  return (Part(view["#root"], view["#key"], view["#place"], view["#offset"], $offsets))
end
]]

-- The function that gives a view of a part of a view, or nil if that part is a plain value.
local function part_maker(shape, part, writable, origin)
  if part.kind ~= "struct" and part.kind ~= "array" and part.kind ~= "list" then
    return nil
  end
  local offsets = {}
  for depth = 1, shape.depth do
    offsets[depth] = ('view["#%d"]'):format(depth)
  end
  offsets[part.depth] = offsets[part.depth] and offsets[part.depth] .. " + offset" or "offset"
  local code = source.fill(PART, { offsets = table.concat(offsets, ", ") })
  return source.run("list", { Part = lists.type(part, writable, origin) }, code)
end

local function list_methods(shape, writable, locate)
  local element, most = shape.element, floor(C.WEFT_MAX_FIELD_BYTES / shape.element.size)
  local methods, copy = {}, copies.copier(element)

  local function start(view, name)
    if not ffi.istype(methods["#type"], view) then
      errors.fail("%s is a method of the list %s; call it with a colon", name, shape.label)
    elseif not writable then
      rows.refuse_write(shape)
    end
    local seen = reentry.note()
    return locate(view, true, seen), seen
  end

  function methods.resize(view, length)
    local address, seen = start(view, "resize")
    arguments.integer(length, "the length of a list", 0, most)
    if not (address and resize(shape, address, length, seen)) then
      return reentry.again(seen, methods.resize, view, length)
    end
  end

  -- The value is checked before the list grows, and the list shrinks again if it is not stored.
  function methods.push(view, value)
    local address, seen = start(view, "push")
    local staged = assign.stage(element, nil, value, seen)
    local items, length = open(shape, staged and address, false, seen)
    if not (items and resize(shape, address, length + 1, seen)) then
      return reentry.again(seen, methods.push, view, value)
    end
    items = contents.items(shape, address, seen)
    local status = items and assign.commit(element, items + length * element.size, staged, seen)
    if not status then
      view[length] = value
    elseif status ~= 0 then
      local message = errors.last()
      resize(shape, address, length, seen)
      errors.raise(C.WEFT_ERROR_MEMORY, "%s", message)
    end
  end

  function methods.pop(view)
    start(view, "pop")
    local length = #view
    if length == 0 then
      return nil
    end
    local value = copy(view[length - 1])
    methods.resize(view, length - 1)
    return value
  end

  return methods
end

local function new_type(shape, writable, origin)
  local locate, is_list = locator(shape, origin), shape.kind == "list"
  local methods = is_list and list_methods(shape, writable, locate) or {}
  local makers = {}
  for _, field in ipairs(shape.fields or { { shape = shape.element } }) do
    makers[field.shape] = part_maker(shape, field.shape, writable, origin)
  end

  -- The shape that a key means, its offset, and the address from which that counts.
  local function find(view, key, writing, seen)
    if is_list then
      local items, length = open(shape, locate(view, writing, seen), writing, seen)
      return shape.element, items and position(shape, key, length), items
    elseif shape.kind == "array" then
      return shape.element, position(shape, key, shape.length), locate(view, writing, seen)
    end
    local field = shape.by_name[key] or store.unknown_field(shape, key)
    return field.shape, field.offset, locate(view, writing, seen)
  end

  local function address_of(view)
    return locate(view, false, reentry.changes) or address_of(view)
  end

  local function ask(view, key)
    if key == "#shape" then
      return shape
    elseif key == "#address" then
      return (address_of(view))
    elseif key == "#writable" then
      return writable
    end
    return methods[key] or classes.member(shape, view, key)
  end

  local by_name, metatable = shape.by_name or {}, {}
  function metatable.__index(view, key)
    if type(key) == "string" and not by_name[key] then
      local answer = ask(view, key)
      if type(answer) ~= "nil" then
        return answer
      end
    end
    local seen = reentry.changes
    local part, offset, address = find(view, key, false, seen)
    local value
    if address and makers[part] then
      value = makers[part](view, offset)
    elseif address then
      value = contents.read(part, address + offset, seen)
    end
    if type(value) == "nil" then
      return view[key]
    end
    return value
  end

  function metatable.__newindex(view, key, value)
    if shape.class and not by_name[key] and classes.assign(shape, view, key, value) then
      return
    elseif not writable then
      rows.refuse_write(shape)
    end
    local seen = reentry.note()
    local part, offset, address = find(view, key, true, seen)
    if not (address and assign.replace(part, address + offset, value, seen)) then
      return reentry.again(seen, metatable.__newindex, view, key, value)
    end
  end

  function metatable.__tostring(view)
    return shape.is_text and text.at(shape, address_of(view)) or show(shape, view)
  end

  if shape.kind == "struct" then
    metatable.__pairs = members.fields(shape)
    classes.extend(metatable, shape)
  else
    metatable.__pairs, metatable.__ipairs = members.elements, members.elements
    function metatable.__len(view)
      if not is_list then
        return shape.length
      end
      local seen = reentry.changes
      local items, length = open(shape, locate(view, false, seen), false, seen)
      return items and length or #view
    end
  end
  if shape.is_text then
    metatable.__eq, metatable.__concat = text.equal, text.concatenate
  end

  local names = { "#root", "#key", "#place", "#offset" }
  for depth = 1, shape.depth do
    names[4 + depth] = "#" .. depth
  end
  local list = "uint8_t *$; double $;" .. (" int32_t $;"):rep(#names - 2)
  methods["#type"] = rows.struct(shape, "of " .. shape.label, list, unpack(names))
  return ffi.metatype(methods["#type"], metatable)
end

--- The type of the views of a list, or of a struct or an array inside one. It is called with the
--- values of "#root", "#key", "#place" and "#offset".
---@type fun(shape: weft.Shape, writable: boolean, origin: weft.Origin): any
lists.type = rows.derive("list view", new_type)

for _, fn in ipairs({ locator, part_maker, list_methods, new_type }) do
  jit.off(fn)
end

return lists
