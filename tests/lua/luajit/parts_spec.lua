-- The parts that know LuaJIT's internals, each against what it takes for granted.

local ffi = require("ffi")
local support = require("tests.lua.support")
local util = require("jit.util")
local weft = require("weft")

local loaded = debug.getregistry()["weft.loaded"]

describe("the reader of bytecode", function()
  local instructions = loaded["weft.luajit.instructions"]

  it("numbers the opcodes that it derives as this release does", function()
    for name, code in pairs({
      SUBVN = "a = b - 1",
      ADDNV = "a = 1 + b",
      SUBNV = "a = 1 - b",
      MODVN = "a = b % 2",
      MODNV = "a = 2 % b",
      KNUM = "a = 0.5",
      TSETS = "a.b = c",
      TSETB = "a[1] = c",
      CALLMT = "return a(...)",
      FORL = "for _ = a, b do end",
    }) do
      local fn, ops = loadstring("local a, b, c " .. code), {}
      for position = 1, util.funcinfo(fn).bytecodes - 1 do
        ops[instructions.at(fn, position).op] = true
      end
      assert(ops[instructions.OP[name]], name)
    end
  end)

  it("finds loops of each kind, and takes no branch for one", function()
    for code, expected in pairs({
      ["for _ = 1, 2 do end"] = true,
      ["for _ in next, {} do end"] = true,
      ["while ... do end"] = true,
      ["if ... then return 1 else return 2 end"] = false,
    }) do
      assert.equal(expected, instructions.has_loop(loadstring(code)), code)
    end
  end)
end)

describe("a reference", function()
  local references = loaded["weft.luajit.references"]

  it("can be pointed at other memory", function()
    assert.is_true(references.can_move)
    ffi.cdef("typedef struct { int32_t n; } parts_spec_item;")
    local items = ffi.new("parts_spec_item[2]", { { 4 }, { 5 } })
    local row, place = references.new(ffi.typeof("parts_spec_item *"))
    place[0] = items + 1
    assert.equal(5, row.n)
  end)

  it("is made anew for each entity where the probe fails", function()
    local function count_objects(can_move)
      local world, schedule, Position = support.scene()
      local Count = world:buffer("Count", "int", 1)
      world:spawn_many(10, { [Position] = {} })
      local function each(ctx, position)
        ctx.scratch[position] = true
        for _ = 1, 1 do
          position.x = position.x + 1
        end
      end
      schedule:chunked_system("probe", {
        chunks = 1,
        writes = { Count, Position },
        execute = loadstring([[
          local can_move = ...
          return function()
            debug.getregistry()["weft.loaded"]["weft.luajit.references"].can_move = can_move
          end
        ]])(can_move),
      })
      schedule:query_system("count", {
        query = { weft.mut(Position) },
        writes = { Count },
        parallel = true,
        each = function(ctx, position)
          local is_new = not ctx.scratch[position]
          ctx:write(Count)[0] = ctx:write(Count)[0] + (is_new and 1 or 0)
          each(ctx, position)
        end,
      })
      support.run(schedule)
      world:query({ Position }):each(function(position)
        assert.equal(1, position.x)
      end)
      return world:read(Count)[0]
    end
    assert.same({ 2, 10 }, { count_objects(true), count_objects(false) })
  end)
end)

if not support.compiles then
  return
end

describe("the guard against broken machine code", function()
  local trace_guard = loaded["weft.luajit.trace_guard"]

  it("finds the exchange only right after a call of one of the VM's helpers", function()
    local helper = util.ircalladdr(1)
    local function is_broken(distance, rest)
      local call = "\232" .. ffi.string(ffi.new("int32_t[1]", distance), 4)
      return trace_guard.is_broken("\146\144" .. call .. rest, helper + 1000)
    end
    assert.is_true(is_broken(-1007, "\146"))
    assert.is_false(is_broken(-1007, "\72\146"))
    assert.is_false(is_broken(-1006, "\146"))
  end)

  it("compiles a bad trace again, and leaves it to the interpreter if it stays bad", function()
    local output, passed = support.process([[
      require("weft").world()
      local guard = debug.getregistry()["weft.loaded"]["weft.luajit.trace_guard"]
      if not guard.is_needed then guard.start() end
      local function try(bad_ones)
        local checked = 0
        function guard.is_broken()
          checked = checked + 1
          return checked <= bad_ones
        end
        jit.off(guard.is_broken)
        jit.flush()
        local sum = loadstring("local sum = 0 for i = 1, 1e4 do sum = sum + i end return sum")()
        print(sum, checked, require("jit.util").traceinfo(1) ~= nil)
      end
      try(2)
      try(math.huge)
    ]])
    assert.same({ "50005000\t3\ttrue\n50005000\t4\tfalse\n", true }, { output, passed })
  end)
end)
