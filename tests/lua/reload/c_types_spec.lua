-- Modules that declare C types run again on a reload.

local Game = require("tests.lua.reload.game")
local support = require("tests.lua.support")

local function module(name, fields, factor)
  local text = [[
    local ffi = require("ffi")
    ffi.cdef("typedef struct NAME { %s } NAME; /* a vector */ enum { NAME_ONE = 1 };")
    local methods = {}
    function methods:size() return %d * self.x end
    return ffi.metatype("NAME", { __index = methods })]]
  return (text:format(fields, factor):gsub("NAME", name))
end

local SCRIPT = [[
  local Vector, kept = require("vector"), world:state("kept")
  kept.old = kept.old or Vector(1)
  local old, Out = kept.old, world:buffer("Out", "double", 1)
  schedule:chunked_system("size", { chunks = 1, writes = { Out }, execute = function(ctx)
    local sum = 0
    for _ = 1, 200 do sum = sum + Vector(10):size() + old:size() end
    ctx:write(Out)[0] = sum / 200
  end })
  schedule:system("show", { reads = { Out }, run = function(ctx)
    log[#log + 1] = ctx:read(Out)[0] .. "/" .. old:size()
  end })]]

describe("a module with ffi.cdef and ffi.metatype", function()
  local game

  local function start(name)
    game = Game.start(SCRIPT, { ["vector.lua"] = module(name, "double x;", 1) })
    assert.equal("11/1", game:run())
  end

  after_each(function()
    game:close()
  end)

  it("reloads, and old values get the new methods in the owner and in workers", function()
    start("reload_same")
    for factor = 2, 4 do
      game.files["vector.lua"] = module("reload_same", "double  x ;", factor)
      assert(game.world:reload())
      assert.equal(("%d/%d"):format(11 * factor, factor), game:run())
    end
  end)

  it("is refused by name when a declaration has changed", function()
    start("reload_changed")
    game.files["vector.lua"] = module("reload_changed", "float x;", 2)
    support.contains(
      select(2, game.world:reload()),
      "vector.lua:2:",
      "'reload_changed' has changed"
    )
    assert.equal("11/1", game:run())
  end)

  it("keeps its old methods when the reload fails later", function()
    start("reload_failed")
    game.files["vector.lua"] = module("reload_failed", "double x;", 2)
    assert.is_nil((game:reload(SCRIPT .. " error('no')")))
    assert.equal("11/1", game:run())
  end)
end)
