-- The FFI types of rows.
--
-- `const` on a pointer is shallow, so a read-only row has a twin type in which every scalar is
-- const. Most scalars are plain members. All else, and writable integers, is hidden behind
-- metamethods, which check indices and names, take tables and wrap numbers, and cost next to
-- nothing once compiled.

local assign = require("weft.data.assign")
local classes = require("weft.data.classes")
local contents = require("weft.data.contents")
local errors = require("weft.errors")
local ffi = require("ffi")
local members = require("weft.data.members")
local reentry = require("weft.reentry")
local show = require("weft.data.show")
local source = require("weft.source")
local store = require("weft.data.store")
local text = require("weft.data.text")
local type_table = require("weft.luajit.type_table")

local cast, type = ffi.cast, type
local BYTES = ffi.typeof("uint8_t *")

local rows = {}

--- A new struct type for a shape, or for a view of it.
---@param shape weft.Shape
---@param name string for LuaJIT's messages, after "struct"
---@param list string the members, with `$` for each of the further arguments
---@return any
function rows.struct(shape, name, list, ...)
  if not type_table.has_room(select("#", ...) + 4) then
    local message = "%s cannot be used: this Lua VM is at LuaJIT's limit of %d C types. Each "
      .. "layout that is used takes some for good, also one that a reload has replaced; restart "
      .. "the program, or use fewer kinds of data"
    errors.fail(message, shape.root.name, type_table.SIZE)
  end
  return (type_table.struct(name, list, ...))
end

--- The slow path of an index: it returns a 64-bit integer as a number, and raises for the rest.
---@param label string
---@param index any
---@param length integer
---@return integer
function rows.index(label, index, length)
  local number = type(index) ~= "string" and tonumber(index)
  if not number then
    local mend = type(index) == "string" and ("; index it first, as in [i].%s"):format(index) or ""
    errors.fail("%s is an array, but is indexed with %s%s", label, errors.show(index), mend)
  elseif not (number >= 0 and number < length) then
    local message = "index %s is out of bounds: %s has %d elements, numbered from 0"
    errors.fail(message, number, label, length)
  end
  return number --[[@as integer]]
end

---@param shape weft.Shape
function rows.refuse_write(shape)
  errors.fail("%s", errors.read_only(shape.root))
end

--- For an enum, a string or a list, the function from what a row has there to its Lua value.
---@param shape weft.Shape
---@param writable boolean|"plain"
---@return (fun(member: any): any)?
function rows.getter(shape, writable)
  if shape.kind == "enum" then
    local names = shape.names
    return function(number)
      return names[number + 1] or contents.name(shape, number)
    end
  elseif shape.kind == "string" then
    local function read(member)
      return contents.read(shape, member, reentry.changes) or read(member)
    end
    return read
  elseif shape.kind == "list" then
    local lists = require("weft.data.lists")
    local View = lists.type(shape, writable and true, lists.in_row)
    return function(member)
      return (View(cast(BYTES, member), 0, 0, 0))
    end
  end
  return nil
end
jit.off(rows.getter)

-- The JIT drops a comparison of constants, but would repeat a lookup in a table. So the hidden
-- fields are found by a chain of comparisons, as long as it is short.
local MOST_COMPARED = 32

local METAMETHODS = [[
return function(row, key)
  $loads
  return (load(row, key))
end, function(row, key, value)
  if type(value) == "number" then
    $stores
  else
    $others
  end
  set(row, key, value)
end
]]
local LOAD = 'if key == "$name" then return row["#$name#"] end\n'
local GET = 'if key == "$name" then return (get_$index(row["#$name#"])) end\n'
local SET = 'if key == "$name" then set_$index(cast(BYTES, row) + $offset, value) return end\n'
local STORE = 'if key == "$name" then row["#$name#"] = wrap_$ctype(value) return end\n'

