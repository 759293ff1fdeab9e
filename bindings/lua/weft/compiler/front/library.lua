-- The standard functions that compiled bodies can call.

local C = require("weft.core")
local arithmetic = require("weft.luajit.arithmetic")
local builtins = require("weft.luajit.builtins")
local cells = require("weft.compiler.front.cells")
local context = require("weft.compiler.data.context")
local errors = require("weft.errors")
local ffi = require("ffi")
local numbers = require("weft.compiler.ir.numbers")
local portable = require("weft.math")
local sites = require("weft.compiler.data.sites")
local stand_ins = require("weft.capture.stand_ins")
local tables = require("weft.compiler.front.tables")
local values = require("weft.compiler.front.values")

local NIL, list = values.NIL, values.list

local library = {}

---@alias weft.compiler.Builtin fun(t: weft.compiler.Trace, arguments: any): weft.compiler.Value

---@type table<function, weft.compiler.Value>
local known = {}

---@param fn function?
---@param translate weft.compiler.Builtin
local function define(fn, translate)
  -- A script may have put a function of its own in a built-in's place.
  if fn and builtins.key(fn) then
    known[fn] = { kind = "builtin", translate = translate }
  end
end

local function define_numeric(fn, arity, translate)
  define(fn, function(t, arguments)
    return list(translate(t, t:number(arguments[1]), arity == 2 and t:number(arguments[2]) or nil))
  end)
end

local function define_folding(fn, start, combine, finish)
  define(fn, function(t, arguments)
    local result = start(t, arguments[1])
    for index = 2, #arguments do
      result = t.ir:add(combine, result, start(t, arguments[index]))
    end
    return list(finish and finish(t.ir, result) or result)
  end)
end

local function number_of(t, value)
  return t:number(value)
end

define_folding(math.min, number_of, "min")
define_folding(math.max, number_of, "max")

for _, direction in ipairs({ "floor", "ceil" }) do
  define_numeric(math[direction], 1, function(t, x)
    return numbers.round(t.ir, direction, x)
  end)
end

define_numeric(math.abs, 1, function(t, x)
  return numbers.abs(t.ir, x)
end)

define_numeric(math.sqrt, 1, function(t, x)
  return t.ir:add("sqrt", x)
end)

define(math.modf, function(t, arguments)
  local ir, x = t.ir, t:number(arguments[1])
  local whole = numbers.round(ir, "trunc", x)
  t:require(numbers.is_below(ir, x, math.huge))
  local sign = ir:add("band", x, ir:bits(0, 2 ^ 31))
  return list(whole, ir:add("flip", numbers.abs(ir, ir:add("sub", x, whole)), sign))
end)

define(math.random, context.random)

local SIGNATURES = { ffi.typeof("double (*)(double)"), (ffi.typeof("double (*)(double, double)")) }
local agrees = {}

local function for_each_lane(t, address, x, y)
  local request = { service = y and "MATH2" or "MATH1", kind = "number", target = address }
  request.cannot_fail = true
  return sites.ask_lanes(t, request, x, y)
end

-- LuaJIT calls the C library for these, unless a probe says otherwise.
local function from_c(t, name, builtin, x, y)
  local address, arity = C.weft_lua_math_function(name), y and 2 or 1
  if agrees[builtin] == nil then
    agrees[builtin] =
      arithmetic.is_same_function(builtin, ffi.cast(SIGNATURES[arity], address), arity)
  end
  if not agrees[builtin] then
    t:decline("this LuaJIT has a %s of its own; use weft.math", name)
  end
  return for_each_lane(t, address, x, y)
end

for name, native in pairs({
  sin = C.weft_math_sin,
  cos = C.weft_math_cos,
  atan2 = C.weft_math_atan2,
  exp = C.weft_math_exp,
  log = C.weft_math_log,
  pow = C.weft_math_pow,
}) do
  local function translate(t, arguments)
    local x, second = t:number(arguments[1]), arguments[2] or NIL
    local y = (name == "atan2" or name == "pow") and t:number(second) or nil
    t:require(t.ir:constant(name ~= "log" or second == NIL))
    return list(for_each_lane(t, ffi.cast("void *", native), x, y))
  end
  if errors.is_internal(debug.getinfo(portable[name], "S").source) then
    known[portable[name]] = { kind = "builtin", translate = translate }
  end
end

