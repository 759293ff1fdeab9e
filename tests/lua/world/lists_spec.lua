local support = require("tests.lua.support")
local weft = require("weft")

local raises, scene = support.raises, support.scene

local function items_of(list)
  local items = {}
  for index = 0, #list - 1 do
    items[index + 1] = list[index]
  end
  return items
end

describe("a list", function()
  local world, schedule, Position, Bag, e
  local function open(options)
    world, schedule, Position = scene(options or { threads = 4 })
    world:struct("Item", "string name; int count; enum { new, worn } state; uint8_t marks[];")
    Bag = world:component("Bag", "float path[]; Item items[]; int grid[][], pairs[][2], two[2][];")
    e = world:spawn({ [Bag] = true })
  end
  before_each(open)

  local function with_each_kind_of_row(name, test)
    it(name .. ", through the owner's view", function()
      test(world:mut(e, Bag))
    end)
    for _, debug in ipairs({ false, true }) do
      it(name .. ", through a row" .. (debug and " with debug" or ""), function()
        open({ debug = debug })
        world:query({ weft.mut(Bag) }):each(test)
      end)
    end
  end

  with_each_kind_of_row("grows, shrinks and takes a Lua list", function(bag)
    local path = bag.path
    assert.equal(0, #path)
    assert.is_nil(path:pop())
    for value = 1, 100 do
      path:push(value)
    end
    path[0] = 0.5
    assert.same({ 100, 0.5, 100, 99 }, { #path, path[0], path:pop(), #bag.path })
    path:resize(2)
    path:resize(3)
    assert.same({ 0.5, 2, 0 }, items_of(path))
    bag.path = { 7, 8 }
    assert.equal("Bag.path { 7, 8 }", tostring(path))
    bag.two[1] = path
    path[0] = 9
    assert.same({ 7, 8 }, items_of(bag.two[1]))
  end)

  with_each_kind_of_row("holds structs, arrays and lists", function(bag)
    bag.items = { { name = "rope", marks = { 1 } } }
    local rope = bag.items[0]
    for count = 1, 200 do
      bag.items:push({ name = "coin", count = count })
    end
    rope.count, rope.state = 3, "worn"
    rope.marks:push(300)
    bag.items:push(rope)
    rope.marks[0], rope.name = 5, "knot"
    assert.same({ name = "rope", count = 3, state = "worn", marks = { 1, 44 } }, bag.items:pop())
    assert.same({ "knot", 5 }, { bag.items[0].name, bag.items[0].marks[0] })
    bag.grid, bag.pairs = { {}, { 1, 2 } }, { { 3, 4 } }
    bag.grid[0]:push(6)
    bag.grid = { bag.grid[1], bag.grid[0] }
    bag.pairs[0][1] = 5
    assert.same({ 2, 6, 5 }, { bag.grid[0][1], bag.grid[1][0], bag.pairs[0][1] })
  end)

  with_each_kind_of_row("refuses bad input and changes nothing", function(bag)
    bag.path, bag.items = { 1 }, { { name = "a" }, { name = "b" } }
    local before, last = tostring(bag), bag.items[1]
    raises(function()
      return bag.path[1]
    end, "index 1 is out of bounds: Bag.path has 1 elements")
    raises(function()
      bag.path[-1] = 0
    end, "out of bounds")
    raises(function()
      bag.path:push("x")
    end, "Bag.path must be a number")
    raises(function()
      bag.path.push(2)
    end, "call it with a colon")
    raises(function()
      bag.path:resize(2 ^ 30)
    end, "the length of a list")
    raises(function()
      bag.path = { 1, nil, 3 }
    end, "without gaps")
    raises(function()
      bag.items:push({ name = "c", state = "lost" })
    end, 'Bag.items.state cannot be "lost"')
    raises(function()
      bag.items[0] = { name = "c", marks = { "x" } }
    end, "Bag.items.marks must be a number")
    assert.equal(before, tostring(bag))
    bag.items:pop()
    raises(function()
      return last.name
    end, "this element of Bag.items is gone")
  end)

  it("is described, and copied into tables that set takes back", function()
    assert.same({ name = "value", type = "float", count = 1 }, Bag.fields[1].element)
    assert.same({ "list", "Item" }, { Bag.fields[2].type, Bag.fields[2].element.type })
    assert.same({ "new", "worn" }, Bag.fields[2].element.fields[3].names)
    local item = { name = "rope", count = 1, state = "worn", marks = { 1, 2 } }
    local fields = { path = { 1 }, items = { item }, grid = { {}, { 2 } }, pairs = { { 3, 4 } } }
    fields.two = { {}, { 5 } }
    world:set(e, Bag, fields)
    assert.same(fields, world:copy(world:spawn({ [Bag] = world:copy(e, Bag) }), Bag))
  end)

  it("is read-only in a row that is", function()
    world:set(e, Bag, { items = { { count = 1 } } })
    raises(function()
      world:get(e, Bag).path:push(1)
    end, "only reads")
    raises(function()
      world:query({ Bag }):each(function(bag)
        bag.items[0].count = 2
      end)
    end, "only reads")
  end)

  it("is each entity's own, also where all started from one value", function()
    local Route = world:component("Route", "int steps[];", { steps = { 1, 2 } })
    world:spawn_many(3000, { [Route] = true })
    schedule:query_system("walk", {
      query = { weft.mut(Route), weft.Entity },
      parallel = true,
      each = function(_, route, id)
        route.steps[0] = id
        route.steps:push(id)
      end,
    })
    for _ = 1, 20 do
      assert(schedule:run(1))
    end
    world:query({ Route, weft.Entity }):each(function(route, id)
      assert(#route.steps == 22 and route.steps[0] == id and route.steps[21] == id)
    end)
    assert.same({ 1, 2 }, items_of(world:get(world:spawn({ [Route] = true }), Route).steps))
  end)

  it("gets the real ids of what its body spawned", function()
    local Squad = world:component("Squad", "weft_ref members[];")
    local Formed = world:event("Formed", "weft_ref members[];")
    local Own = Position
    world:spawn_many(3, { [Squad] = true })
    schedule:query_system("recruit", {
      query = { weft.mut(Squad) },
      writes = { Formed },
      parallel = true,
      each = function(ctx, squad)
        for x = 1, 4 do
          squad.members:push(ctx:spawn({ [Own] = { x = x } }))
        end
        ctx:emit(Formed, { members = squad.members })
        ctx:spawn({ [Squad] = squad })
      end,
    })
    assert(schedule:run(1))
    local count = 0
    local function check(members)
      for x, member in ipairs(members) do
        count = count + 1
        assert.equal(x, world:get(member, Position).x)
      end
    end
    world:query({ Squad }):each(function(squad)
      check(items_of(squad.members))
    end)
    for formed in world:reader(Formed):read() do
      check(formed.members)
    end
    assert.equal(36, count)
  end)

  it("stays right while finalizers move its row and replace its memory", function()
    local bag, is_on, Frozen = world:mut(e, Bag), true, world:tag("Frozen")
    local function disturb()
      getmetatable(newproxy(true)).__gc = function()
        if is_on then
          world[world:has(e, Frozen) and "remove" or "set"](world, e, Frozen)
          world:destroy(world:spawn({ [Bag] = bag }))
          disturb()
        end
      end
    end
    disturb()
    local pause = collectgarbage("setpause", 0)
    for count = 1, 1500 do
      bag.items:push({ name = tostring(count) })
      bag.items[count - 1].marks:push(count)
    end
    is_on = false
    collectgarbage("setpause", pause)
    for count = 1, 1500 do
      local item = bag.items[count - 1]
      assert(item.name == tostring(count) and #item.marks == 1 and item.marks[0] == count % 256)
    end
  end)
end)
