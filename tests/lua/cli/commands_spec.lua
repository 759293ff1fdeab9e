local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")

local GAME = [[
local weft = require("weft")
return function(world, schedule, args)
  local Position = world:component("Position", "float x;")
  print("args: " .. table.concat(args, "|"))
  schedule:startup("populate", function() world:spawn_many(500, { [Position] = {} }) end)
  schedule:query_system("move", { query = { weft.mut(Position) }, parallel = true,
    each = function(ctx, position) position.x = position.x + ctx:random() * ctx.dt end })
  schedule:query_system('say "hi"', { query = { Position }, batch = function() end })
  local last
  schedule:system("note", { run = function(ctx) last = ctx.tick .. " " .. ctx.dt end })
  world:on_close(function() print("last: " .. tostring(last) .. " " .. world:thread_count()) end)
end
]]

local function system(options)
  return "return function(world, schedule)\nschedule:" .. options .. "\nend"
end

describe("the weft command", function()
  local folder

  local function weft(words)
    return Process.start(folder, words):finish()
  end

  local function output(words)
    local status, text = weft(words)
    assert.equal(0, status, text)
    return text
  end

  local function hash(words)
    return assert(output("run " .. words .. " --hash"):match("\n(%x+)$"))
  end

  before_each(function()
    folder = Folder.new()
    folder:write("game.lua", GAME)
  end)

  after_each(function()
    folder:remove()
  end)

  it("prints its help and version", function()
    assert.matches("weft run SCRIPT.*%-%-trace FILE", output("--help"))
    assert.equal(output("--help"), output("run game.lua -h"))
    assert.matches("^weft %d+%.%d+%.%d+ %(LuaJIT", output("--version"))
  end)

  local WRONG = {
    [""] = "a command is missing",
    ["rnu game.lua"] = "unknown command 'rnu'; did you mean run?",
    ["game.lua"] = "did you mean weft run game.lua?",
    ["run"] = "weft run needs a script",
    ["run game.lua extra"] = "unexpected 'extra'",
    ["run game.lua --tick 1"] = "unknown option --tick; did you mean --ticks?",
    ["run game.lua --png out.png"] = "the script's own go after --",
    ["run game.lua --ticks"] = "--ticks needs a whole number",
    ["run game.lua --ticks -1"] = "not '-1'",
    ["run game.lua --ticks 1.5"] = "not '1.5'",
    ["run game.lua --threads 0"] = "from 1 to 256",
    ["run game.lua --threads 257"] = "from 1 to 256",
    ["run game.lua --dt nan"] = "--dt needs a number of seconds",
    ["run game.lua --dt 1/0"] = "--dt needs a number of seconds",
    ["run game.lua --rate 0"] = "--rate needs a number above 0",
    ["run game.lua --seed 9007199254740993"] = "below 2^53",
    ["run game.lua --trace --hash"] = "--trace needs a file name",
    ["run game.lua --hash=1"] = "--hash takes no value",
    ["check game.lua --watch"] = "--watch is an option of weft run",
  }
  for words, expected in pairs(WRONG) do
    it("exits with 2 for `weft " .. words .. "`", function()
      local status, text = weft(words)
      assert.matches(expected, text, 1, true)
      assert.equal(2, status)
    end)
  end

  for _, command in ipairs({ "run", "check", "graph" }) do
    it("exits with 1 when " .. command .. " gets a missing, broken or invalid script", function()
      folder:write("broken.lua", "\nreturn function(")
      folder:write("invalid.lua", system("system('a', { after = 'nobody', run = print })"))
      for name, expected in pairs({
        absent = "cannot read the script absent.lua: No such file",
        broken = "broken.lua:2:",
        invalid = "nobody",
      }) do
        local status, text = weft(command .. " " .. name .. ".lua")
        assert.matches(expected, text, 1, true)
        assert.equal(1, status)
      end
    end)
  end

  describe("run", function()
    it("passes on ticks, dt and the script's arguments", function()
      local text = output("run --ticks=3 game.lua --dt 1/4 --threads 1 -- --hash 'a b' --help")
      assert.equal("args: --hash|a b|--help\nlast: 2 0.25 1", text)
      assert.matches("last: 0 0.1 ", output("run game.lua --ticks 1 --rate 10"))
      assert.matches("last: nil", output("run game.lua --ticks 0"))
    end)

    it("prints one hash, last, at any thread count and without checks", function()
      local expected = hash("game.lua --ticks 5 --threads 1")
      for _, options in ipairs({ "--threads 2", "--threads 8 --stats", "--unchecked" }) do
        assert.equal(expected, hash("game.lua --ticks 5 " .. options))
      end
      assert.are_not.equal(expected, hash("game.lua --ticks 5 --seed 1"))
    end)

    it("gives that hash for a script with a BOM, #! and CRLF in another folder", function()
      local text = "\239\187\191#!/usr/bin/env weft\n" .. "return require('lib.game')\n"
      folder:write("mes jeux é/main.lua", (text:gsub("\n", "\r\n")))
      folder:write("mes jeux é/lib/game.lua", (GAME:gsub("\n", "\r\n")))
      assert.equal(hash("game.lua --ticks 5"), hash("'mes jeux é/main.lua' --ticks 5"))
    end)

    it("ends when the script quits", function()
      local body = "function(ctx) print(ctx.tick) if ctx.tick == 2 then world:quit() end end"
      folder:write("quit.lua", system("system('a', { run = " .. body .. " })"))
      assert.equal("0\n1\n2", output("run quit.lua --rate 1000"))
    end)

    it("exits with 1 after a fault, naming the system and line, and prints no hash", function()
      local options = "{ chunks = 1, execute = function() error('boom') end }"
      folder:write("fault.lua", system("chunked_system('fuse', " .. options .. ")"))
      local status, text = weft("run fault.lua --ticks 9 --hash")
      assert.matches("fuse.*fault.lua:2: boom", text)
      assert.is_nil(text:match("\n%x+$"))
      assert.equal(1, status)
    end)

    it("prints stats for each system", function()
      local text = output("run game.lua --ticks 7 --stats")
      assert.matches("\nmove +%S+ +[%d.]+ +[%d.]+ +7 +0 +500 ", text)
      assert.matches("7 ticks of .*critical path, .*move.*thread use", text)
    end)

    it("writes a trace, or says that it cannot", function()
      output("run game.lua --ticks 2 --trace out.json")
      assert.matches('^%s*[%[{].*"move".*[%]}]%s*$', folder:read("out.json"))
      local status, text = weft("run game.lua --ticks 2 --trace absent/out.json")
      assert.matches("absent/out.json", text, 1, true)
      assert.equal(1, status)
    end)

    it("gives advice once about a body that does not compile", function()
      local slow = GAME:gsub("ctx:random%(%)", "(function() return position.x end)()")
      folder:write("slow.lua", slow)
      local text = output("run slow.lua --ticks 200 --threads 1")
      assert.matches('advice: slow.lua:7: .*"move"', text)
      assert.equal(1, select(2, text:gsub("advice:", "")))
    end)
  end)

  it("check prints the warnings and runs nothing", function()
    assert.equal("args: \ngame.lua: ok", output("check game.lua"))
    local large = "local big = {} for i = 1, 20000 do big[i] = i end "
    folder:write("large.lua", large .. GAME:gsub("%* ctx.dt", "* big[1]"))
    assert.matches("warning: large.lua:7: .*'big'.*ok, with 1 warning$", output("check large.lua"))
  end)

  it("graph prints DOT alone, with names escaped and a reason on each edge", function()
    assert.equal("args: x", output("graph game.lua -- x >graph.dot"))
    local graph = folder:read("graph.dot")
    assert.matches("^digraph.*}%s*$", graph)
    assert.matches([[say \"hi\"]], graph, 1, true)
    assert.matches("%->[^\n]*Position", graph)
  end)
end)
