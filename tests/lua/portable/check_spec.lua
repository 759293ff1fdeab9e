local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local support = require("tests.lua.support")

describe("weft check --portable", function()
  local folder

  before_each(function()
    folder = Folder.new()
  end)

  after_each(function()
    folder:remove()
  end)

  local function check(script, options)
    local status, text =
      Process.start(folder, ("check %s %s"):format(script, options or "--portable")):finish()
    assert.equal(0, status, text)
    return text
  end

  it("passes the game whose hash is recorded", function()
    local path = os.getenv("WEFT_SOURCE_DIR") .. "/tests/lua/portable/game.lua"
    assert.equal(path .. ": ok", check(Folder.quote(path)))
  end)

  it("names the file, the line and what to use, in modules too, and only when asked", function()
    folder:write("lib/ease.lua", "\239\187\191\r\nreturn { out = math.cos }\r\n")
    folder:write("game.lua", "#!weft ^\nrequire('lib.ease')\nreturn function() return 10 ^ 0.3 end")
    support.contains(
      check("game.lua"),
      "warning: game.lua:3: the operator ^ may round differently",
      "warning: lib/ease.lua:2: math.cos may round differently",
      "use weft.math.cos",
      "game.lua: ok, with 2 warnings"
    )
    assert.equal("game.lua: ok", check("game.lua", ""))
  end)

  it("warns of each way to reach the C library, and of nothing else", function()
    local lines = {
      { "local weft, x = require('weft'), 2" },
      { "x = math.sqrt(x) + math.floor(x) + weft.math.sin(x) + 2 ^ 31 + 2 ^ -3 + 10 ^ 6 + 1e-3" },
      { [=[x = { math = "math.sin ^ \" ^", [[ ^ ]] } --[[ math.sin ]] -- x ^ 2]=] },
      { "local math = math" },
      { "do local math = weft.math if x then x = math.exp(1) end x = math.log(2) end" },
      { "x = math.log(2) + math.log(3)", "math.log" },
      { "x = _G.math.tan(1)", "math.tan" },
      { "x = require('math').asin(1)", "math.asin" },
      { "x = require 'math'.acos(1)", "math.acos" },
      { "x = x ^ 2", "the operator" },
      { "x = 10 ^ -3", "the operator" },
      { "x = 10 ^ 23", "the operator" },
      { "x = 2 ^ 2 ^ 2", "the operator" },
      { "local m = math", "the math library is used as a whole" },
      { "x = math['sin']", "the math library is used as a whole" },
      { "x = m.none and weft.native('game', 'walk')", "C code cannot be checked" },
      { "return function() end" },
    }
    local source, expected = {}, {}
    for number, line in ipairs(lines) do
      source[number] = line[1]
      expected[#expected + 1] = line[2]
        and ("warning: game.lua:%d: %s[^\n]*\n"):format(number, line[2])
    end
    folder:write("game.lua", table.concat(source, "\n"))
    assert.matches("^" .. table.concat(expected) .. "game.lua: ok", check("game.lua"))
  end)

  it("says what it cannot read", function()
    folder:write("rules.fnl", "(math.sin 1)")
    folder:write("game.lua", "loadstring('return 1', '@rules.fnl') return function() end")
    support.contains(check("game.lua"), "rules.fnl: this is no file of Lua source")
  end)
end)