local function with_shortcuts(hidden, getters, writable, load, set)
  if not hidden[1] then
    return load, set
  end
  local values, loads, stores = { load = load, set = set, type = type }, "", ""
  local others = ""
  values.cast, values.BYTES = cast, BYTES
  for index = 1, math.min(#hidden, MOST_COMPARED) do
    local field, part = hidden[index], hidden[index].shape
    local parts = { name = field.name, ctype = part.ctype, index = index, offset = field.offset }
    values["get_" .. index] = getters[field.name]
    loads = loads .. source.fill(getters[field.name] and GET or LOAD, parts)
    if writable and (part.kind == "enum" or part.kind == "struct") then
      others, values["set_" .. index] = others .. source.fill(SET, parts), assign.setter(part)
    end
    if part.wrap then
      stores, values["wrap_" .. part.ctype] = stores .. source.fill(STORE, parts), part.wrap
    end
  end
  local code = source.fill(METAMETHODS, { loads = loads, stores = stores, others = others })
  return source.run("row", values, code)
end

local function struct_type(shape, writable, checked)
  local list, parameters, hidden, names, getters = {}, {}, {}, {}, {}
  local used, alignment = 0, 1
  -- C may have aligned a field further than the FFI would, or have left some out.
  local function pad_to(offset, natural)
    if math.ceil(used / natural) * natural < offset then
      list[#list + 1] = ("uint8_t $[%d];"):format(offset - used)
      parameters[#parameters + 1] = "#gap" .. used
    end
  end
  for _, field in ipairs(shape.fields) do
    if field.shape.kind ~= "scalar" or (writable == true and field.shape.wrap) then
      hidden[#hidden + 1], names[field.name] = field, "#" .. field.name .. "#"
      getters[field.name] = rows.getter(field.shape, writable)
    end
    local ctype = rows.type(field.shape, writable, checked)
    pad_to(field.offset, ffi.alignof(ctype))
    used, alignment = field.offset + field.shape.size, math.max(alignment, ffi.alignof(ctype))
    list[#list + 1] = "$ $;"
    parameters[#parameters + 1] = ctype
    parameters[#parameters + 1] = names[field.name] or field.name
  end
  if #list == 0 then
    list[1] = ("uint8_t $[$] __attribute__((aligned(%d)));"):format(shape.alignment)
    parameters = { "#bytes", shape.size }
  else
    pad_to(shape.size, alignment)
  end

  local function load(row, key)
    local name = names[key]
    if getters[key] then
      return (getters[key](row[name]))
    elseif name then
      return row[name]
    elseif key == "#shape" then
      return shape
    elseif key == "#address" or key == "#to write" then
      return (cast(BYTES, row))
    elseif key == "#writable" then
      return writable
    elseif shape.by_name[key] then
      -- A trace that has led here for one key does so for any other, also for a true member.
      return row[key]
    end
    local value = classes.member(shape, row, key)
    if type(value) == "nil" then
      store.unknown_field(shape, key)
    end
    return value
  end

  local function set(row, key, value)
    if not shape.by_name[key] and classes.assign(shape, row, key, value) then
      return
    end
    local field = shape.by_name[key] or store.unknown_field(shape, key)
    local wrap = field.shape.wrap
    if not writable then
      rows.refuse_write(shape)
    elseif wrap and (type(value) == "number" or type(value) == "boolean") then
      -- As for any other member of a C struct, true is 1.
      row[names[key]] = wrap(value == true and 1 or value or 0)
    else
      assign.to_row(field.shape, cast(BYTES, row) + field.offset, value)
    end
  end

  local metatable = { __pairs = members.fields(shape) }
  metatable.__index, metatable.__newindex = with_shortcuts(hidden, getters, writable, load, set)
  function metatable.__tostring(row)
    return (show(shape, row))
  end
  classes.extend(metatable, shape)
  local ctype = rows.struct(shape, "of " .. shape.label, table.concat(list), unpack(parameters))
  return ffi.metatype(ctype, metatable)
end

local function array_type(shape, writable, checked)
  local element, length = shape.element, shape.length
  local accepts, wrap = element.accepts, element.wrap
  local get = rows.getter(element, writable)
  local element_type = rows.type(element, writable, checked)
  local ctype = rows.struct(shape, "of " .. shape.label, "$ $[$];", element_type, "#items", length)
  return ffi.metatype(ctype, {
    __index = function(array, index)
      if type(index) ~= "number" or (checked and not (index >= 0 and index < length)) then
        if index == "#shape" then
          return shape
        elseif index == "#address" then
          return (cast(BYTES, array))
        end
        index = rows.index(shape.label, index, length)
      end
      if get then
        return (get(array["#items"][index]))
      end
      return array["#items"][index]
    end,
    __newindex = function(array, index, value)
      if type(index) ~= "number" or (checked and not (index >= 0 and index < length)) then
        index = rows.index(shape.label, index, length)
      end
      if not writable then
        rows.refuse_write(shape)
      elseif type(value) == accepts then
        array["#items"][index] = wrap and wrap(value) or value
      else
        assign.to_row(element, cast(BYTES, array["#items"] + index), value)
      end
    end,
    __len = function()
      return length
    end,
    __tostring = function(array)
      return shape.is_text and text.at(shape, cast(BYTES, array)) or shape.label
    end,
    __eq = shape.is_text and text.equal or nil,
    __concat = shape.is_text and text.concatenate or nil,
    __pairs = members.elements,
    __ipairs = members.elements,
  })
end

--- Makes something once for each shape and flavour.
---@generic T
---@param name string
---@param make fun(shape: weft.Shape, writable: any, checked: any): T
---@return fun(shape: weft.Shape, writable: boolean|"plain", checked: boolean): T
function rows.derive(name, make)
  return function(shape, writable, checked)
    local key = name .. "+" .. tostring(writable) .. "+" .. tostring(checked)
    shape.derived[key] = shape.derived[key] or make(shape, writable, checked)
    return shape.derived[key]
  end
end

local STORED_AS = { enum = "int32_t", string = "weft_string", list = "weft_list" }

rows.type = rows.derive("row", function(shape, writable, checked)
  if shape.kind == "scalar" then
    return ffi.typeof((writable and "" or "const ") .. shape.ctype)
  elseif STORED_AS[shape.kind] then
    return ffi.typeof(STORED_AS[shape.kind])
  end
  local ctype = (shape.kind == "struct" and struct_type or array_type)(shape, writable, checked)
  assert(ffi.sizeof(ctype) == shape.size, "the FFI lays a struct out unlike the core")
  return ctype
end)

rows.pointer = rows.derive("pointer", function(shape, writable, checked)
  return type_table.typeof("$ *", rows.type(shape, writable, checked))
end)

--- A pointer that the script indexes itself. The FFI then fills a row from a table by the names of
--- its members, so integers are not hidden here.
---@param shape weft.Shape
---@param writable boolean
---@param checked boolean
---@return ffi.ctype*
function rows.raw_pointer(shape, writable, checked)
  return rows.pointer(shape, writable and "plain", checked)
end

local MOST_KEPT = 4096
local INTEGER = ffi.typeof("intptr_t")

--- Makes a function from an address to a typed pointer or, with `as_row`, to the row there.
--- Such a value is allocated when it outlives a trace, so the function keeps those that it made:
--- the addresses of one tick are mostly those of the last.
---@param pointer ffi.ctype*
---@param as_row? boolean
---@param most? integer how many to keep
---@return fun(address: any): any
function rows.keeper(pointer, as_row, most)
  local kept, misses = {}, 0
  most = most or MOST_KEPT
  return function(address)
    local key = tonumber(cast(INTEGER, address)) --[[@as number]]
    local value = kept[key]
    if not value then
      value = cast(pointer, address)
      value, misses = as_row and value[0] or value, misses + 1
      if misses <= most then
        kept[key] = value
      elseif misses > 64 * most then
        kept, misses = {}, 0
      end
    end
    return value
  end
end

return rows
