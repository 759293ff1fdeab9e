local support = require("tests.lua.examples.support")

local function agreement(world)
  return world:read(world:find("Census")).agreement / world:count()
end

describe("the boids", function()
  it("have one hash on 1, 2 and 8 threads", function()
    support.one_hash("boids", 15, "--boids 600")
  end)

  it("see the neighbours that a search of all finds, also across the edges", function()
    -- 100 boids get the smallest sky, 9 by 5 cells.
    local world, schedule = support.play("boids", 1, "--boids 100")
    local width, height, sight, boids = 72, 40, 8, {}
    support.each(world, { "Position", "Velocity" }, function(position, velocity)
      boids[#boids + 1] = { x = position.x, y = position.y, vx = velocity.x, vy = velocity.y }
    end)
    local expected = 0
    for _, boid in ipairs(boids) do
      local weight, along = 0, 0
      for _, other in ipairs(boids) do
        local dx = (other.x - boid.x + width / 2) % width - width / 2
        local dy = (other.y - boid.y + height / 2) % height - height / 2
        local seen = math.max(1 - (dx * dx + dy * dy) / (sight * sight), 0)
        weight, along = weight + seen, along + seen * (other.vx * boid.vx + other.vy * boid.vy)
      end
      expected = expected + along / weight / (boid.vx * boid.vx + boid.vy * boid.vy) / #boids
    end
    assert(schedule:run(1))
    assert.near(expected, agreement(world), 1e-5)
  end)

  it("form flocks, with bodies that compile #slow", function()
    local world, schedule = support.play("boids", 1, "--boids 600")
    assert.is_true(agreement(world) < 0.4)
    for _ = 1, 80 do
      assert(schedule:run(1))
    end
    assert.is_true(agreement(world) > 0.8)
    support.no_advice(world, schedule)
  end)

  it("are in the PNG file #posix", function()
    local picture, output = support.picture("boids", "--ticks 3 -- --boids 2000")
    support.contains(output, "2000 boids")
    local share = support.bright_share(picture)
    assert.is_true(share > 0.005 and share < 0.1, share)
  end)
end)
