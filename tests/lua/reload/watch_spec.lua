local Folder = require("tests.lua.loader.folder")
local Game = require("tests.lua.reload.game")
local support = require("tests.lua.support")
local weft = require("weft")

describe("world:watch", function()
  local folder, world

  local function script(declarations)
    return "return function(world, schedule) " .. declarations .. " end"
  end

  local function reloads_once(polled)
    assert.is_true(polled:poll())
    assert.is_false(polled:poll())
  end

  before_each(function()
    folder, world = Folder.new(), weft.world()
  end)

  after_each(function()
    folder:remove()
  end)

  it("reloads when a file beside the script appears or changes", function()
    world:load(folder:write("game.lua", script("world:watch('levels/one.bin')")))
    assert.is_false(world:poll())
    for _, bytes in ipairs({ "", "\0\255", "\0\254" }) do
      folder:write("levels/one.bin", bytes)
      reloads_once(world)
    end
    folder:replace("levels/one.bin", "\0\254")
    assert.is_false(world:poll())
  end)

  it("takes a relative path from the working folder too, and an absolute one", function()
    folder:write(
      "code/game.lua",
      script(("world:watch('a.csv') world:watch(%q)"):format(folder:path("b.csv")))
    )
    local output, succeeded = support.process(([[
      local root, world = %q, require("weft").world()
      require("lfs").chdir(root)
      world:load("code/game.lua")
      for _, name in ipairs({ "a.csv", "b.csv" }) do
        assert(io.open(root .. "/" .. name, "w")):close()
        print(world:poll(), world:poll())
      end]]):format(folder.root))
    assert(succeeded, output)
    assert.equal("true\tfalse\ntrue\tfalse\n", output)
  end)

  it("goes through `read` and `mtime`", function()
    local files, asked = { ["art/game.lua"] = script("world:watch('map.txt')") }, {}
    world:load("art/game.lua", {
      read = function(path)
        return files[path]
      end,
      mtime = function(path)
        asked[path] = true
        return files[path] and #files[path]
      end,
    })
    files["art/map.txt"] = "#"
    reloads_once(world)
    assert.is_true(asked["art/map.txt"])
  end)

  it("reports a broken file once, and ends when the script no longer asks", function()
    local game = Game.start("world:watch('map.txt') assert(not log.broken)", { ["map.txt"] = "1" })
    game.files["map.txt"], game.log.broken = "?", true
    assert.is_nil((game.world:poll()))
    assert.is_false(game.world:poll())
    game.files["map.txt"], game.log.broken = "2", false
    reloads_once(game.world)
    assert(game:reload(""))
    game.files["map.txt"] = "3"
    assert.is_false(game.world:poll())
  end)

  it("lasts through reloads when a system calls it, however often", function()
    local game = Game.start([[schedule:system("load", { exclusive = true, run = function()
      world:watch("map.txt")
    end })]])
    game:run()
    for n = 1, 3 do
      game.files["map.txt"] = tostring(n)
      game:run(n == 1 and 1 or 0)
      reloads_once(game.world)
    end
  end)

  it("works in a world without scripts", function()
    world:watch(folder:path("map.txt"))
    folder:write("map.txt", "1")
    reloads_once(world)
  end)

  it("refuses what is not a path", function()
    support.raises(function()
      world:watch(7)
    end, "the path to watch")
  end)
end)
