local support = require("tests.lua.examples.support")

local STILL = "--rows 3 --no-torch"

local function temperatures(world)
  local degrees = {}
  support.each(world, { "Position", "Heat" }, function(position, heat)
    degrees[position.x .. " " .. position.y] = heat.degrees
  end)
  return degrees
end

--- The points that conduct in each of the next ticks, on average.
local function visits(schedule, ticks)
  local before = schedule:stats().systems.conduct.entities
  for _ = 1, ticks do
    assert(schedule:run(1))
  end
  return (schedule:stats().systems.conduct.entities - before) / ticks
end

describe("the heated plate", function()
  it("has one hash on 1, 2 and 8 threads", function()
    support.one_hash("heat", support.compiles and 40 or 8, "--rows 5")
  end)

  it("sleeps but for the heartbeat once settled, at the temperatures of one awake #slow", function()
    local world, schedule = support.play("heat", 400, STILL)
    local awake_world, awake_schedule = support.play("heat", 400, STILL .. " --no-sleep")
    assert.near(visits(awake_schedule, 12) / 12, visits(schedule, 12), 1e-9)
    local expected = temperatures(awake_world)
    for point, degrees in pairs(temperatures(world)) do
      assert.is_true(degrees > 5, point)
      assert.near(expected[point], degrees, 2, point)
    end
    support.no_advice(world, schedule)
  end)

  it("is awake around the torch and asleep far from all heat", function()
    local world, schedule = support.play("heat", 12, "--rows 12")
    local share = visits(schedule, 12) / world:count()
    assert.is_true(share > 0.15 and share < 0.6, share)
  end)

  it("glows in the PNG file #posix", function()
    local picture, output = support.picture("heat", "--ticks 30 -- --rows 9")
    assert.matches("^%d+ of 144 cells awake", output)
    local heater = picture.at(math.floor(picture.width * 0.14), math.floor(picture.height * 0.22))
    assert.is_true(heater > 240)
    assert.is_true(picture.at(math.floor(picture.width * 0.5), 5) < 40)
  end)
end)
