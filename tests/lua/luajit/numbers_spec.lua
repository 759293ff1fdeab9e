-- Each case has one right value, which every row must get, before the JIT starts and after.

local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local zero = 0
local NAN, MINUS_ZERO, MOST = zero / zero, zero / -1, 2 ^ 31 - 1

local function show(value)
  if type(value) ~= "number" then
    return tostring(value)
  end
  return value ~= value and "nan" or ("%.17g"):format(value)
end

--- The distinct values of the field `out` after `code` has run on many rows `r` with `given`.
local function results(parallel, fields, given, code)
  local world, schedule = support.scene()
  local Row = world:component("Row", fields)
  world:spawn_many(3000, { [Row] = given })
  local each = assert(loadstring("local two = 2 return function(_, r) " .. code .. " end"))()
  schedule:query_system("case", { query = { weft.mut(Row) }, parallel = parallel, each = each })
  support.run(schedule)
  local found, seen = {}, {}
  world:query({ Row }):each(function(row)
    local text = show(row.out)
    found[#found + 1], seen[text] = not seen[text] and text or nil, true
  end)
  return found
end

-- A number whose square the C library rounds unlike a product, if there is one.
local function awkward_base()
  for index = 1, 1e6 do
    if math.pow(index / 7, 2) ~= (index / 7) * (index / 7) then
      return index / 7, math.pow(index / 7, 2)
    end
  end
  return 3, 9
end
jit.off(awkward_base)

local BASE, SQUARE = awkward_base()
local PAST_2_63 = ffi.new("uint64_t", 2 ^ 63) + 0x401

-- On arm64 LuaJIT has integers of its own, and a zero that passes through one loses its sign.
local X86 = " #x86"

-- The code, the fields, their values, and what `out` must be.
local CASES = {
  { "r.out = r.a - r.b", "int32_t out, a; float b;", { a = 100, b = 2.5 }, 97 },
  { "r.out = r.a + r.b", "int64_t out; int a; float b;", { a = -9, b = 0.5 }, "-8LL" },
  { "r.out = r.a + r.a", "int32_t out, a;", { a = MOST }, -2 },
  { "r.out = r.a + r.a", "int8_t out; int32_t a;", { a = MOST }, -2 },
  { "r.out = r.a", "int32_t out; double a;", { a = 3e9 }, 3e9 - 2 ^ 32 },
  { "r.out = r.a", "uint8_t out; double a;", { a = -1.5 }, 255 },
  { "r.out = r.a", "uint64_t out; int32_t a;", { a = -1 }, "18446744073709551615ULL" },
  { "r.out = r.a", "uint64_t out; double a;", { a = 1.5e19 }, "15000000000000000000ULL" },
  { "r.out = r.a > 1", "int32_t out, a;", { a = 2 }, 1 },
  { "r.l[1] = r.a + r.a r.out = r.l[1]", "int out, a, l[2];", { a = MOST }, -2 },
  { "r.l[r.n - r.f] = 7", "float l[4], out, f; int n;", { n = 4, f = 0.5 }, 0 },
  { "r.out = bit.band(r.a - r.b, 255)", "int out, a; float b;", { a = 3, b = 1.5 }, 2 },
  { "r.out = bit.tobit(r.a)", "int out; double a;", { a = -2.5 }, -2 },
  { "r.out = bit.bnot(r.a)", "int out; double a;", { a = 2 ^ 32 + 3.5 }, -5 },
  { "r.out = bit.lshift(r.a, r.a)", "int out; double a;", { a = 2.75 }, 24 },
  { "r.out = bit.bxor(r.a)", "int out; double a;", { a = 0.75 }, 1 },
  { "r.out = bit.bor(r.a, 8, 16, 32, 64.5)", "int out; double a;", { a = 1.5 }, 122 },
  { "r.out = bit.band(r.a, 255)", "int out; double a;", { a = 2 ^ 52 + 6 }, 3 },
  { "r.out = bit.band(r.a, 2 ^ 40)", "int64_t out, a;", { a = -1 }, "1099511627776LL" },
  { "r.out = bit.band(0xffffffff, -1, r.a)", "int64_t out, a;", { a = -1 }, "4294967295LL" },
  { "r.out = bit.band(r.a, r.b)", "int64_t out, a; int b;", { a = -1, b = -7 }, "-7LL" },
  { "r.out = bit.bnot(0LL + r.a)", "int64_t out; int a;", { a = -7 }, "6LL" },
  { "r.out = bit.bor(r.a, 2 ^ 63)", "uint64_t out, a;", { a = 1 }, "9223372036854775809ULL" },
  { "r.out = bit.bor(1, 2, 4, 2 ^ 32, r.a)", "int64_t out, a;", { a = 8 }, "4294967311LL" },
  { "r.out = r.a % r.b", "double out; int a, b;", { a = -7, b = 3 }, 2 },
  { "r.out = r.a ^ 2", "double out, a;", { a = BASE }, SQUARE },
  { "r.out = r.a ^ two", "double out, a;", { a = BASE }, SQUARE },
  { "r.out = math.pow(r.a, 2)", "double out, a;", { a = BASE }, SQUARE },
  { "r.out = math.pow(r.a, two)", "double out, a;", { a = BASE }, SQUARE },
  { "r.out = math.min(1, r.a)", "double out, a;", { a = NAN }, NAN },
  { "r.out = math.min(r.a, r.b)", "double out, a, b;", { a = NAN, b = 1 }, 1 },
  { "r.out = math.max(0, r.a)", "double out, a;", { a = MINUS_ZERO }, MINUS_ZERO },
  { "r.out = math.min(r.a, r.b)", "double out, a, b;", { a = MINUS_ZERO }, 0 },
  { "r.out = math.max(-1, 0, -2, -3, r.a)", "double out, a;", { a = MINUS_ZERO }, MINUS_ZERO },
  { "r.out = math.ceil(r.a)", "double out, a;", { a = -0.75 }, MINUS_ZERO, X86 },
  { "for k = -r.a, 0 do r.out = k end", "double out, a;", {}, MINUS_ZERO, X86 },
  { "r.out = tonumber(r.a)", "double out; uint64_t a;", { a = PAST_2_63 }, 2 ^ 63 + 2048 },
  { "r.out = r.a", "double out; uint64_t a;", { a = PAST_2_63 }, 2 ^ 63 + 2048 },
  { "r.out = r.a", "float out; uint64_t a;", { a = PAST_2_63 }, 2 ^ 63 },
}

for _, parallel in ipairs({ true, false }) do
  describe(parallel and "in a worker VM" or "in the owner VM", function()
    for _, case in ipairs(CASES) do
      it(
        ("%s on { %s } gives %s"):format(case[1], case[2], show(case[4])) .. (case[5] or ""),
        function()
          assert.same({ show(case[4]) }, results(parallel, case[2], case[3], case[1]))
        end
      )
    end

    it("the length of a list follows appends through another variable", function()
      local code = [[
        local pair = { require("table.new")(128, 0) }
        pair[2] = pair[1]
        local function fill(list, same) for item = 1, 100 do same[#list + 1] = item end end
        fill(pair[1], pair[2])
        r.out = #pair[1]
      ]]
      assert.same({ "100" }, results(parallel, "int out;", {}, code))
    end)
  end)
end

describe("a number wraps into an integer", function()
  it("through a buffer, a column, a kept view and a field table", function()
    local world, schedule = support.scene()
    local Row, Cells = world:component("Row", "int32_t a;"), world:buffer("Cells", "int32_t", 500)
    local entity = world:spawn({ [Row] = { a = 3e9 } })
    assert.equal(3e9 - 2 ^ 32, world:get(entity, Row).a)
    world:mut(entity, Row).a = 2 ^ 32 + MOST + 0.5
    assert.equal(MOST, world:get(entity, Row).a)
    schedule:query_system("sum", {
      query = { weft.mut(Row) },
      writes = { Cells },
      batch = function(ctx, _, rows)
        local cells = ctx:write(Cells)
        for index = 0, #cells - 1 do
          cells[index] = rows[0].a + rows[0].a
        end
        rows[0].a = rows[0].a + 1
      end,
    })
    support.run(schedule)
    assert.equal(-2 ^ 31, world:get(entity, Row).a)
    for _, value in ipairs(world:read(Cells)) do
      assert.equal(-2, value)
    end
  end)
end)

describe("the replaced functions", function()
  it("take what the built-in ones take, and raise as they do", function()
    assert.same({ 5, 2, 1, 9 }, { math.min(5), math.min("2", 3), math.ceil("0.5"), tonumber("9") })
    assert.same({ 255, 1 }, { tonumber("ff", 16), select("#", tonumber(nil)) })
    assert.equal(6, math.max(1, 2, 3, 4, 5, "6"))
    for name, fn in pairs({
      min = math.min,
      ceil = math.ceil,
      tonumber = tonumber,
      bor = bit.bor,
      bnot = bit.bnot,
      rol = bit.rol,
    }) do
      local call = loadstring(("local %s = ... %s()"):format(name, name), "=here")
      support.contains(select(2, pcall(call, fn)), "here:1: bad argument #1 to '" .. name .. "'")
    end
  end)

  it("reach code that kept the built-in ones before Weft was loaded", function()
    local output, passed = support.process([[
      local max, library = math.max, { max = math.max }
      local floor_at_zero = (function(most) return function(x) return most(0, x) end end)(math.max)
      require("weft").world()
      local values, odd = { 0 / 0 }, 0
      for _ = 1, 500 do
        local a, b, c = max(0, values[1]), library.max(0, values[1]), floor_at_zero(values[1])
        odd = odd + (a == 0 and 1 or 0) + (b == 0 and 1 or 0) + (c == 0 and 1 or 0)
      end
      print(odd, max == math.max, library.max == math.max)
    ]])
    assert.same({ "0\ttrue\ttrue\n", true }, { output, passed })
  end)
end)
