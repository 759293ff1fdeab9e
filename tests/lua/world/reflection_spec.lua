local Game = require("tests.lua.reload.game")
local support = require("tests.lua.support")

local int64 = require("ffi").typeof("int64_t")

describe("reflection", function()
  local world, schedule, Position, Velocity

  before_each(function()
    world, schedule, Position, Velocity = support.scene()
  end)

  it("lists the types, an entity's components and the schedules", function()
    local Frozen, second = world:tag("Frozen"), world:schedule()
    local entity = world:spawn({ [Frozen] = true, [Position] = true })
    local types, components, schedules = world:types(), world:components(entity), world:schedules()
    assert.same({ 3, 2, 2 }, { #types, #components, #schedules })
    assert.is_true(types[1] == Position and types[2] == Velocity and types[3] == Frozen)
    assert.is_true(components[1] == Position and components[2] == Frozen)
    assert.is_true(schedules[1] == schedule and schedules[2] == second)
    world:destroy(entity)
    support.raises(function()
      world:components(entity)
    end, "not alive")
  end)

  it("lists a type's fields", function()
    local Unit = world:component("Unit", "Velocity v[2]; weft_ref foe; char name[4]; int m[2][3];")
    local xy =
      { { name = "x", type = "float", count = 1 }, { name = "y", type = "float", count = 1 } }
    assert.same({
      { name = "v", type = "Velocity", count = 2, fields = xy },
      { name = "foe", type = "weft_ref", count = 1 },
      { name = "name", type = "char", count = 4 },
      { name = "m", type = "int32_t", count = 6 },
    }, Unit.fields)
    assert.same({ {}, {} }, { world:tag("Frozen").fields, world:object("Bag").fields })
    assert.same(
      { { name = "value", type = "bool", count = 1 } },
      world:buffer("Map", "bool", 2).fields
    )
  end)

  it("copies a component to a plain table that set takes back", function()
    local fields = [[Position at[2]; int64_t big; char name[4], grade; bool on; int m[2][2];
      weft_ref foe;]]
    local Unit = world:component("Unit", fields)
    local values =
      { at = { { x = 1, y = 2 }, { x = 3, y = 4 } }, big = int64(2 ^ 60), name = "a\0b" }
    values.grade, values.on, values.m, values.foe = 65, true, { { 1, 2 }, { 3, 4 } }, world:spawn()
    local first, second = world:spawn({ [Unit] = values }), world:spawn()
    local copy = world:copy(first, Unit)
    assert.is_nil(world:copy(second, Unit))
    world:destroy(first)
    world:set(second, Unit, copy)
    assert.same(values, copy)
    assert.same(values, world:copy(second, Unit))
  end)

  it("follows a reload", function()
    local game = Game.start("world:component('A', 'int x;')")
    local A = game.world:find("A")
    game.log.entity = game.world:spawn({ [A] = { x = 5 } })
    assert(game:reload([[local A = world:component('A', 'double w, x;')
      log.count = #A.fields]]))
    assert.equal(2, game.log.count)
    assert.same({ w = 0, x = 5 }, game.world:copy(game.log.entity, A))
  end)
end)