for names, arity in pairs({
  ["sin cos tan asin acos atan sinh cosh tanh exp log10"] = 1,
  ["atan2 fmod pow"] = 2,
}) do
  for name in names:gmatch("%S+") do
    local builtin = math[name]
    define_numeric(builtin, arity, function(t, x, y)
      return from_c(t, name, builtin, x, y)
    end)
  end
end

local log = math.log
define(log, function(t, arguments)
  if arguments[2] then
    t:decline("it calls math.log with a base; divide by the logarithm of the base")
  end
  return list(from_c(t, "log", log, t:number(arguments[1])))
end)

local function power(x, y)
  return x ^ y
end

--- The operator `^`.
---@param t weft.compiler.Trace
---@param x weft.compiler.Node
---@param y weft.compiler.Node
---@return weft.compiler.Node
function library.power(t, x, y)
  return x.value and y.value and t.ir:constant(power(x.value, y.value))
    or from_c(t, "pow", power, x, y)
end

local function low_bits(t, value)
  return numbers.low_bits(t.ir, t:number(value))
end

local function signed(ir, bits)
  return numbers.from_low_bits(ir, bits, 4, true)
end

for _, name in ipairs({ "band", "bor", "bxor" }) do
  define_folding(bit[name], low_bits, name, signed)
end

local function rotate(ir, bits, count, first, second)
  local rest = ir:add("isub", ir:bits(32), count)
  return ir:add("bor", ir:add(first, bits, count), ir:add(second, bits, rest))
end

for name, shifts in pairs({
  lshift = { "shl32" },
  rshift = { "shr32" },
  arshift = { "sar32" },
  rol = { "shl32", "shr32" },
  ror = { "shr32", "shl32" },
}) do
  define(bit[name], function(t, arguments)
    local ir, bits = t.ir, low_bits(t, arguments[1])
    local count = ir:add("band", low_bits(t, arguments[2]), ir:bits(31))
    local shifted = shifts[2] and rotate(ir, bits, count, unpack(shifts))
      or ir:add(shifts[1], bits, count)
    return list(signed(ir, shifted))
  end)
end

for name, change in pairs({
  tobit = function(_, bits)
    return bits
  end,
  bnot = function(ir, bits)
    return ir:add("bxor", bits, ir:bits(-1))
  end,
  bswap = function(ir, bits)
    local left = rotate(ir, ir:add("band", bits, ir:bits(0xff00ff00)), ir:bits(8), "shl32", "shr32")
    local right = rotate(ir, ir:add("band", bits, ir:bits(0xff00ff)), ir:bits(8), "shr32", "shl32")
    return ir:add("bor", left, right)
  end,
}) do
  define(bit[name], function(t, arguments)
    return list(signed(t.ir, change(t.ir, low_bits(t, arguments[1]))))
  end)
end

-- Defines a function that is translated for each alternative of its first argument.
local function define_by_first(fn, translate)
  local function for_one(t, first, arguments)
    return first.kind == "unknown" and t:decline_value(first, "") or translate(t, first, arguments)
  end
  define(fn, function(t, arguments)
    local first = arguments[1] or t:fault()
    return first.kind == "union" and t:each(first, for_one, arguments)
      or for_one(t, first, arguments)
  end)
end

define_by_first(tonumber, function(t, value, arguments)
  if arguments[2] then
    t:decline("it calls tonumber with a base")
  elseif value.bits then
    return list(numbers.from_wide(t.ir, value.bits, value.kind == "int64"))
  end
  return list((value == NIL or value.kind == "boolean") and NIL or t:number(value))
end)

local TYPES = { captured = "table", handle = "table", ctx = "table", builtin = "function" }
for _, kind in ipairs({ "int64", "uint64", "row", "view" }) do
  TYPES[kind] = "cdata"
end
TYPES.iterator = "function"

define_by_first(type, function(t, value)
  return list(values.literal(t.ir, value.above and "table" or TYPES[value.kind] or value.kind))
end)
known[stand_ins.type] = known[type]

define(error, function(t)
  return t:fault()
end)

define(assert, function(t, arguments)
  t:require(t:truth(arguments[1] or NIL))
  return list(values.if_true(t.ir, arguments[1]), unpack(arguments, 2))
end)

