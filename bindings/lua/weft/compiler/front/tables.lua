-- Indexing, assigning and measuring the body's own tables and those that it captures.

local Captures = require("weft.compiler.front.captures")
local cells = require("weft.compiler.front.cells")
local fields = require("weft.compiler.data.fields")
local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local shapes = require("weft.data.shapes")
local values = require("weft.compiler.front.values")

local NIL = values.NIL

local tables = {}

---@param value weft.compiler.Value
---@return boolean
function tables.is_table(value)
  return value.kind == "table" or value.kind == "captured"
end

-- The Lua value that a key is, if that is known while compiling.
local function known_key(t, key)
  local kind = key.kind
  if kind == "number" then
    return t:constant(key)
  elseif kind == "captured" then
    return Captures.pin(key)
  elseif kind == "handle" then
    return key.object
  elseif kind == "string" or kind == "boolean" then
    return key.text or key.value
  end
  return t:decline_value(key, "it has a key that is")
end

--- Reads a known key, without metamethods.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param key any
---@return weft.compiler.Value
function tables.field(t, object, key)
  if key ~= key then
    return NIL
  elseif object.kind == "captured" then
    return t.captures:get(object, "key", key)
  end
  return cells.read(t, cells.of(object, key))
end

--- The keys that a table may have, or nil if it has more than `most`.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param most integer
---@return any[]?
function tables.keys(t, object, most)
  local keys = {}
  if object.kind == "table" then
    -- A loop may add a key after this read, for its next round.
    object.listed = t:tick()
    for _, key in ipairs(object.keys) do
      if cells.read(t, object.cells[key]) ~= NIL then
        keys[#keys + 1] = key
      end
    end
  elseif t.captures:measure(object, "count") <= most then
    for key in next, object.read.object do
      -- With their count, this makes the keys part of the shape.
      keys[#keys + 1] = tables.field(t, object, key) and key
    end
  else
    return nil
  end
  return #keys <= most and keys or nil
end

local MOST_COMPARED, MOST_LISTED, SHORT = 64, 2 ^ 16, 8
local ITEM = shapes.scalar("double", "a captured list", { name = "a captured list", kind = "" })

-- A long list of numbers is copied into the frame. Any other key is left to Lua.
local function from_list(t, object, key)
  local ir, last = t.ir, t.captures:measure(object, "length")
  local first = tables.field(t, object, 0).kind == "number" and 0 or 1
  local offset = last > SHORT and last <= MOST_LISTED and t.captures:numbers(object, first, last)
  if not offset then
    return nil
  end
  t:require(ir:add("eq", numbers.round(ir, "floor", key), key))
  local list = { shape = ITEM, base = ir:add("wadd", ir.frame, ir:word(offset)) }
  list.length = ir:word(last - first + 1)
  return fields.read(t, places.item(t, list, ir:add("sub", key, ir:constant(first))))
end

local function by_comparing(t, object, key)
  local ir, found = t.ir, NIL
  local keys = tables.keys(t, object, MOST_COMPARED)
    or t:decline(
      "it picks from a table of over %d items that are not all numbers; keep those in a buffer",
      MOST_COMPARED
    )
  for _, own in ipairs(keys) do
    if type(own) == key.kind then
      local constant = ir:constant(own)
      local is_it = key.kind == "number" and ir:add("eq", key, constant)
        or ir:invert(ir:add("differ", key, constant))
      found = values.merge(ir, is_it, tables.field(t, object, own), found)
    end
  end
  return found
end

local function get_by(t, key, object)
  return tables.get(t, object, key)
end

--- As rawget.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param key weft.compiler.Value
---@return weft.compiler.Value
function tables.get(t, object, key)
  if key.kind == "union" then
    return t:each(key, get_by, object)
  elseif key == NIL then
    return NIL
  end
  local known = known_key(t, key)
  if known ~= nil then
    return tables.field(t, object, known)
  end
  return object.kind == "captured" and key.kind == "number" and from_list(t, object, key)
    or by_comparing(t, object, key)
end

local function set_by(t, key, object, value)
  tables.set(t, object, key, value)
end

--- As rawset.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param key weft.compiler.Value
---@param value weft.compiler.Value
function tables.set(t, object, key, value)
  if object.kind == "captured" then
    t:decline("it changes a captured table; use a local, a resource with reduce, or a buffer")
  elseif key.kind == "union" then
    return t:each(key, set_by, object, value)
  elseif key == NIL or key.value ~= key.value then
    t:fault()
  end
  local known = known_key(t, key)
  if known == nil then
    t:decline("it fills a table at keys that vary; use local variables, or a buffer")
  end
  for _, loop in ipairs(t.loops) do
    local is_listed = loop.born > object.born and (object.listed or 0) > loop.born
    if is_listed and tables.field(t, object, known) == NIL then
      t:decline("a loop adds keys to a table that it searches; give the table all its keys first")
    end
  end
  cells.write(t, cells.of(object, known), value)
end

--- A table's metatable, or nil.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@return weft.compiler.Value
function tables.metatable(t, object)
  return object.kind == "captured" and t.captures:get(object, "metatable")
    or object.metatable
    or NIL
end

--- The table that world:methods has given to a row's type, or nil.
---@param t weft.compiler.Trace
---@param value weft.compiler.Value
---@return weft.compiler.Value?
function tables.class(t, value)
  local name = value.kind == "row" and value.shape.class
  t.methods = t.methods or name and t.captures:root("methods", t.job.realm) or nil
  local class = name and tables.field(t, t.methods, name)
  return class and class.kind == "captured" and class or nil
end

--- A value's metamethod; NIL if it has none.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param event string
---@return weft.compiler.Value
function tables.handler(t, object, event)
  local metatable = tables.is_table(object) and tables.metatable(t, object) or NIL
  local class = tables.class(t, object)
  if class then
    return t:index(class, values.literal(t.ir, event))
  elseif metatable == NIL then
    return NIL
  elseif not tables.is_table(metatable) then
    t:decline_value(metatable, "it has a metatable that is")
  end
  return tables.field(t, metatable, event)
end

local function may_be_nil(t, value)
  for _, item in ipairs(values.alternatives(t.ir, value)) do
    if item.value == NIL then
      return true
    end
  end
  return false
end

--- How many items a list has before its first nil.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@return integer
function tables.length(t, object)
  if object.kind == "captured" then
    return t.captures:measure(object, "length")
  end
  local length = 0
  while not may_be_nil(t, tables.field(t, object, length + 1)) do
    length = length + 1
  end
  if tables.field(t, object, length + 1) ~= NIL then
    t:decline("it uses a list whose length varies; count in a local, or use a buffer")
  end
  return length
end

--- As `#`.
---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@return integer
function tables.border(t, object)
  if tables.handler(t, object, "__len") ~= NIL then
    t:decline("it takes the length of a table that has __len; call that function directly")
  elseif object.kind == "captured" then
    return t.captures:measure(object, "border")
  end
  local length = tables.length(t, object)
  for _, key in ipairs(assert(tables.keys(t, object, math.huge))) do
    if type(key) == "number" and key > length then
      t:decline("it takes the length of a list with holes; count in a local")
    end
  end
  return length
end

jit.off(true, true)

return tables
