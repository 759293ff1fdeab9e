local Game = require("tests.lua.reload.game")

describe("a reload", function()
  local game, world

  local function start(declarations)
    game = Game.start(declarations)
    world = game.world
  end

  after_each(function()
    game:close()
  end)

  it("migrates enums by name, and reports a name that is gone", function()
    start([[world:component("Unit", "enum { idle, attack, flee } state;")]])
    local Unit = world:find("Unit")
    local attacker = world:get(world:spawn({ [Unit] = { state = "attack" } }), Unit)
    local coward = world:get(world:spawn({ [Unit] = { state = "flee" } }), Unit)
    assert(game:reload([[
      world:component("Unit", "enum { attack, guard, idle } state;", { state = "guard" })]]))
    assert.same({ "attack", "guard" }, { attacker.state, coward.state })
    assert.matches('dropped the name "flee" of Unit.state', game.reports[1], 1, true)
  end)

  it("migrates strings, and the elements of lists", function()
    start([[
      world:struct("Item", "string name; float weight; int old;")
      world:component("Bag", "string owner; Item items[]; float path[];")]])
    local Bag = world:find("Bag")
    local fields = { owner = "Ann", items = { { name = "rope", weight = 2.5 } }, path = { 300 } }
    local bag = world:get(world:spawn({ [Bag] = fields }), Bag)
    local items = bag.items
    assert(game:reload([[
      world:struct("Item", "int weight; string tags[], name;")
      world:component("Bag", "uint8_t path[]; string note, owner; Item items[];",
        { note = "new" })]]))
    assert.equal(
      'Bag { path = { 255 }, note = "new", owner = "Ann", '
        .. 'items = { { weight = 2, tags = {  }, name = "rope" } } }',
      tostring(bag)
    )
    assert.matches("Bag.items.old", game.reports[2], 1, true)
    assert.error_matches(function()
      return #items
    end, "a reload changed the layout of Bag")
    local done, message = game:reload([[world:component("Bag", "int owner;")]])
    assert.is_nil(done)
    assert.matches("Bag.owner cannot change from a string to a number", message, 1, true)
    assert.equal("Ann", bag.owner)
  end)

  it("replaces methods in the owner and the workers, and keeps them if it fails", function()
    local source = [[
      local Unit = world:component("Unit", "int hp;")
      %s
      schedule:query_system("heal", { query = { weft.mut(Unit) }, parallel = true,
        each = function(_, unit) unit.hp = unit:healed() end })]]
    local methods = "world:methods(Unit, { healed = function(unit) return unit.hp + %d end })"
    start(source:format(methods:format(1)))
    local Unit = world:find("Unit")
    local unit = world:get(world:spawn({ [Unit] = true }), Unit)
    game:run(100)
    assert(game:reload(source:format(methods:format(10))))
    game:run(100)
    assert.is_nil((game:reload(source:format(methods:format(1000) .. " error('no')"))))
    game:run(1)
    assert.equal(1120, unit:healed())
    assert(game:reload(source:format("")))
    assert.error_matches(function()
      game:run(1)
    end, 'Unit has no field "healed"')
  end)
end)
