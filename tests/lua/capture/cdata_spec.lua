local ffi = require("ffi")
local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")

local function agreed(declarations, expression)
  local source = "local ffi = require('ffi') %s return function() return %s end"
  return support.agreed(source:format(declarations, expression))
end

ffi.cdef([[
  typedef struct spec_vector { double x, y; } spec_vector;
  typedef struct { spec_vector from, to; } spec_line;
  struct spec_node { int value; struct spec_node *next; };
  typedef enum { SPEC_IDLE, SPEC_BUSY = 5 } spec_state;
  #pragma pack(2)
  typedef struct { char a; double b; } spec_packed;
]])

local VECTOR = [[
  local ffi = require("ffi")
  local methods, scale, Vector = {}, 1
  function methods:length() return scale * math.sqrt(self.x ^ 2 + self.y ^ 2) end
  Vector = ffi.metatype("spec_vector", {
    __index = methods,
    __add = function(a, b) return Vector(a.x + b.x, a.y + b.y) end,
    __unm = function(a) return Vector(-a.x, -a.y) end,
    __eq = function(a, b) return ffi.istype("spec_vector", b) and a.x == b.x and a.y == b.y end,
    __call = function(self, ...) return select("#", ...), self.x end,
    __tostring = function(self) return ("(%g, %g)"):format(self.x, self.y) end,
  })
  return Vector, function(new) scale = new end
]]
local Vector, set_scale = support.script(VECTOR)

describe("in a worker, captured cdata", function()
  for _, case in ipairs({
    { "ffi.new('const uint8_t[4]', 3, 1, 0, 2)", "v[1], ffi.sizeof(v)", "1 4" },
    { "ffi.new('float[?]', 3, 1.5, 2.5)", "v[1], v[2], ffi.sizeof(v)", "2.5 0 12" },
    { "ffi.new('int16_t[2][3]', { { 1 }, { 4, 5, -6 } })", "v[1][2], ffi.sizeof(v[0])", "-6 6" },
    { "ffi.new('struct { int n; float v[?]; }', 2, 7, { 1, 2 })", "v.n, v.v[1]", "7 2" },
    { "ffi.new('struct { bool a; union { int i; float f; }; }', true, 3)", "v.a, v.i", "true 3" },
    { "ffi.new('struct { unsigned a : 3; int b : 5; }', 7, -3)", "v.a, v.b", "7 -3" },
    { "ffi.new('struct { char a; int b __attribute__((aligned(16))); }', 1, 2)", "v.b", "2" },
    { "ffi.new('spec_packed', 1, 2.5)", "v.b, ffi.sizeof(v), ffi.alignof(v)", "2.5 10 2" },
    { "ffi.new('struct { spec_state s; }', 'SPEC_BUSY')", "v.s == 'SPEC_BUSY'", "true" },
    {
      "ffi.new('uint64_t', 2 ^ 63) + 1",
      "v, v + 1",
      "9223372036854775809ULL 9223372036854775810ULL",
    },
    { "ffi.new('complex', 1, 2)", "v", "1+2i" },
    { "ffi.new('void *')", "v == nil", "true" },
    { "ffi.typeof('int32_t[?]')", "v(3, 9)[2], ffi.istype(v, v(1))", "9 true" },
    { "ffi.typeof('struct spec_node')", "v(4).value, v().next == nil", "4 true" },
    { "'spec_line'", "ffi.sizeof(v), ffi.sizeof('struct spec_node[2]') > 8", "32 true" },
  }) do
    it("is the owner's " .. case[1], function()
      assert.equal(case[3], agreed("local v = " .. case[1], case[2]))
    end)
  end

  it("has the methods and operators of its type, wherever it comes from", function()
    local source = [[
      local Vector, ffi = ..., require("ffi")
      local unit, line = Vector(3, 4), ffi.new("spec_line", { { 0, 0 }, { 6, 8 } })
      return function()
        local sum = Vector(0, 0)
        for _ = 1, 300 do sum = sum + -unit + unit + Vector(1, 0) end
        return sum, unit:length(), line.to:length(), ffi.new("spec_vector", 3, 4) == unit,
          unit == 1, pcall(function() return unit.z end) or unit(nil, nil)
      end]]
    assert.equal("(300, 0) 5 10 true false 2", support.agreed(source, Vector))
  end)

  it("has methods whose upvalues are those of each schedule's tick", function()
    finally(function()
      set_scale(1)
    end)
    local world, first = general.scene()
    local second, Out = world:schedule(), world:buffer("Out", "double", 1)
    for _, schedule in ipairs({ first, second }) do
      schedule:chunked_system("use", {
        chunks = 1,
        writes = { Out },
        execute = function(ctx)
          local sum = 0
          for _ = 1, 200 do
            sum = sum + Vector(3, 4):length()
          end
          ctx:write(Out)[0] = sum
        end,
      })
    end
    for _, step in ipairs({ { first, 1 }, { second, 2 }, { first, 1 }, { second, 3 } }) do
      set_scale(step[2])
      general.run(step[1])
      assert.equal(1000 * step[2], world:read(Out)[0])
    end
  end)

  it("follows the owner's writes, and refuses the body's", function()
    local link, steps = support.ship([[
      local steps = require("ffi").new("int[4]")
      return function()
        if steps[0] == 1 then steps[3] = 9 end
        return steps[3]
      end, steps]])
    steps[3] = 5
    assert.equal("5", link:call())
    steps[0] = 1
    assert.matches("game.lua:3: .*cannot change cdata captured through 'steps'", link:fault())
    steps[0] = 0
    assert.equal("5", link:call())
  end)

  it("is made by the worker's own ffi.typeof, where busted has wrapped the owner's", function()
    local link = support.ship([[
      local ffi = require("ffi")
      local typeof = ffi.typeof
      return function()
        return tonumber(ffi.typeof("int8_t")(257)), ffi.sizeof(typeof("int16_t[7]"))
      end]])
    assert.equal("1 14", link:call())
  end)

  it("leaves its finalizer to the original", function()
    local output, passed = general.process([[
      local ffi, weft = require("ffi"), require("weft")
      local Handle = ffi.metatype("struct { int id; }", { __gc = function(h) io.write(h.id) end })
      local world, held = weft.world(), Handle(1)
      world:for_each(1, function() assert(held.id == 1) end)
      world:for_each(1, function() assert(Handle(2).id == 2) end)
      held = Handle(3)
      world:for_each(1, function() assert(held.id == 3) end)
      world:close()
      io.write("|")
      os.exit(0)]])
    assert(passed, output)
    assert.equal("2|", (output:gsub("^(.-)1(.-|)$", "%1%2")))
    assert.is_nil(output:find("3"))
  end)
end)
