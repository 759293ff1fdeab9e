-- The whole game. examples/survivors/combat_spec.lua tests a part of it.

local support = require("tests.lua.support")
local weft = require("weft")

-- The interpreter is hundreds of times slower.
local FULL_SIZE = not support.compiles and 200 or nil

describe("survivors", function()
  local opened, printed

  local function start(options, enemies)
    local world = weft.world(options)
    local args = enemies and { "--enemies", tostring(enemies) }
    local schedule = world:load("examples/survivors/main.lua", { args = args })
    opened[#opened + 1] = { world, schedule }
    return world, schedule
  end

  local function close_all()
    for _, pair in ipairs(opened) do
      pair[2]:close()
      pair[1]:close()
    end
  end

  local function count(world, name)
    return world:query({ world:find(name) }):count()
  end

  before_each(function()
    opened = {}
    stub(_G, "print", function(text)
      printed = text
    end)
  end)

  after_each(function()
    close_all()
    _G.print:revert()
  end)

  it("has one hash on 1 and 8 threads, and bodies that compile #slow", function()
    local hashes = {}
    for index, threads in ipairs({ 1, 8 }) do
      local world, schedule = start({ threads = threads, share_always = true }, FULL_SIZE)
      support.run(schedule, 120, 1 / 60)
      hashes[index] = world:hash()
      assert.equal(FULL_SIZE or 20000, count(world, "Enemy"))
      assert.is_true(world:read(world:find("Score")).kills > 0)
      assert.same({}, world:advice())
      assert.same({}, schedule:warnings())
    end
    assert.equal(hashes[1], hashes[2])
  end)

  it("keeps busy, and sums the game up at the end #slow", function()
    local enemies = FULL_SIZE or 1500
    local world, schedule = start({}, enemies)
    local score = world:read(world:find("Score"))
    for _ = 1, 3 do
      local kills = score.kills
      support.run(schedule, 300, 1 / 30)
      assert.is_true(score.kills > kills)
      assert.equal(enemies, count(world, "Enemy"))
      assert.is_true(world:count() < enemies + 2000)
    end
    assert.is_true(score.pickups > 0)
    local kills = score.kills
    close_all()
    support.contains(printed, "900 ticks", kills .. " kills", enemies .. " enemies")
  end)

  it("gives a weapon for a level, and takes the weapons with a defeat", function()
    local world, schedule = start({}, 0)
    local focus, score = world:read(world:find("Focus")), world:read(world:find("Score"))
    support.run(schedule, 1, 1 / 60)
    local player = focus.player
    assert.equal(3, #world:children(player))

    world:emit(world:find("Collected"), { gems = 60 })
    support.run(schedule, 1, 1 / 60)
    local weapons = world:children(player)
    assert.same({ 2, 4 }, { score.level, #weapons })

    world:emit(world:find("Damage"), { target = player, amount = 1000 })
    support.run(schedule, 2, 1 / 60)
    assert.same({ false, false }, { world:alive(player), world:alive(weapons[4]) })
    assert.same({ 1, 1 }, { score.level, score.defeats })
    assert.same({ 3, 3 }, { #world:children(focus.player), count(world, "Weapon") })
  end)

  it("refuses an unknown argument", function()
    local done, message = pcall(start, {}, "many")
    assert.is_false(done)
    support.contains(message, "only --enemies N", "many")
  end)
end)
