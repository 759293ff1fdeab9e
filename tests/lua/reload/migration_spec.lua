local Game = require("tests.lua.reload.game")

describe("a changed layout", function()
  local game, world

  local function start(declarations)
    game = Game.start(declarations)
    world = game.world
    game:run()
  end

  after_each(function()
    game:close()
  end)

  it("of a component migrates by name, converts, takes defaults and reports drops", function()
    start("world:component('Unit', 'float x; int hp, old; uint8_t path[2];')")
    local Unit = world:find("Unit")
    local entities = {}
    for index = 1, 3000 do
      entities[index] = world:spawn({ [Unit] = { x = index + 0.5, hp = index, path = { 1, 2 } } })
    end
    local kept = world:get(entities[7], Unit)
    assert(
      game:reload(
        [[
      world:component("Unit", "double hp; int16_t path[3]; int x; float mana;", { mana = 9 })]]
      )
    )
    assert.equal(Unit, world:find("Unit"))
    for index, entity in ipairs(entities) do
      local unit = world:get(entity, Unit)
      assert(unit.hp == index and unit.x == index and unit.mana == 9, index)
    end
    assert.same({ 7, 1, 2, 0 }, { kept.hp, kept.path[0], kept.path[1], kept.path[2] })
    assert.equal(1, #game.reports)
    assert.matches("Unit", game.reports[1])
    assert.matches("old", game.reports[1])
  end)

  it("reaches the bodies in worker VMs", function()
    local source = [[
      local Unit = world:component("Unit", %q)
      schedule:query_system("heal", { query = { weft.mut(Unit) }, parallel = true,
        each = function(_, unit) unit.hp = unit.hp + 1 end })]]
    start(source:format("int hp;"))
    local entity = world:spawn({ [world:find("Unit")] = true })
    game:run(200)
    assert(game:reload(source:format("double pad[3], hp;")))
    game:run(200)
    assert.equal(400, world:get(entity, world:find("Unit")).hp)
  end)

  it("of a resource, a buffer and queued events migrates too", function()
    local source = [[
      world:resource("Score", %q)
      world:buffer("Heights", %q, 4)
      local Hit = world:event("Hit", %q)
      schedule:system("read", { reads = { Hit }, run = function(ctx)
        for hit in ctx:events(Hit) do log[#log + 1] = hit.n end
      end })]]
    start(source:format("int n;", "int", "int n;"))
    world:write(world:find("Score")).n = 5
    world:write(world:find("Heights"))[3] = 6
    world:emit(world:find("Hit"), { n = 7 })
    assert(game:reload(source:format("float extra; double n;", "double", "char c; double n;")))
    assert.equal(5, world:read(world:find("Score")).n)
    assert.equal(6, world:read(world:find("Heights"))[3])
    assert.equal("7", game:run())
  end)

  it("of a nested struct migrates inside its users", function()
    local source = "world:component('Point', %q) world:component('Line', 'Point from, to;')"
    start(source:format("float x;"))
    local entity = world:spawn({ [world:find("Line")] = { to = { x = 3 } } })
    assert(game:reload(source:format("double y, x;")))
    assert.equal(3, world:get(entity, world:find("Line")).to.x)
  end)

  it("is refused by name when it cannot convert", function()
    local source = "world:component('Point', 'float x;') world:component('Unit', %q)"
    start(source:format("float target;"))
    world:spawn({ [world:find("Unit")] = { target = 1 } })
    local hash = world:hash()
    local reloaded, message = game:reload(source:format("Point target;"))
    assert.is_nil(reloaded)
    assert.matches("Unit", message)
    assert.matches("target", message)
    assert.equal(hash, world:hash())
  end)

  it("is refused when the kind changes", function()
    start("world:component('Unit', 'float x;')")
    local reloaded, message = game:reload("world:resource('Unit', 'float x;')")
    assert.is_nil(reloaded)
    assert.matches("Unit", message)
  end)

  it("is refused when a schedule that is not reloaded depends on it", function()
    start("world:component('Unit', 'float x;')")
    local other = world:schedule()
    other:query_system("watch", { query = { world:find("Unit") }, each = function() end })
    local reloaded, message = game:reload("world:component('Unit', 'double x;')")
    other:close()
    assert.is_nil(reloaded)
    assert.matches("Unit", message)
    assert(world:reload())
  end)

  it("of the grid rebins", function()
    local source = [[
      local Position = world:component("Position", "float x, y;")
      world:grid({ position = Position, cell_size = %d, columns = 10, rows = 10 })
      schedule:query_system("cell", { query = { Position },
        each = function(ctx) log[#log + 1] = ctx.cell_x end })]]
    start(source:format(10))
    world:spawn({ [world:find("Position")] = { x = 25 } })
    assert.equal("2", game:run())
    assert(game:reload(source:format(5)))
    assert.equal("5", game:run())
  end)
end)
