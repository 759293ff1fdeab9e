-- How to test one part of a game: declare only its systems, place a few entities, run a tick.
--
--   busted --lua=luajit examples/survivors/combat_spec.lua

package.path = debug.getinfo(1, "S").source:match("^@(.-)[^/]*$") .. "?.lua;" .. package.path

local declare_combat = require("arena.combat")
local declare_types = require("arena.types")
local tuning = require("arena.tuning")
local weft = require("weft")

describe("combat", function()
  local world, schedule, types

  before_each(function()
    world = weft.world({ threads = 2 })
    schedule, types = world:schedule(), declare_types(world)
    declare_combat(world, schedule, types)
  end)

  after_each(function()
    schedule:close()
    world:close()
  end)

  local function spawn(kind, x, y, health)
    local values = { [kind] = true, [types.Position] = { x = x, y = y } }
    values[types.Health] = health and { points = health }
    return world:spawn(values)
  end

  local function health_of(entity)
    return world:get(entity, types.Health).points
  end

  it("hurts an enemy across a cell's edge, and spends the bullet", function()
    local edge = tuning.cell_size - tuning.extent
    local enemy, bullet = spawn(types.Enemy, edge + 1, 0, 3), spawn(types.Bullet, edge - 1, 0)
    assert.are_not.equal(world:cell_of(edge + 1, 0), (world:cell_of(edge - 1, 0)))
    assert(schedule:run(1))
    assert.equal(2, health_of(enemy))
    assert.is_false(world:alive(bullet))
  end)

  it("lets a bullet that misses fly on", function()
    local enemy, bullet = spawn(types.Enemy, 0, 0, 3), spawn(types.Bullet, 0, 20)
    assert(schedule:run(1))
    assert.equal(3, health_of(enemy))
    assert.is_true(world:alive(bullet))
  end)

  it("gives one bullet one victim", function()
    local first, second = spawn(types.Enemy, 2, 0, 3), spawn(types.Enemy, -2, 0, 3)
    spawn(types.Bullet, 0, 0)
    assert(schedule:run(1))
    assert.equal(5, health_of(first) + health_of(second))
  end)

  it("scores a kill once, however many bullets arrive together", function()
    local enemy = spawn(types.Enemy, 0, 0, 1)
    world:set(enemy, types.Enemy, { breed = 3 })
    for _ = 1, 4 do
      spawn(types.Bullet, 1, 1)
    end
    assert(schedule:run(1))
    local score = world:read(types.Score)
    assert.is_false(world:alive(enemy))
    assert.same({ 1, tuning.breeds[3].points }, { score.kills, score.points })
  end)

  it("lets the enemies that touch the player bite, by the second", function()
    local player = spawn(types.Player, 0, 0, 100)
    for _, x in ipairs({ -10, 10, 40 }) do
      spawn(types.Enemy, x, 0, 1)
    end
    assert(schedule:run(0.5))
    assert.equal(100 - 2 * tuning.breeds[1].bite * 0.5, health_of(player))
  end)
end)
