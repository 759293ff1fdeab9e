local support = require("tests.lua.support")
local weft = require("weft")

local expect, raises = support.expect, support.raises

describe("an entity", function()
  local world, schedule, Position, parent, child
  before_each(function()
    world, schedule, Position = support.scene({ threads = 2 })
    parent, child = world:spawn({ [Position] = {} }), world:spawn({ [Position] = {} })
    world:set_parent(child, parent)
  end)

  it("has a name of its own until it dies", function()
    local name = 'Zo\195\171 \255"'
    world:set_name(child, name)
    raises(function()
      world:set_name(parent, name)
    end, "entity " .. child)
    assert.same({ name, child }, { world:name(child), world:lookup(name), world:name(parent) })
    world:destroy(child)
    assert.is_nil(world:lookup(name))
    world:set_name(parent, name)
    world:set_name(parent, nil)
    assert.is_nil(world:lookup(name))
  end)

  it("that is disabled matches only queries that name weft.Disabled", function()
    world:set_enabled(parent, false)
    assert.same({ false, 0 }, { world:enabled(child), world:query({ Position }):count() })
    assert.equal(2, world:query({ Position, weft.Disabled }):count())
    assert.equal(2, world:query({ Position, weft.optional(weft.Disabled) }):count())
    world:set_enabled(parent, true)
    assert.equal(2, world:query({ Position }):count())
    raises(function()
      world:set_enabled(parent)
    end, "true or false")
  end)

  it("cannot be asked for weft.Disabled by a body, before anything else has named that", function()
    local function ask(ctx)
      return ctx:has(child, weft.Disabled)
    end
    schedule:query_system("early", { query = { Position }, parallel = true, each = ask })
    support.faults(schedule, "ctx:enabled", "reads")
    schedule:reset()
    schedule:system("declared", { reads = { weft.Disabled }, run = ask })
    support.run(schedule)
  end)

  it("is looked up and switched by a parallel body", function()
    world:set_name(child, "child")
    schedule:query_system("switch", {
      query = { weft.Entity, Position, weft.optional(weft.Disabled) },
      parallel = true,
      each = function(ctx, entity)
        expect(ctx:has(entity, weft.Disabled) ~= ctx:enabled(entity))
        if ctx:name(entity) then
          ctx:set_enabled(ctx:lookup("child"), not ctx:enabled(entity))
        end
      end,
    })
    support.run(schedule)
    assert.same({ true, false }, { world:enabled(parent), world:enabled(child) })
    support.run(schedule)
    assert.is_true(world:enabled(child))
  end)
end)
