local support = require("tests.lua.examples.support")

local WIDTH = 512

-- What the ants have taken and not yet been credited with is on their backs, or just arrived.
local function food_accounted_for(world)
  local crumbs, tiles = world:pointer(world:find("Food"))
  local total = world:read(world:find("Store")).delivered + world:read(world:find("Arrivals")).count
  for tile = 0, tiles - 1 do
    total = total + crumbs[tile]
  end
  support.each(world, { "Ant" }, function(ant)
    total = total + ant.laden
  end)
  return total
end

local function delivered(words)
  local status, output = support.command("ants", "--ticks 900 -- --ants 4000 " .. words)
  assert.equal(0, status, output)
  return tonumber(output:match("^4000 ants delivered (%d+) food; 900 ticks, [%d.]+ ms per tick"))
end

describe("the ant colony", function()
  for _, words in ipairs({ "--ants 3000", "--ants 3000 --native" }) do
    it("has one hash on 1, 2 and 8 threads with " .. words .. " #slow", function()
      support.one_hash("ants", support.compiles and 40 or 2, words)
    end)
  end

  it("walks alike in Lua and in C", function()
    local places = {}
    support.each(support.play("ants", 2, "--ants 200"), { "Position" }, function(position)
      places[#places + 1] = { x = position.x, y = position.y }
    end)
    local index = 0
    support.each(support.play("ants", 2, "--ants 200 --native"), { "Position" }, function(position)
      index = index + 1
      assert.near(places[index].x, position.x, 1e-3)
      assert.near(places[index].y, position.y, 1e-3)
    end)
    assert.equal(200, index)
  end)

  it("runs without ants", function()
    local status, output = support.command("ants", "--ticks 3 -- --ants 0")
    assert.equal(0, status, output)
    support.contains(output, "0 ants delivered 0 food; 3 ticks")
  end)

  -- These take hundreds of ticks, and the command always compiles.
  if not support.compiles then
    return
  end

  it(
    "loses no crumb, keeps out of the rock and compiles, with ants crowding the food #slow",
    function()
      local world, schedule = support.play("ants", 1, "--ants 3000", 8)
      local before, ground = food_accounted_for(world), world:read(world:find("Ground"))
      for _ = 1, 500 do
        assert(schedule:run(1))
      end
      local laden = 0
      support.each(world, { "Position", "Ant" }, function(position, ant)
        laden = laden + ant.laden
        assert.equal(1, ground[math.floor(position.y) * WIDTH + math.floor(position.x)])
      end)
      assert.is_true(laden > 20, laden)
      assert.equal(before, food_accounted_for(world))
      assert.equal(support.play("ants", 501, "--ants 3000", 1):hash(), world:hash())
      support.no_advice(world, schedule)
    end
  )

  it("delivers food, and far more by scent than by chance #slow", function()
    local by_chance = delivered("--no-scent")
    for _, words in ipairs({ "", "--native" }) do
      local by_scent = delivered(words)
      assert.is_true(by_scent > 100 and by_scent > 4 * by_chance, by_scent .. " and " .. by_chance)
    end
  end)

  it("writes a PNG file with its food and its ants #slow", function()
    local picture = support.picture("ants", "--ticks 5 -- --ants 2000")
    assert.same({ 1024, 576 }, { picture.width, picture.height })
    local red, green, blue = picture.at(2 * 112, 2 * 48)
    assert.is_true(green > 200 and red < 120 and blue < 120)
    local nest = { picture.at(2 * 256, 2 * 144) }
    assert.is_true(nest[3] > 60 and nest[3] > 1.5 * nest[1], table.concat(nest, " "))
  end)
end)
