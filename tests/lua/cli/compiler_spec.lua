-- What the weft command says and does about compiled bodies.

local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local compiler = require("tests.lua.compiler.support")
local support = require("tests.lua.support")

local set = compiler.SETS[1]
if not set then
  return pending("this processor has neither AVX2 nor AVX-512")
end

-- It keeps the instruction set in its state, so runs differ where that does.
local GAME = [[
local weft = require("weft")
return function(world, schedule)
  local Row, seen = world:component("Row", "double x;"), world:state("seen", {})
  schedule:startup("one", function() world:spawn({ [Row] = true }) end)
  schedule:query_system("add", { query = { weft.mut(Row) }, parallel = true,
    each = function(_, row) row.x = row.x + 1 end })
  schedule:query_system("label", { query = { weft.mut(Row) }, parallel = true,
    each = function(_, row) row.x = #(row.x .. "") end })
  local compiled = schedule:stats().systems.add.compiled
  schedule:system("look", { run = function() seen.set = compiled print(compiled) end })
end
]]

describe("the weft command", function()
  local folder

  local function weft(expected_status, words)
    local status, text = Process.start(folder, words):finish()
    assert.equal(expected_status, status, text)
    return text
  end

  before_each(function()
    folder = Folder.new()
    folder:write("game.lua", GAME)
  end)

  after_each(function()
    folder:remove()
  end)

  it("explains which bodies compile, and prints their IR", function()
    support.contains(
      weft(0, "check game.lua --explain"),
      "add: compiled for avx",
      "label: not compiled: game.lua:8: it joins strings",
      "look: not compiled: it runs in the owner VM"
    )
    assert.matches("number = add %%%d+, 1\n", weft(0, "check game.lua --ir"))
  end)

  it("runs with the instruction set that it is told", function()
    assert.equal("avx2", weft(0, "run game.lua --ticks 1 --compile avx2"))
    assert.equal("false", weft(0, "run game.lua --ticks 1 --compile off"))
  end)

  it("verifies against a run without vector code", function()
    support.contains(weft(1, "verify game.lua --ticks 2"), "without vector code", "seen.set")
  end)
end)
