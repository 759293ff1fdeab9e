local support = require("tests.lua.examples.support")

local WIDTH = 97
local TICKS = support.compiles and 120 or 30

local function distances_to(goal, open)
  local distance, queue = { [goal] = 0 }, { goal }
  for _, tile in ipairs(queue) do
    for _, other in ipairs({ tile + WIDTH, tile - WIDTH, tile + 1, tile - 1 }) do
      if open[other] and not distance[other] then
        distance[other], queue[#queue + 1] = distance[tile] + 1, other
      end
    end
  end
  return distance
end

describe("path requests", function()
  it("give one hash on any threads, whether read early or solved together", function()
    local hash = support.one_hash("paths", TICKS, "--walkers 40 --early 0")
    local counts = {}
    for _, early in ipairs({ 0, 1, 3 }) do
      local world = support.play("paths", TICKS, "--walkers 40 --early " .. early, 2)
      assert.equal(hash, world:hash())
      counts[early] = world:state("reads")
    end
    local all = counts[0].batched
    assert.is_true(all >= 40)
    assert.same({ early = 0, batched = all }, counts[0])
    assert.same({ early = all, batched = 0 }, counts[1])
    assert.is_true(counts[3].early > 0 and counts[3].batched > 0)
  end)

  it("lead every walker along a shortest path", function()
    local world, schedule = support.play("paths", 1, "--walkers 20")
    local open, before = world:read(world:find("Open")), {}
    support.each(world, { "Walker" }, function(walker)
      before[#before + 1] = { goal = walker.goal, tile = walker.tile }
    end)
    for _ = 1, 30 do
      assert(schedule:run(1))
    end
    local index = 0
    support.each(world, { "Walker" }, function(walker)
      index = index + 1
      local distance = distances_to(before[index].goal, open)
      local left = distance[before[index].tile] - 30
      assert.is_true(left <= 0 and walker.trips > 0 or distance[walker.tile] == left)
    end)
    assert.equal(20, index)
  end)

  it("are solved by bodies that compile", function()
    support.no_advice(support.play("paths", TICKS, "--walkers 100"))
  end)

  it("are summed up, beside a PNG file #posix", function()
    local picture, output = support.picture("paths", "--ticks 60 -- --walkers 100")
    assert.matches("^[1-9]%d* trips, %d+ paths solved together and %d+ early", output)
    assert.is_true(support.bright_share(picture) > 0.01)
  end)
end)
