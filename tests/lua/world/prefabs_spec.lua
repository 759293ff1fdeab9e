local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

describe("a prefab", function()
  local world, schedule, Position, Health, Frozen, Unit, Tank
  before_each(function()
    world, schedule, Position = support.scene({ threads = 2 })
    Health = world:component("Health", "int points, armor; string title;", { armor = 7 })
    Frozen = world:tag("Frozen")
    Unit = world:prefab("Unit", {
      values = { [Health] = { points = 50, title = "unit" }, [Frozen] = true },
    })
    Tank = world:prefab("Tank", {
      base = Unit,
      values = { [Health] = { armor = 9 }, [Position] = { y = 2 }, [Frozen] = false },
      children = { Unit, Unit },
    })
  end)

  it("merges field by field over its base, and under the values of a spawn", function()
    local tank = world:spawn(Tank, { [Health] = { title = "mine" } })
    assert.same({ points = 50, armor = 9, title = "mine" }, world:copy(tank, Health))
    assert.same({ false, 3 }, { world:has(tank, Frozen), world:count() })
    local child = world:children(tank)[2]
    assert.same({ points = 50, armor = 7, title = "unit" }, world:copy(child, Health))
    world:mut(child, Health).title = "changed"
    assert.equal("unit", world:get(world:spawn(Unit), Health).title)
    assert.is_false(world:has(world:spawn(Tank, { [Position] = false }), Position))
  end)

  it("spawns in bulk, with values or an init or both", function()
    local function init(index, _, row)
      row[Health].points = row[Position].x + index
    end
    world:spawn_many(2, Tank)
    world:spawn_many(2, Tank, init)
    world:spawn_many(2, Tank, { [Position] = { x = 10 } }, init)
    local points = {}
    world:query({ Health, Position }):each(function(health, position)
      assert(health.title == "unit" and position.y == 2)
      points[#points + 1] = health.points
    end)
    assert.same({ 18, { 50, 50, 0, 1, 10, 11 } }, { world:count(), points })
  end)

  it("is spawned by a parallel body", function()
    local parent = world:spawn({ [Frozen] = true })
    schedule:query_system("build", {
      query = { weft.Entity, Frozen },
      parallel = true,
      each = function(ctx, entity)
        ctx:set_parent(ctx:spawn(Tank, { [Health] = { title = "of " .. entity } }), entity)
      end,
    })
    support.run(schedule)
    local tank = world:children(parent)[1]
    assert.same({ points = 50, armor = 9, title = "of " .. parent }, world:copy(tank, Health))
    assert.equal(2, #world:children(tank))
  end)

  it("gives each spawn and clone lists of its own, which a save keeps", function()
    world:struct("Item", "string name; int uses[];")
    local Bag = world:component("Bag", "Item items[]; int spawns;")
    local torch = { name = "torch", uses = { 1, 2 } }
    local Scout = world:prefab("Scout", { values = { [Bag] = { items = { torch } } } })
    local Leader = world:prefab("Leader", { base = Scout, values = { [Bag] = { spawns = 1 } } })
    local leader = world:spawn(Leader)
    world:spawn_many(300, Scout)
    world:clone(leader)
    schedule:query_system("use", {
      query = { weft.Entity, weft.mut(Bag) },
      parallel = true,
      each = function(ctx, entity, bag)
        bag.items[0].uses:push(entity % 100)
        if bag.spawns > 0 then
          ctx:spawn(Scout)
        end
      end,
    })
    support.run(schedule)
    local saved = weft.snapshot(world:snapshot():bytes())
    support.run(schedule)
    world:restore(saved)
    local counts = { [2] = 0, [3] = 0 }
    world:query({ weft.Entity, Bag }):each(function(entity, bag)
      local uses = world:copy(entity, Bag).items[1].uses
      assert.same({ 1, 2, uses[3] and entity % 100 }, uses)
      counts[#uses] = counts[#uses] + #bag.items
    end)
    assert.same({ [2] = 2, [3] = 302 }, counts)
    assert.same({ torch }, world:copy(world:spawn(Leader), Bag).items)
  end)

  it("keeps its objects alive, and shares them", function()
    local Sprite = world:object("Sprite")
    local Drawn = world:prefab("Drawn", { values = { [Sprite] = { "art" } } })
    world:destroy(world:spawn(Drawn))
    collectgarbage()
    local entity = world:spawn(Drawn)
    assert.same({ "art" }, world:get(entity, Sprite))
    assert.equal(world:get(entity, Sprite), world:get(world:clone(entity), Sprite))
  end)

  it("changes only later spawns on a reload, and follows a change of layout", function()
    local text = [[return function(world)
      local Stats = world:component("Stats", %q)
      world:prefab("Orc", { values = { [Stats] = %s } })
    end]]
    local _, replace = support.load(world, text:format("int hp; string cry;", "{ hp = 1 }"))
    local Orc, Stats = world:find("Orc"), world:find("Stats")
    local Chief = world:prefab("Chief", { base = Orc, values = { [Stats] = { cry = "ha" } } })
    local old = world:spawn(Chief)
    replace(text:format("string cry; double mana, hp;", "{ hp = 2, mana = 3 }"))
    assert(world:reload())
    assert.same({ cry = "ha", mana = 0, hp = 1 }, world:copy(old, Stats))
    assert.same({ cry = "ha", mana = 3, hp = 2 }, world:copy(world:spawn(Chief), Stats))
  end)

  it("refuses bad input with its cause, and changes nothing", function()
    for cause, call in pairs({
      ["cycle"] = function()
        world:prefab("Unit", { children = { Tank } })
      end,
      ["go under values"] = function()
        world:prefab("Other", { [Health] = {} })
      end,
      ["the base of"] = function()
        world:prefab("Other", { base = Health })
      end,
      ["pionts"] = function()
        world:spawn(Tank, { [Health] = { pionts = 1 } })
      end,
    }) do
      raises(call, cause)
    end
    world:spawn(Unit)
    assert.same({ 1 }, { world:count(), world:find("Other") })
  end)
end)

describe("a clone", function()
  it("has its own references inside the tree, and the same ones outside", function()
    local world = weft.world()
    local Crew = world:component("Crew", "string name; weft_ref chief; weft_ref all[];")
    local Likes = world:relation("Likes", { many = true })
    local outside, root, child = world:spawn(), world:spawn(), world:spawn()
    world:set_parent(child, root)
    world:set(root, Crew, { name = "crew", chief = child, all = { outside, child } })
    world:link(child, Likes, root)
    world:link(child, Likes, outside)
    for _ = 1, 100 do
      local copy = world:clone(root)
      local own = world:children(copy)[1]
      assert.same({ name = "crew", chief = own, all = { outside, own } }, world:copy(copy, Crew))
      assert.same({ copy, outside }, world:targets(own, Likes))
    end
    assert.same({ outside, child }, world:copy(root, Crew).all)
  end)
end)
