-- The parts that look inside LuaJIT for captures, with the fallbacks that other builds get.

local ffi = require("ffi")
local general = require("tests.lua.support")
local support = require("tests.lua.capture.support")

-- This loads the modules below.
assert(support.result("return function() return 1 end") == "1")

local loaded = debug.getregistry()["weft.loaded"]
local Watch, builtins = loaded["weft.luajit.watch"], loaded["weft.luajit.builtins"]
local ctypes, dump = loaded["weft.luajit.ctypes"], loaded["weft.luajit.dump"]
local scan, tables = loaded["weft.luajit.scan"], loaded["weft.luajit.tables"]

local function names(list)
  local all = {}
  for index, item in ipairs(list) do
    all[index] = item.name .. ":" .. item.line
  end
  return table.concat(all, " ")
end

local ASSIGNS = [[
  local count, other = 0, 0
  return function(step)
    local function shadowing() local count = 0 return function() count = 1 end end
    if step then count = count + step end
    TOTAL = step and math.abs(other)
    return shadowing
  end]]

describe("a scan", function()
  it("finds upvalues, globals and assignments, but not those to a shadowing local", function()
    local found = scan(support.script(ASSIGNS))
    assert.equal("count:4 other:5", names(found.upvalues))
    assert.equal("math:5", names(found.globals))
    assert.equal("count:4 TOTAL:5", names(found.assignments))
  end)

  it("misses no assignment when the format of dumps is unknown", function()
    stub(dump, "upvalue_sources")
    finally(function()
      dump.upvalue_sources:revert()
    end)
    local found =
      scan(support.script("local n = 0 return function() return function() n = 2 end end"))
    assert.stub(dump.upvalue_sources).was_called()
    assert.equal("n:1", names(found.assignments))
  end)
end)

describe("a dump", function()
  local bytes = string.dump(support.script("return function(a) if a then G = 1 end return 7 end"))

  it("can have an instruction replaced by a read of a global", function()
    local assignment = scan(loadstring(bytes)).assignments[1]
    local edits = { [assignment.prototype] = { [assignment.position] = "mark" } }
    local edited = setfenv(
      loadstring(dump.replace_with_globals(bytes, edits)),
      setmetatable({}, {
        __index = function(_, name)
          error(name, 0)
        end,
      })
    )
    assert.equal(7, edited(false))
    assert.same({ false, "mark" }, { pcall(edited, true) })
  end)

  it("gives closures of one prototype", function()
    local make, util = dump.factory(bytes), require("jit.util")
    assert.equal(7, make()())
    assert.equal(util.funcinfo(make()).proto, util.funcinfo(make()).proto)
  end)

  it("of another version, or with unknown flags, is left alone", function()
    for _, header in ipairs({ "\27LJ\3\0", "\27LJ\2\64" }) do
      local other = header .. bytes:sub(6)
      assert.is_false(dump.is_known(other))
      assert.is_nil(dump.replace_with_globals(other, {}))
      assert.is_nil(dump.upvalue_sources(other))
    end
  end)

  it("of an unknown format makes a function that assigns fault as a whole", function()
    stub(dump, "is_known", false)
    finally(function()
      dump.is_known:revert()
    end)
    local source = [[
      local calls = 0
      local kit = { count = function(on) if on then calls = calls + 1 end end }
      return function() kit.count(false) end]]
    general.contains(support.fault(source), "'kit.count'", "assigns the upvalue 'calls'")
  end)
end)

describe("a built-in function", function()
  it("is found by its key, unless it has state", function()
    for _, fn in ipairs({ math.sqrt, table.remove, string.rep, (ipairs({})) }) do
      assert.is_true(builtins.is_native(fn))
      assert.equal(fn, builtins.find(builtins.key(fn)))
    end
    assert.is_nil(builtins.key(("a"):gmatch(".")))
    assert.is_nil(builtins.key(names))
  end)
end)

describe("a C type", function()
  it("is described, and declared again with its layout", function()
    assert.is_true(ctypes.is_known())
    local original = ffi.typeof("struct { char a; double b[2]; bool c; }")
    local description = ctypes.describe(original)
    description = setmetatable({ id = -1 }, { __index = description })
    local again = ctypes.declare(description)
    assert.are_not.equal(original, again)
    assert.same({ 32, 24 }, { ffi.sizeof(again), ffi.offsetof(again, "c") })
  end)

  it("does not cross where the probe fails", function()
    stub(ctypes, "is_known", false)
    finally(function()
      ctypes.is_known:revert()
    end)
    local source = "local v = require('ffi').new('int[1]') return function() return v[0] end"
    general.contains(support.refusal(source), "'v'", "cannot be declared again")
  end)
end)

for _, is_trusted in ipairs({ ffi.abi("gc64"), false }) do
  describe("tables, " .. (is_trusted and "with" or "without") .. " a known layout,", function()
    before_each(function()
      tables.probe(is_trusted)
      assert.equal(is_trusted, tables.has_known_layout)
    end)

    after_each(function()
      tables.probe(ffi.abi("gc64"))
    end)

    it("have their keys counted", function()
      local object = { 1, 2, nil, 4, a = 1, b = false, c = 1 }
      object.c = nil
      for _ = 1, 200 do
        assert.equal(5, tables.count(object))
      end
    end)

    it("never share a fingerprint with other keys", function()
      local one, other = tables.fingerprint({ a = 1, b = 2 }), tables.fingerprint({ a = 1, c = 2 })
      assert.is_true(one ~= other or one == tables.UNKNOWN)
      assert.equal(one, tables.fingerprint({ b = 5, a = 6 }))
    end)

    it("show exactly the entries that changed", function()
      local watch, record = Watch.new(), { object = { 1, 0, nan = 0 / 0, gone = true } }
      watch:add(record)
      watch:set_mask(record, 1)
      assert.equal(4, #watch:compare_table(record))
      assert.same({}, watch:compare_table(record))
      record.object[2], record.object.gone, record.object.new = -1 / math.huge, nil, 1
      assert.is_nil(watch:suspect(2))
      assert.equal(record, watch:suspect(1))
      local changed = {}
      for _, key in ipairs(watch:compare_table(record)) do
        changed[key] = true
      end
      assert.same({ [2] = true, gone = true, new = true }, changed)
    end)

    it("reach workers as they change", function()
      local link, data = support.ship("local t = { n = 1 } return function() return t.n, #t end, t")
      assert.equal("1 0", link:call())
      data.n, data[1] = 2, true
      assert.equal("2 1", link:call())
    end)
  end)
end
