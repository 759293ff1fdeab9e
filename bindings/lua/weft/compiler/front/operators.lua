-- Lua's operators, with their metamethods.

local Captures = require("weft.compiler.front.captures")
local context = require("weft.compiler.data.context")
local library = require("weft.compiler.front.library")
local numbers = require("weft.compiler.ir.numbers")
local structs = require("weft.compiler.data.structs")
local tables = require("weft.compiler.front.tables")
local values = require("weft.compiler.front.values")

local NIL = values.NIL

local operators = {}

local IS_WIDE = { int64 = true, uint64 = true }
local HAS_NO_FIELDS = { ["nil"] = true, boolean = true, number = true, ["function"] = true }

local function apply(t, handler, ...)
  return t:call(handler, values.list(...))[1] or NIL
end

local MOST_ANCESTORS = 32

local function inherit(t, found, object, key, depth)
  local handler = found == NIL and tables.handler(t, object, "__index") or NIL
  if handler == NIL then
    return found
  elseif depth == MOST_ANCESTORS then
    t:decline("it follows over %d tables through __index", MOST_ANCESTORS)
  elseif tables.is_table(handler) then
    return operators.index(t, handler, key, depth + 1)
  end
  return apply(t, handler, object, key)
end

local function is_member(t, object, key)
  return key.kind == "string"
    and not (object.shape.by_name or {})[key.text]
    and tables.class(t, object)
end

local function require_value(t, value)
  if value.kind == "union" then
    return t:each(value, require_value)
  end
  return value == NIL and t:fault() or value
end

-- A class may be written as a table of methods, or as a metatable.
local function member_of(t, class, row, key)
  local found = operators.index(t, class, key)
  local handler = found == NIL and tables.handler(t, row, "__index") or NIL
  if handler ~= NIL then
    found = tables.is_table(handler) and operators.index(t, handler, key)
      or apply(t, handler, row, key)
  elseif found.kind == "union" then
    t:decline_value(found, "it uses a method that is")
  end
  return require_value(t, found)
end

local function index_by(t, key, object)
  return operators.index(t, object, key)
end

---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param key weft.compiler.Value
---@param depth? integer
---@return weft.compiler.Value
function operators.index(t, object, key, depth)
  local kind = object.kind
  if kind == "union" then
    return t:each(object, operators.index, key)
  elseif key.kind == "union" then
    return t:each(key, index_by, object)
  elseif kind == "row" or kind == "view" then
    local class = is_member(t, object, key)
    return class and member_of(t, class, object, key) or structs.get(t, object, key)
  elseif kind == "ctx" then
    return context.get(t, key)
  elseif HAS_NO_FIELDS[kind] then
    t:fault()
  elseif not tables.is_table(object) then
    t:decline_value(object, "it indexes")
  end
  local found = tables.get(t, object, key)
  if found.kind == "union" and tables.handler(t, object, "__index") ~= NIL then
    return t:each(found, inherit, object, key, depth or 0)
  end
  return inherit(t, found, object, key, depth or 0)
end

local function assign_by(t, key, object, value)
  operators.assign(t, object, key, value)
end

---@param t weft.compiler.Trace
---@param object weft.compiler.Value
---@param key weft.compiler.Value
---@param value weft.compiler.Value
function operators.assign(t, object, key, value)
  local kind = object.kind
  if kind == "union" then
    t:each(object, operators.assign, key, value)
  elseif key.kind == "union" then
    t:each(key, assign_by, object, value)
  elseif kind == "row" or kind == "view" then
    local handler = is_member(t, object, key) and tables.handler(t, object, "__newindex") or NIL
    if handler.kind == "function" then
      apply(t, handler, object, key, value)
    else
      structs.set(t, object, key, value)
    end
  elseif HAS_NO_FIELDS[kind] then
    t:fault()
  elseif not tables.is_table(object) then
    t:decline_value(object, "it assigns to a field of")
  elseif tables.handler(t, object, "__newindex") ~= NIL then
    t:decline("it assigns to a table that has __newindex; use rawset, or a plain table")
  else
    tables.set(t, object, key, value)
  end
end

