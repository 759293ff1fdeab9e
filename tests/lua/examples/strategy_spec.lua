local SETS = require("tests.lua.compiler.support").SETS
local support = require("tests.lua.examples.support")
local weft = require("weft")

local SMALL = "--units 200"

local function count(world, ...)
  local terms = {}
  for index, name in ipairs({ ... }) do
    terms[index] = name == "Disabled" and weft.Disabled or world:find(name)
  end
  return world:query(terms):count()
end

describe("the strategy game", function()
  it("has one hash on 1, 2 and 8 threads, well into the battle #slow", function()
    support.one_hash("strategy", 450, SMALL)
  end)

  it("musters units in squads, with a named hero and a garrison that waits", function()
    local world = support.play("strategy", 1, SMALL)
    assert.same({ 100, 100 }, { count(world, "Health", "Red"), count(world, "Health", "Blue") })
    assert.equal(200, count(world, "Health", "Disabled"))
    local hero, MemberOf = world:lookup("blue hero"), world:find("MemberOf")
    assert.equal("hero", world:get(hero, world:find("Unit")).kind)
    local squad = world:target(hero, MemberOf)
    assert.equal("blue squad 2", world:get(squad, world:find("Squad")).banner)
    assert.equal(50, #world:sources(squad, MemberOf))
  end)

  it("fights: the garrisons come out, bandages are used, and units fall #slow", function()
    local world = support.play("strategy", 900, SMALL)
    assert.equal(0, count(world, "Disabled"))
    assert.is_true(count(world, "Health") < 350)
    local bandages = 0
    support.each(world, { "Inventory" }, function(inventory)
      bandages = bandages + (#inventory.items > 0 and inventory.items[0].count or 0)
    end)
    assert.is_true(bandages > 0 and bandages < 2 * count(world, "Health"))
  end)

  it("keeps each turret on its tank within the tick, and compiles its hot bodies", function()
    local world, schedule = support.play("strategy", 12, "--units 6400")
    local Position, turrets = world:find("Position"), 0
    world:query({ weft.Entity, Position, world:find("Mount") }):each(function(turret, at, mount)
      local tank = world:get(world:parent(turret), Position)
      assert.near(tank.x + mount.x, at.x, 1e-3)
      turrets = turrets + 1
    end)
    assert.is_true(turrets > 0)
    local reasons = {}
    for _, body in ipairs(schedule:explain()) do
      reasons[body.name] = body.reason or false
    end
    local hot = { "steer", "move", "carry turrets", "red aims", "blue aims", "fire" }
    for _, name in ipairs(support.compiles and SETS[1] and hot or {}) do
      assert.is_false(reasons[name], name)
    end
  end)

  it("is in the PNG file #posix", function()
    local picture, output = support.picture("strategy", "--ticks 3 -- --units 1000")
    support.contains(output, "700 red, 300 in the fort, hero alive")
    local share = support.bright_share(picture)
    assert.is_true(share > 0.005 and share < 0.2, share)
  end)
end)