define(select, function(t, arguments)
  local which = arguments[1] or t:fault()
  if which.text == "#" then
    return list(t.ir:constant(#arguments - 1))
  end
  local index = t:constant(t:number(which))
  if not index or index < 1 or index % 1 ~= 0 then
    t:decline("it calls select with a number that varies, or is negative; name the arguments")
  end
  return list(unpack(arguments, math.min(assert(index), #arguments) + 1))
end)

local function define_for_tables(fn, translate)
  define_by_first(fn, function(t, object, arguments)
    if not tables.is_table(object) then
      t:decline_value(object, "it needs a table, but has")
    end
    return translate(t, object, arguments)
  end)
end

define_for_tables(setmetatable, function(t, object, arguments)
  local metatable = arguments[2] or t:fault()
  local is_new = object.path == t.path and not object.metatable and not object.is_frozen
  if not is_new or object.born < (t.loops[#t.loops] or { born = 0 }).born then
    t:decline("it changes the metatable of a table; set that once, where the table is made")
  elseif metatable ~= NIL and metatable.kind ~= "captured" then
    t:decline("it makes a metatable, or picks one; define the class outside the body")
  end
  object.metatable = metatable ~= NIL and metatable or nil
  return list(object)
end)

define_by_first(getmetatable, function(t, object)
  if object.kind == "number" or object.kind == "boolean" or object == NIL then
    return list(NIL)
  elseif not tables.is_table(object) then
    t:decline_value(object, "it asks for the metatable of")
  end
  local shown = tables.handler(t, object, "__metatable")
  return list(shown ~= NIL and shown or tables.metatable(t, object))
end)

define_for_tables(rawget, function(t, object, arguments)
  return list(tables.get(t, object, arguments[2] or t:fault()))
end)

define_for_tables(rawset, function(t, object, arguments)
  tables.set(t, object, arguments[2] or t:fault(), arguments[3] or t:fault())
  return list(object)
end)

local MOST_ITEMS = 64

local function short_length(t, length)
  if length > MOST_ITEMS then
    t:decline("it goes through a list of over %d items; use a numeric for, or a buffer", MOST_ITEMS)
  end
  return length
end

define_for_tables(unpack, function(t, object, arguments)
  if arguments[2] then
    t:decline("it calls unpack with a range; name the items")
  end
  local items = list()
  for index = 1, short_length(t, tables.border(t, object)) do
    items[index] = tables.field(t, object, index)
  end
  return items
end)

define_for_tables(ipairs, function(t, object)
  if tables.handler(t, object, "__ipairs") ~= NIL then
    t:decline("it goes through a table that has __ipairs; use a numeric for")
  end
  -- The loop's body may change the list, so each item is read when its round comes.
  local function item(round)
    if tables.length(t, object) < round then
      return nil
    end
    short_length(t, tables.length(t, object))
    return list(t.ir:constant(round), tables.field(t, object, round))
  end
  return list({ kind = "iterator", born = t:tick(), item = item })
end)

known[require("table.new")] = {
  kind = "builtin",
  translate = function(t, arguments)
    local sizes = list(t:number(arguments[1]), t:number(arguments[2]))
    if
      not (sizes[1].value and sizes[2].value and math.max(sizes[1].value, sizes[2].value) < 2 ^ 16)
    then
      t:decline("it calls table.new with a size that varies; write {}")
    end
    return list(cells.new_table(t))
  end,
}

local NAMES
local ADVICE = {
  pairs = "use a list and ipairs, or name the fields",
  next = "use a list and ipairs, or name the fields",
  pcall = "test the condition instead",
  print = "print from another system",
}

-- What a message says of a built-in function that is not here.
local function refusal(fn)
  if not NAMES then
    NAMES = {}
    for _, module in ipairs({
      "math",
      "string",
      "table",
      "bit",
      "os",
      "io",
      "coroutine",
      "ffi",
      "_G",
    }) do
      for name, member in pairs(package.loaded[module] or {}) do
        NAMES[member] = module == "_G" and name or module .. "." .. name
      end
    end
  end
  local name = NAMES[fn] or "a function of C's or of Weft's"
  local advice = ADVICE[name] or "move that part to a system of its own"
  return ("it calls %s, which has no vector form; %s"):format(name, advice)
end

--- The value for a function that is known by its identity; nil for one of the user's.
---@param fn function
---@return weft.compiler.Value?
function library.recognise(fn)
  if known[fn] then
    return known[fn]
  elseif fn == math.deg or fn == math.rad then
    -- These are built in as bytecode, which is inlined like any other.
    return nil
  elseif builtins.is_native(fn) or errors.is_internal(debug.getinfo(fn, "S").source) then
    local function refuse(t)
      return t:decline("%s", refusal(fn))
    end
    return { kind = "builtin", translate = refuse }
  end
  return nil
end

jit.off(true, true)

return library
