-- Modules in another language, which come through a searcher that the script adds.

local Folder = require("tests.lua.loader.folder")
local support = require("tests.lua.support")
local weft = require("weft")

-- A compiler that works as Fennel's does: its searcher only finds the file, and its loader reads
-- it, pastes in other files, and runs the result with the real globals.
local COMPILER = [[
  local compiler = {}
  local function read(name)
    local file = assert(io.open(compiler.folder .. name))
    local text = file:read("*a")
    file:close()
    return (text:gsub("#paste (%S+)", read))
  end
  function compiler.run(name, ...)
    return assert(loadstring(read(name), "@" .. name))(...)
  end
  function compiler.searcher(name)
    local file = io.open(compiler.folder .. name .. ".tongue")
    if not file then
      return "\n\tno file " .. name .. ".tongue"
    end
    file:close()
    return function(...) return compiler.run(name .. ".tongue", ...) end
  end
  function compiler.install(folder)
    compiler.folder = folder
    table.insert(package.loaders, compiler.searcher)
    return compiler
  end
  return compiler]]

describe("a script's own searcher", function()
  local folder, world, schedule, seen, loaders

  local function save(start, expression, where)
    return (where or folder):write(
      "game.lua",
      ([[
      local folder = debug.getinfo(1, "S").source:match("^@(.*/)")
      %s
      return function(_, schedule, seen)
        schedule:system("use", { run = function() seen[1] = %s end })
      end]]):format(start, expression or "rules")
    )
  end

  local INSTALL = "local compiler = require('compiler').install(folder) "
  local USUAL = INSTALL .. "local rules = require('rules')"

  local function run()
    support.run(schedule)
    return seen[1]
  end

  local function start(...)
    schedule = world:load(save(...), { args = seen })
    assert.is_false(world:poll())
    return run()
  end

  local function edit(name, text)
    folder:write(name, text)
    assert(world:poll())
    assert.is_false(world:poll())
    return run()
  end

  before_each(function()
    folder, world, seen, loaders = Folder.new(), weft.world(), {}, { unpack(package.loaders) }
    folder:write("compiler.lua", COMPILER)
    folder:write("rules.tongue", "return 1")
  end)

  after_each(function()
    for index = #package.loaders, 1, -1 do
      package.loaders[index] = loaders[index]
    end
    package.loaded.compiler, package.loaded.rules, package.loaded.deep = nil, nil, nil
    package.preload.compiler = nil
    folder:remove()
  end)

  it("has its modules watched and run again, and is there once", function()
    local open, global_require = io.open, _G.require
    assert.equal(1, start(USUAL))
    for n = 2, 4 do
      assert.equal(n, edit("rules.tongue", "return " .. n))
      assert.equal(#loaders + 1, #package.loaders)
    end
    assert.equal(open, io.open)
    assert.equal(global_require, _G.require)
  end)

  it("is there once if an installed library adds the same function each time", function()
    package.preload.compiler = assert(loadstring(COMPILER, "@compiler"))
    start(USUAL)
    assert.equal(2, edit("rules.tongue", "return 2"))
    assert.equal(#loaders + 1, #package.loaders)
  end)

  it("stays if an installed library adds it only when it first loads", function()
    function package.preload.compiler()
      return assert(loadstring(COMPILER, "@compiler"))().install(folder:path(""))
    end
    start("require('compiler') local rules = require('rules')")
    assert.equal(2, edit("rules.tongue", "return 2"))
    assert.equal(3, edit("rules.tongue", "return 3"))
    assert.equal(#loaders + 1, #package.loaders)
  end)

  it("is used in its new version", function()
    start(USUAL)
    folder:write("rules.other", "return 'other'")
    assert.equal("other", edit("compiler.lua", (COMPILER:gsub("%.tongue", ".other"))))
  end)

  it("has what its modules require or paste in watched too", function()
    folder:write("rules.tongue", "return require('deep') + require('plain') + #paste number.txt")
    folder:write("deep.tongue", "return 1")
    folder:write("plain.lua", "return 10")
    folder:write("number.txt", "100")
    assert.equal(111, start(USUAL))
    assert.equal(112, edit("deep.tongue", "return 2"))
    assert.equal(122, edit("plain.lua", "return 20"))
    assert.equal(222, edit("number.txt", "200"))
  end)

  it("has Fennel forget the macro modules that the game imported, and no others", function()
    local macros = { ["fennel.macros"] = {} }
    package.loaded["fennel.specials"] = { ["macro-loaded"] = macros }
    finally(function()
      package.loaded["fennel.specials"] = nil
    end)
    local importing = [[
      local macros = require("fennel.specials")["macro-loaded"]
      macros.sums = macros.sums or #paste sums.txt
      return macros.sums]]
    folder:write("rules.tongue", importing)
    folder:write("sums.txt", "1")
    start(USUAL)
    assert.equal(2, edit("sums.txt", "2"))
    assert.same({ ["fennel.macros"] = {}, sums = 2 }, macros)
  end)

  it("does not have the files watched that a module reads for itself", function()
    local path = folder:write("score.txt", "1")
    folder:write("rules.tongue", ("io.open(%q):close() return 1"):format(path))
    start(USUAL)
    folder:write("score.txt", "2")
    assert.is_false(world:poll())
  end)

  it("serves code that the script runs without require", function()
    folder:write("main.tongue", "return (require('rules'))")
    assert.equal(1, start(INSTALL .. "local rules = compiler.run('main.tongue')"))
    assert.equal(2, edit("rules.tongue", "return 2"))
  end)

  it("works under a wrapper that the script puts around the global require", function()
    local global_require = _G.require
    finally(function()
      _G.require = global_require
    end)
    local wrap = "local inner = _G.require function _G.require(name) return (inner(name)) end "
    assert.equal(1, start(wrap .. USUAL, "_G.require('bit') and rules"))
    assert.equal(2, edit("rules.tongue", "return 2"))
  end)

  it("serves a module that is required during a tick", function()
    folder:write("rules.tongue", "return function() return (require('deep')) end")
    folder:write("deep.tongue", "return 1")
    assert.equal(1, start(USUAL, "rules()"))
    assert.equal(2, edit("deep.tongue", "return 2"))
    assert.equal(3, edit("deep.tongue", "return 3"))
  end)

  it("has the file watched that names its chunk, also through `read`", function()
    local files = { ["rules.tongue"] = "return 1" }
    files["game.lua"] = [[return function(_, _, files)
      table.insert(package.loaders, 2, function(name)
        local path = name .. ".tongue"
        return files[path] and loadstring(files[path], "@" .. path)
      end)
      files.seen = require("rules")
    end]]
    world:load("game.lua", {
      args = files,
      read = function(path)
        return files[path]
      end,
    })
    files["rules.tongue"] = "return 2"
    assert(world:poll())
    assert.equal(2, files.seen)
  end)

  it("is as it was after a failed reload, as are its modules", function()
    start(USUAL, "require('rules')")
    local before, open, global_require = { unpack(package.loaders) }, io.open, _G.require
    for _, text in ipairs({ "return (", "error('no')", "", "return require('rules')" }) do
      folder:write("rules.tongue", text)
      assert.is_nil((world:poll()))
      assert.is_false(world:poll())
      assert.same(before, package.loaders)
      assert.same({ open, global_require, 1 }, { io.open, _G.require, package.loaded.rules })
      assert.equal(1, run())
    end
    assert.equal(2, edit("rules.tongue", "return 2"))
  end)

  it("is gone after a failed load", function()
    assert.is_false(pcall(start, USUAL .. " error('no')"))
    assert.same(loaders, package.loaders)
  end)

  it("says where it looked, and sees the module appear there", function()
    start(USUAL)
    folder:write("rules.tongue", "return (require('deep'))")
    support.contains(select(2, world:poll()), "module 'deep' not found", "no file deep.tongue")
    assert.equal(5, edit("deep.tongue", "return 5"))
  end)

  it("gives each world its own modules", function()
    start(USUAL)
    local other_folder, other, other_seen = Folder.new(), weft.world(), {}
    finally(function()
      other_folder:remove()
    end)
    other_folder:write("compiler.lua", COMPILER)
    other_folder:write("rules.tongue", "return 'other'")
    local other_schedule = other:load(save(USUAL, nil, other_folder), { args = other_seen })
    assert.equal(2, edit("rules.tongue", "return 2"))
    assert(other:reload())
    support.run(other_schedule)
    assert.equal("other", other_seen[1])
    assert.equal(#loaders + 2, #package.loaders)
  end)

  it("gives live instances their new class", function()
    local class = "local Wolf = { bite = %d } Wolf.__index = Wolf return Wolf"
    folder:write("rules.tongue", class:format(1))
    local wolf = world:state("wolf", setmetatable({}, start(USUAL)))
    edit("rules.tongue", class:format(2))
    assert.equal(2, wolf.bite)
  end)
end)
