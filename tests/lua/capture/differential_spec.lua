-- Random operations on random tables and metatables give the same text in a worker as in plain Lua.

local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")

local PROGRAMS = general.seeds(60, 3000)

-- Gives the values, the maker of the body's own objects, and a function that changes them.
local WORLD = [[
  local random = ...
  local function name(value) return type(value) == "table" and rawget(value, "id") or value end
  local function binary(event)
    return function(a, b) return ("%s(%s,%s)"):format(event, name(a), name(b)) end
  end
  local function id(value) return tonumber(name(value)) or 0 end
  local EVENTS = {
    __add = binary("add"), __concat = binary("concat"), __mul = binary("mul"), __unm = name,
    __call = binary("call"), __len = id, __metatable = "locked", __mode = "k",
    __eq = function(a, b) return id(a) % 2 == id(b) % 2 end,
    __lt = function(a, b) return id(a) < id(b) end,
    __le = function(a, b) return id(a) % 3 <= id(b) % 3 end,
    __tostring = function(a) return "<" .. tostring(name(a)) .. ">" end,
    __newindex = function() error("read-only", 0) end,
  }
  -- On arm64, until 2023, plain Lua took a __metatable that had been removed for one that is nil.
  local removed = { __metatable = true }
  removed.__metatable = nil
  EVENTS.__metatable = getmetatable(setmetatable({}, removed)) and EVENTS.__metatable
  local NAMES = {}
  for event in pairs(EVENTS) do NAMES[#NAMES + 1] = event end
  table.sort(NAMES)
  local KEYS = { 1, 2, 3, 4, 5, 0, 1.5, "a", "b", "1", true }
  local T, M = {}, {}
  for index = 1, 6 do T[index], M[index] = { id = index }, { id = 10 + index } end
  local function change()
    local object, metatable = T[random(#T)], M[random(#M)]
    local values = { random(9), "s" .. random(3), false, T[random(#T)], name, 1 / 3 }
    rawset(object, KEYS[random(#KEYS)], values[random(#values + 2)])
    local event = NAMES[random(#NAMES)]
    metatable[event] = random(4) > 1 and EVENTS[event] or nil
    if random(4) == 1 then
      debug.setmetatable(object, M[random(#M + 1)])
      metatable.__index = ({ binary("index"), { a = "inherited", 8, id = 0 } })[random(3)]
    end
  end
  for _ = 1, 60 do change() end
  local function own(index, id) return setmetatable({ id = id }, M[index]) end
  return T, M, own, change
]]

local PRELUDE = [[
  local T, M, own = ...
  local new = require("ffi").new
  local function show(finished, ...)
    if not finished then return "raises" end
    local words = {}
    for index = 1, select("#", ...) do
      local value = select(index, ...)
      local kind = type(value)
      words[index] = kind == "table" and "#" .. tostring(rawget(value, "id"))
        or kind == "function" and kind or tostring(value):gsub("0x%x+", "")
    end
    return table.concat(words, ",")
  end
  local function entries(...)
    local list = {}
    for key, value in ... do list[#list + 1] = show(true, key, value) end
    table.sort(list)
    return table.concat(list, ";")
  end
  local function sorted(...) local list = { ... } table.sort(list) return list[1], list[2] end
]]

local OPERATIONS = {}
for text in
  ([[
  A == B | A ~= B | A < B | A <= B | A > B | rawequal(A, B) | A + B | A + 1 | 2 * A | -A | A .. B
  "x" .. A | #A | A(B) | A[K] | A[K][K] | rawget(A, K) | tostring(A) | type(A) | getmetatable(A)
  getmetatable(A) == M[2] | ("%s"):format(A) | unpack(A) | unpack(A, 1, 3) | select("#", unpack(A))
  table.concat(A, "-", 1, 1) | table.maxn(A) | table.getn(A) | entries(pairs(A))
  entries(ipairs(A))
  entries(next, A) | next(A) == nil | ("a b 1"):gsub("%w", A) | table.move(A, 1, 3, 1, {})[2]
  sorted(A, B) | ({ [A] = 1 })[B] | setmetatable({}, { __index = A })[K] | setmetatable({}, A).a
  new("double[6]", A)[0] | pcall(setmetatable, own(1, 1), nil) | pcall(error, A)
]]):gmatch("[^|\n]+")
do
  OPERATIONS[#OPERATIONS + 1] = text:match("%S.*")
end

local KEYS = { "1", "2", "5", "'a'", "'b'", "'missing'", "true" }

local function program(random)
  local function operand(letter)
    if letter == "K" then
      return KEYS[random(#KEYS)]
    end
    return random(3) > 1 and ("T[%d]"):format(random(6))
      or ("own(%d, %d)"):format(random(6), random(6))
  end
  local lines = {}
  for index = 1, 50 do
    local text = OPERATIONS[random(#OPERATIONS)]:gsub("%f[%w][ABK]%f[%W]", operand)
    lines[index] = ("%q, show(pcall(function() return %s end)), '\\n',"):format(text, text)
  end
  return PRELUDE
    .. "return function() return table.concat({"
    .. table.concat(lines)
    .. "}, ' ') end"
end

describe("operations on captured tables", function()
  it("give what plain Lua gives, as the owner changes the tables", function()
    local succeeded = 0
    for seed = 1, PROGRAMS do
      local random = general.random(seed)
      local tables, metatables, own, change = support.script(WORLD, random)
      local fn = support.script(program(random), tables, metatables, own)
      local link = support.link(fn)
      for _ = 1, 5 do
        local plain = fn()
        assert.equal(plain, link:call(), "seed " .. seed)
        succeeded = succeeded + 50 - select(2, plain:gsub("raises", ""))
        for _ = 1, random(12) do
          change()
        end
      end
      link.schedule:close()
      link.world:close()
    end
    assert.is_true(succeeded > PROGRAMS * 5 * 25)
  end)
end)
