-- What a body reads from outside itself, and whether its code still fits after that has changed.
--
-- Each read is kept as a step from something that was read before: an upvalue of a function, a key
-- of a table. Numbers and booleans go through the frame, so they may change freely. A table may be
-- replaced by another that gives the same answers, and a function by another closure of its code.
-- All else must stay as it is. That is the captures' shape.

local ffi = require("ffi")
local instructions = require("weft.luajit.instructions")
local values = require("weft.compiler.front.values")

---@class weft.compiler.Read
---@field from? weft.compiler.Read
---@field way fun(from: any, key: any): any
---@field key any
---@field object any what it gave last
---@field fits fun(read: weft.compiler.Read, object: any, frame: any): boolean and fills the frame
---@field value weft.compiler.Value
---@field [string] any

---@class weft.compiler.Captures
---@field [integer] weft.compiler.Read
---@field private ir weft.compiler.Ir
---@field private recognise fun(object: any): weft.compiler.Value?
---@field private pins boolean
---@field private by_object table<any, weft.compiler.Read>
local Captures = {}
Captures.__index = Captures

local WAYS = { key = rawget, metatable = debug.getmetatable, globals = debug.getfenv }

function WAYS.upvalue(fn, index)
  return (select(2, debug.getupvalue(fn, index)))
end

function WAYS.itself(object)
  return object
end

function WAYS.methods(realm)
  return realm.methods
end

function WAYS.length(object)
  local count = 0
  while type(rawget(object, count + 1)) ~= "nil" do
    count = count + 1
  end
  return count
end

function WAYS.border(object)
  return #object
end

function WAYS.count(object)
  local count = 0
  for _ in next, object do
    count = count + 1
  end
  return count
end

local DOUBLES = ffi.typeof("double *")

local function is_same(read, object)
  return rawequal(object, read.object)
    and (type(object) ~= "number" or 1 / object == 1 / read.object)
end

local function is_input(read, object, frame)
  if type(object) ~= type(read.object) or (read.is_pinned and not is_same(read, object)) then
    return false
  elseif frame and (read.frame ~= frame or not is_same(read, object)) then
    read.frame, ffi.cast(DOUBLES, frame + read.offset)[0] =
      frame, object == true and 1 or object or 0
  end
  return true
end

local function is_table(read, object)
  return type(object) == "table" and (not read.is_pinned or is_same(read, object))
end

local function is_closure(read, object)
  if is_same(read, object) then
    return true
  end
  return type(object) == "function"
    and not read.is_pinned
    and instructions.prototype(object) == instructions.prototype(read.object)
end

local function is_twin(read, object)
  return rawequal(object, read.twin.object)
end

local function is_number_list(read, object, frame)
  local numbers = frame and ffi.cast(DOUBLES, frame + read.offset)
  for key = read.first, read.last do
    local number = rawget(object, key)
    if type(number) ~= "number" then
      return false
    elseif numbers then
      numbers[key - read.first] = number
    end
  end
  return true
end

---@param ir weft.compiler.Ir
---@param recognise fun(object: any): weft.compiler.Value? for what the compiler knows by identity
---@param pins boolean whether booleans are part of the shape
---@return weft.compiler.Captures
function Captures.new(ir, recognise, pins)
  return setmetatable({ ir = ir, recognise = recognise, pins = pins, by_object = {} }, Captures)
end

---@private
function Captures:input(read)
  local ir = self.ir
  read.offset, read.fits = ir:reserve(8), is_input
  local number =
    ir:add("cast", ir:load("broadcast", { offset = read.offset, size = 8 }, nil, ir.frame))
  number.read = read
  return type(read.object) == "number" and number or ir:add("lt", ir:constant(0), number)
end

---@private
---@return any
function Captures:value_of(read)
  local object, kind = read.object, type(read.object)
  if kind == "number" or (kind == "boolean" and not self.pins) then
    return self:input(read)
  elseif kind == "nil" or kind == "boolean" or kind == "string" then
    return values.literal(self.ir, object)
  elseif self.by_object[object] then
    read.twin, read.fits = self.by_object[object], is_twin
    return read.twin.value
  end
  self.by_object[object] = read
  local known = self.recognise(object)
  if known then
    return known
  elseif kind == "table" or kind == "function" then
    read.fits = kind == "table" and is_table or is_closure
    return { kind = kind == "table" and "captured" or kind, read = read }
  end
  return values.unknown(("it uses captured %s; use numbers and tables, or a resource"):format(kind))
end

---@private
function Captures:step(from, way, key)
  local read = { from = from, way = WAYS[way], key = key, fits = is_same }
  read.object, self[#self + 1] = read.way(from and from.object or key, key), read
  return read
end

--- The body itself, or the realm's tables of methods.
---@param way "itself"|"methods"
---@param key any the function, or the realm
---@return weft.compiler.Value
function Captures:root(way, key)
  local read = self:step(nil, way, key)
  read.value = self:value_of(read)
  return read.value
end

--- Reads from a captured table or function.
---@param owner weft.compiler.Value
---@param way "key"|"metatable"|"globals"|"upvalue"
---@param key? any
---@return weft.compiler.Value
function Captures:get(owner, way, key)
  local known = owner[way] or {}
  owner[way] = known
  if not known[key == nil and way or key] then
    local read = self:step(owner.read, way, key)
    read.value = self:value_of(read)
    known[key == nil and way or key] = read.value
  end
  return known[key == nil and way or key]
end

--- A fact about a captured table, which becomes part of the shape: how far `ipairs` goes, what `#`
--- gives, or the number of its keys.
---@param owner weft.compiler.Value
---@param way "length"|"border"|"count"
---@return integer
function Captures:measure(owner, way)
  owner[way] = owner[way] or self:step(owner.read, way).object
  return owner[way]
end

--- Has the frame hold a captured table's items from one key to another, if all are numbers.
---@param owner weft.compiler.Value
---@param first integer
---@param last integer
---@return integer? offset
function Captures:numbers(owner, first, last)
  if not owner.numbers and is_number_list({ first = first, last = last }, owner.read.object) then
    local read = self:step(owner.read, "itself")
    read.first, read.last, read.fits = first, last, is_number_list
    read.offset = self.ir:reserve(8 * (last - first + 1))
    owner.numbers = read.offset
  end
  return owner.numbers
end

--- Makes a captured value's identity part of the shape.
---@param value weft.compiler.Value
---@return any object
function Captures.pin(value)
  value.read.is_pinned = true
  return value.read.object
end

--- Reads all again, and puts the numbers into the frame.
---@param frame? any a pointer to bytes
---@return boolean fits whether the shape is the same
function Captures:refresh(frame)
  for _, read in ipairs(self) do
    local object = read.way(read.from and read.from.object or read.key, read.key)
    if not read:fits(object, frame) then
      return false
    end
    read.object = object
  end
  return true
end

jit.off(true, true)
for _, hot in ipairs({ is_number_list, WAYS.length }) do
  require("weft.luajit.build").allow_jit(hot)
end

return Captures
