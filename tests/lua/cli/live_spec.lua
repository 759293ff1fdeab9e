local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")

-- Each version announces itself once, with the count that all versions share.
local function game(version, statement)
  return ([[
local rules = require("rules")
return function(world, schedule)
  local Count = world:resource("Count", "double ticks, rule;")
  local announced = false
  schedule:chunked_system("count", { chunks = 1,
    reduce = { [Count] = { rule = "max" } },
    execute = function(ctx) ctx:write(Count).rule = rules.n end })
  schedule:system("announce", { run = function()
    %s
    local count = world:write(Count)
    count.ticks = count.ticks + 1
    if not announced then print("%s rule " .. count.rule .. " tick " .. count.ticks) end
    announced = true
  end })
  world:on_close(function() print("closed") end)
end]]):format(statement or "", version)
end

describe("a live weft run", function()
  local folder, process

  before_each(function()
    folder = Folder.new()
    folder:write("rules.lua", "return { n = 1 }")
    folder:write("game.lua", game("first"))
  end)

  after_each(function()
    process:kill()
    folder:remove()
  end)

  local function save(version, statement)
    folder:replace("game.lua", game(version, statement))
  end

  it("with --watch goes through good saves, broken saves and a fault on one world", function()
    process = Process.start(folder, "run game.lua --watch --rate 500 --threads 2 --hash")
    local last = 0
    local function announces(text)
      local tick = tonumber(process:await("^" .. text .. " tick (%d+)"))
      assert.is_true(tick > last)
      last = tick
    end
    announces("first rule 1")

    save("second")
    process:await("reloaded game.lua")
    announces("second rule 1")

    save("typo", "if then")
    process:await("game.lua:9: ")
    process:await("the reload failed")
    folder:replace("game.lua", "")
    process:await("game.lua: the script is empty")

    save("third")
    announces("third rule 1")
    folder:replace("rules.lua", "return { n = 2 }")
    announces("third rule 2")

    save("faulty", "error('boom')")
    process:await("game.lua:9: boom")
    process:await("waiting for a save")
    save("still broken", "(")
    process:await("the reload failed")
    save("fourth")
    announces("fourth rule 2")

    process:signal("INT")
    local status, text = process:finish()
    assert.equal(3, select(2, text:gsub("the reload failed", "")))
    assert.matches("\nclosed\n%x+$", text)
    assert.equal(0, status)
  end)

  it("with --watch waits out a script that does not build at first", function()
    local text = "return function(_, s) s:system('a', { after = 'b', run = print }) end"
    folder:write("game.lua", text)
    process = Process.start(folder, "run game.lua --watch")
    process:await("waiting for a save")
    save("mended")
    assert.equal("1", process:await("^mended rule 1 tick (%d+)"))
  end)

  it("with --watch ends on Ctrl-C while it waits for a save", function()
    save("faulty", "error('boom')")
    process = Process.start(folder, "run game.lua --watch")
    process:await("waiting for a save")
    process:signal("INT")
    assert.equal(0, (process:finish()))
  end)

  for _, signal in ipairs({ "INT", "TERM" }) do
    it("ends cleanly on SIG" .. signal .. ", also between slow ticks", function()
      process = Process.start(folder, "run game.lua --rate 0.001")
      process:await("^first")
      process:signal(signal)
      assert.same({ 0, "first rule 1 tick 1\nclosed" }, { process:finish() })
    end)
  end

  local function spin(condition)
    local text = [[return function(_, schedule)
      schedule:chunked_system("spin", { chunks = 1, execute = function(ctx)
        io.stderr:write("spinning\n")
        repeat until %s
      end })
    end]]
    folder:write("game.lua", text:format(condition))
    process = Process.start(folder, "run game.lua --threads 2")
    process:await("spinning")
    process:signal("INT")
  end

  it("cancels a body that asks", function()
    spin("ctx:cancelled()")
    assert.equal(0, (process:finish()))
  end)

  it("ends a stuck body at the second Ctrl-C, and names its system", function()
    spin("false")
    process:await('waiting for system "spin"')
    process:signal("INT")
    process:await('ended while system "spin" was stuck')
    assert.equal(1, (process:finish()))
  end)
end)