---@param t weft.compiler.Trace
---@param value weft.compiler.Value
---@return any
function operators.length(t, value)
  if value.kind == "union" then
    return t:each(value, operators.length)
  elseif value.kind == "row" or value.kind == "view" then
    return structs.length(t, value)
  elseif value.kind == "string" then
    return t.ir:constant(#value.text)
  elseif HAS_NO_FIELDS[value.kind] then
    t:fault()
  elseif not tables.is_table(value) then
    t:decline_value(value, "it takes the length of")
  end
  return t.ir:constant(tables.border(t, value))
end

local function swapped(t, right, operate, name, left)
  return operate(t, left, name, right)
end

-- The result for operands of which one is a union; nil if neither is.
local function for_unions(t, operate, left, name, right)
  if left.kind == "union" then
    return t:each(left, operate, name, right)
  end
  return right.kind == "union" and t:each(right, swapped, operate, name, left) or nil
end

-- The FFI computes in 64 bits if either operand has them, and without a sign if either has none.
local function wide_operands(t, left, right)
  local kind = (left.kind == "uint64" or right.kind == "uint64") and "uint64" or "int64"
  local function bits_of(value)
    if IS_WIDE[value.kind] then
      return value.bits
    elseif value.kind ~= "number" then
      t:decline_value(value, "it mixes a 64-bit integer with")
    end
    t:require(numbers.is_below(t.ir, value, numbers.LIMIT))
    t:require(kind == "int64" and t.ir.TRUE or t.ir:add("le", t.ir:constant(0), value))
    return numbers.to_integer(t.ir, value)
  end
  return bits_of(left), bits_of(right), kind
end

local function wide_arithmetic(t, left, name, right)
  local ir, a, b, kind = t.ir, wide_operands(t, left, right)
  if name == "unm" then
    return { kind = kind, bits = ir:add("isub", ir:bits(0), a) }
  elseif name ~= "add" and name ~= "sub" and name ~= "mul" then
    t:decline("it divides a 64-bit integer, or raises it to a power; call tonumber on it first")
  end
  return {
    kind = kind,
    bits = name == "mul" and numbers.multiply(ir, a, b) or ir:add("i" .. name, a, b),
  }
end

local function plain_arithmetic(t, a, name, b)
  local ir = t.ir
  if name == "unm" then
    return numbers.negate(ir, a)
  elseif name == "mod" then
    return ir:add("sub", a, ir:add("mul", numbers.round(ir, "floor", ir:add("div", a, b)), b))
  elseif name == "pow" then
    return library.power(t, a, b)
  end
  return ir:add(name, a, b)
end

---@return any never
local function refuse_operands(t, left, right, action)
  for _, operand in ipairs({ left, right }) do
    if not (HAS_NO_FIELDS[operand.kind] or tables.is_table(operand)) then
      t:decline_value(operand, action)
    end
  end
  t:fault()
end

--- For `unm`, both operands are the same.
---@param t weft.compiler.Trace
---@param left weft.compiler.Value
---@param name "add"|"sub"|"mul"|"div"|"mod"|"pow"|"unm"
---@param right weft.compiler.Value
---@return any
function operators.arithmetic(t, left, name, right)
  if left.kind == "number" and right.kind == "number" then
    return plain_arithmetic(t, left, name, right)
  end
  local merged = for_unions(t, operators.arithmetic, left, name, right)
  if merged then
    return merged
  elseif IS_WIDE[left.kind] or IS_WIDE[right.kind] then
    return wide_arithmetic(t, left, name, right)
  end
  local handler = tables.handler(t, left, "__" .. name)
  if handler == NIL and (HAS_NO_FIELDS[left.kind] or tables.is_table(left)) then
    handler = tables.handler(t, right, "__" .. name)
  end
  return handler ~= NIL and apply(t, handler, left, right)
    or refuse_operands(t, left, right, "it does arithmetic on")
end

local function compare_wide(t, left, name, right)
  local ir, a, b, kind = t.ir, wide_operands(t, left, right)
  if name == "eq" then
    return ir:add("ieq", a, b)
  elseif kind == "uint64" then
    a, b = ir:add("bxor", a, ir:bits(0, 2 ^ 31)), ir:add("bxor", b, ir:bits(0, 2 ^ 31))
  end
  return name == "lt" and ir:add("igt", b, a) or ir:invert(ir:add("igt", a, b))
end

-- Lua calls a comparison's metamethod only if both tables have the same one.
local function by_handler(t, left, name, right)
  local handler, other =
    tables.handler(t, left, "__" .. name), tables.handler(t, right, "__" .. name)
  if handler == NIL or other == NIL then
    return nil
  elseif handler ~= other or tables.is_table(left) ~= tables.is_table(right) then
    t:decline("it compares tables of different classes")
  end
  return t:truth(apply(t, handler, left, right))
end

local BY_IDENTITY = { table = 1, captured = 1, ["function"] = 2, builtin = 2, handle = 1, ctx = 1 }
local BY_VALUE = { ["nil"] = true, string = true, number = true, boolean = true }

local function is_plain_row(value)
  return value.kind == "view" and not value.above or value.kind == "row" and not value.shape.is_text
end

local function equal(t, left, right)
  local ir = t.ir
  if (left == NIL and is_plain_row(right)) or (right == NIL and is_plain_row(left)) then
    return ir.FALSE
  end
  for _, value in ipairs({ left, right }) do
    if not (BY_VALUE[value.kind] or BY_IDENTITY[value.kind]) then
      t:decline_value(value, "it compares")
    end
  end
  if left.kind == "boolean" and right.kind == "boolean" then
    return ir:invert(ir:add("differ", left, right))
  elseif not BY_IDENTITY[left.kind] or BY_IDENTITY[left.kind] ~= BY_IDENTITY[right.kind] then
    return ir:constant(left == right)
  elseif left.is_frozen or right.is_frozen then
    t:decline("it compares a table that a loop keeps in a variable; compare its fields")
  elseif left == right then
    return ir.TRUE
  end
  for _, value in ipairs({ left, right }) do
    if value.read then
      Captures.pin(value)
    end
  end
  return by_handler(t, left, "eq", right) or ir.FALSE
end

---@param t weft.compiler.Trace
---@param left weft.compiler.Value
---@param name "lt"|"le"|"eq"
---@param right weft.compiler.Value
---@return weft.compiler.Node
function operators.compare(t, left, name, right)
  if left.kind == "number" and right.kind == "number" then
    return t.ir:add(name, left --[[@as any]], right --[[@as any]])
  end
  local merged = for_unions(t, operators.compare, left, name, right)
  if merged then
    return merged
  elseif IS_WIDE[left.kind] or IS_WIDE[right.kind] then
    return compare_wide(t, left, name, right)
  elseif name == "eq" then
    return equal(t, left, right)
  end
  local result = by_handler(t, left, name, right)
  if not result and name == "le" and tables.handler(t, left, "__le") == NIL then
    result = tables.handler(t, right, "__le") == NIL and by_handler(t, right, "lt", left) or nil
    result = result and t.ir:invert(result)
  end
  return result or refuse_operands(t, left, right, "it compares")
end

jit.off(true, true)

return operators
