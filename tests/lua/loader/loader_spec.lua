local Folder = require("tests.lua.loader.folder")
local lfs = require("lfs")

require("weft")
local loader = debug.getregistry()["weft.loaded"]["weft.loader"]

local USES_HELPER = "local helper = require('helper') return function() return helper.n end"

local function giving(expression)
  return "return function() return " .. expression .. " end"
end

describe("the loader", function()
  local folder, scripts, script

  -- What the script's function returns, or nil and the message.
  local function run(is_reload, ...)
    local result, arguments = nil, { ... }
    local done, message = scripts:transaction(function(run_script)
      result = run_script(script, unpack(arguments))
    end, is_reload)
    return done and result, message
  end

  local function load(text, name)
    script = scripts:add(folder:write(name or "game.lua", text))
    return run(false)
  end

  local function failure(result, message)
    assert.is_nil(result)
    return message
  end

  before_each(function()
    folder, scripts = Folder.new(), loader.new()
    folder:write("helper.lua", "return { n = 1 }")
  end)

  after_each(function()
    folder:remove()
  end)

  describe("runs", function()
    it("the function that a script returns, with the arguments", function()
      load("return function(a, b) return a and a + b end")
      assert.equal(3, run(false, 1, 2))
    end)

    for name, start in pairs({ BOM = "\239\187\191\n", ["#!"] = "#!/usr/bin/env weft\n" }) do
      for _, ending in ipairs({ "\n", "\r\n" }) do
        it(("a file with %s and %q line ends"):format(name, ending), function()
          local text = start .. giving("\ndebug.getinfo(1).currentline .. [[\nx\n]]")
          assert.equal("3x\n", load((text:gsub("\n", ending))))
        end)
      end
    end

    it("modules beside the script, in a folder with spaces, accents and symbols", function()
      local name = "mes jeux é 遊び 100%;" .. (jit.os == "Windows" and "" or "?")
      folder:write(name .. "/lib/a.lua", "return require('lib') .. ...")
      folder:write(name .. "/lib/init.lua", "return 'init '")
      assert.equal("init lib.a", load(giving("require('lib.a')"), name .. "/game.lua"))
    end)

    it("a module outside the script's folder, and sees it change", function()
      assert.equal(1, load(giving("require('../helper').n"), "level/game.lua"))
      folder:write("helper.lua", "return { n = 22 }")
      assert.is_true(scripts:changed())
      assert.equal(22, run(true))
    end)

    it("a script by a relative path, also after the working folder changes", function()
      local start = lfs.currentdir()
      folder:write("game.lua", USES_HELPER)
      lfs.chdir(folder.root)
      script = scripts:add("game.lua")
      lfs.chdir(start)
      assert.equal(1, run(false))
      folder:write("helper.lua", "return { n = 2 }")
      assert.is_true(scripts:changed())
      assert.equal(2, run(true))
    end)

    it("a module once, and again at a reload", function()
      local first = load(giving("require('helper') == require('helper') and require('helper')"))
      assert.equal(first, package.loaded.helper)
      local second = run(true)
      assert.are_not.equal(first, second)
      assert.equal(second, package.loaded.helper)
    end)

    it("each world's own module of one name", function()
      assert.equal(1, load(USES_HELPER))
      scripts = loader.new()
      folder:write("other/helper.lua", "return { n = 2 }")
      assert.equal(2, load(USES_HELPER, "other/game.lua"))
      assert.matches("'helper' not found", failure(load(USES_HELPER, "third/game.lua")))
    end)

    it("no module that the host has loaded", function()
      package.loaded.helper = { n = "the host's" }
      finally(function()
        package.loaded.helper = nil
      end)
      assert.equal("the host's", load(USES_HELPER))
      assert.equal("the host's", run(true))
    end)

    it("modules again that are on a path which the script added", function()
      local path = package.path
      finally(function()
        package.path = path
      end)
      local text = ("package.path = %q .. ';' .. package.path "):format(folder:path("?.lua"))
      assert.equal(1, load(text .. USES_HELPER, "deep/game.lua"))
      folder:write("helper.lua", "return { n = 2 }")
      assert.is_true(scripts:changed())
      assert.equal(2, run(true))
    end)

    it("scripts and late modules through `read`", function()
      local files = { ["art/game.lua"] = giving("function() return require('late') end") }
      files["art/late.lua"] = "return 'one'"
      script = scripts:add("art/game.lua", {
        read = function(path)
          return files[path]
        end,
      })
      assert.equal("one", run(false)())
      assert.is_false(scripts:changed())
      files["art/late.lua"] = "return 'two'"
      assert.is_true(scripts:changed())
      assert.equal("two", run(true)())
    end)

    it("scripts with the real globals", function()
      load("LOADER_SPEC = 1 " .. giving("1"))
      assert.equal(1, rawget(_G, "LOADER_SPEC"))
      rawset(_G, "LOADER_SPEC", nil)
    end)
  end)

  describe("reports", function()
    local FAILURES = {
      ["return function(\n\n)("] = "game.lua:3:",
      ["\nerror('early')"] = "game.lua:2: early",
      ["return {}"] = "game.lua: the script returned table; it must return function",
      [" \n"] = "game.lua: the script is empty",
      ["\255\254r\0"] = "UTF-16",
      ["return 1\194\160+ 1"] = "no-break space",
      ["\nrequire('absent')"] = "game.lua:2: module 'absent' not found",
      ["require('game')"] = "the module 'game' requires itself",
    }
    for text, expected in pairs(FAILURES) do
      it(expected, function()
        assert.matches(expected, failure(load(text)), 1, true)
      end)
    end

    it("a missing script and a folder", function()
      script = scripts:add(folder:path("absent.lua"))
      assert.matches("cannot read the script .*absent.lua: No such file", failure(run(false)))
      script = scripts:add(folder.root)
      assert.matches("cannot read the script .*directory", failure(run(false)))
    end)

    it("a reader that raises", function()
      script = scripts:add("game.lua", { read = error })
      assert.matches("cannot read the script game.lua", failure(run(false)))
    end)

    it("a failure with the old modules still in place", function()
      local late = load(giving("function() return require('helper') end"))
      local old = late()
      folder:write("extra.lua", "return {}")
      folder:write("game.lua", "require('helper') require('extra') error('no')")
      assert.matches("no$", failure(run(true)))
      assert.equal(old, package.loaded.helper)
      assert.equal(old, late())
      assert.is_nil(package.loaded.extra)
    end)

    it("a module that is empty or cut short before its return", function()
      load(USES_HELPER)
      for _, text in ipairs({ "", "local helper = {}\n" }) do
        folder:write("helper.lua", text)
        assert.matches("helper.lua: the module no longer returns", failure(run(true)))
      end
    end)
  end)

  describe("sees", function()
    before_each(function()
      load(USES_HELPER)
      assert.is_false(scripts:changed())
    end)

    local function sees(n)
      assert.is_true(scripts:changed())
      assert.equal(n, run(true))
      assert.is_false(scripts:changed())
    end

    it("a rename over the file", function()
      folder:replace("helper.lua", "return { n = 2 }")
      sees(2)
    end)

    it("a delete and then a write, as one change", function()
      os.remove(folder:path("helper.lua"))
      assert.is_false(scripts:changed())
      folder:write("helper.lua", "return { n = 2 }")
      sees(2)
    end)

    it("saves of one size in quick succession", function()
      for n = 2, 9 do
        folder:write("helper.lua", "return { n = " .. n .. " }")
        sees(n)
      end
    end)

    it("no change in a save of the same text", function()
      folder:replace("game.lua", USES_HELPER)
      assert.is_false(scripts:changed())
    end)

    it("a broken save once, even with other files changed behind it", function()
      folder:write("game.lua", "(")
      folder:write("helper.lua", "return { n = 2 }")
      assert.is_true(scripts:changed())
      failure(run(true))
      assert.is_false(scripts:changed())
      folder:write("game.lua", USES_HELPER)
      sees(2)
    end)

    it("a module that only the broken version required, when it is made and mended", function()
      folder:write("game.lua", giving("require('fresh')"))
      failure(run(true))
      assert.is_false(scripts:changed())
      folder:write("fresh.lua", "return (")
      assert.is_true(scripts:changed())
      failure(run(true))
      folder:write("fresh.lua", "return 7")
      sees(7)
    end)

    it("nothing in files that are no longer used", function()
      folder:write("game.lua", giving("5"))
      sees(5)
      folder:write("helper.lua", "return { n = 2 }")
      assert.is_false(scripts:changed())
      scripts:remove(script)
      folder:write("game.lua", giving("6"))
      assert.is_false(scripts:changed())
    end)

    it("a second save within one mtime, and reads nothing once that is old", function()
      local text, time, reads, now = giving("1"), 100, 0, 1000
      local clock = stub(os, "time", function()
        return now
      end)
      finally(function()
        clock:revert()
      end)
      scripts = loader.new()
      script = scripts:add("game.lua", {
        read = function()
          reads = reads + 1
          return text
        end,
        mtime = function()
          return time
        end,
      })
      run(false)
      assert.is_false(scripts:changed())
      text = giving("2")
      sees(2)
      now = now + 10
      assert.is_false(scripts:changed())
      reads = 0
      assert.is_false(scripts:changed())
      assert.equal(0, reads)
      text, time = giving("3"), 110
      sees(3)
    end)
  end)
end)
