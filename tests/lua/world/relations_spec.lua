local support = require("tests.lua.support")
local weft = require("weft")

local expect, raises = support.expect, support.raises

describe("a relation", function()
  local world, schedule, Position, Owns, Follows, a, b, c
  before_each(function()
    world, schedule, Position = support.scene({ threads = 2 })
    Owns = world:relation("Owns", { fields = "int n, m[2];", defaults = { n = 7 }, many = true })
    Follows = world:relation("Follows")
    a, b, c = world:spawn(), world:spawn(), world:spawn()
  end)

  it("keeps its links in order, and one that is not many replaces its link", function()
    for _, relation in ipairs({ Owns, Follows }) do
      world:link(a, relation, c)
      world:link(b, relation, c)
      world:link(a, relation, b)
    end
    assert.same({ { c, b }, { a, b } }, { world:targets(a, Owns), world:sources(c, Owns) })
    assert.same({ { b }, { b } }, { world:targets(a, Follows), world:sources(c, Follows) })
    assert.same({ c, 0 }, { world:target(a, Owns), world:target(c, Owns) })
    assert.same({ true, false }, { world:has(a, Follows, b), world:has(a, Follows, c) })
    world:unlink(a, Owns, c)
    assert.same({ b }, world:targets(a, Owns))
    world:unlink(a, Owns)
    assert.is_false(world:has(a, Owns))
  end)

  it("has fields on each link, which merge, and whose views follow the link", function()
    world:link(a, Owns, b, { m = { 1, 2 } })
    world:link(a, Owns, c)
    local view, inner = world:mut(a, Owns, c), world:mut(a, Owns, c).m
    world:link(a, Owns, b, { n = 1 })
    assert.same({ n = 1, m = { 1, 2 } }, world:copy(a, Owns))
    world:unlink(a, Owns, b)
    view.n, inner[1] = view.n + 1, 5
    assert.same({ n = 8, m = { 0, 5 } }, world:copy(a, Owns, c))
    assert.is_nil(world:get(a, Owns, b))
    assert.same({ 2, 0 }, { #Owns.fields, #Follows.fields })
    world:destroy(c)
    raises(function()
      view.n = 1
    end, "no link")
  end)

  it("is a term, is observed, and is removed or destroyed in bulk", function()
    local Needs, heard = world:relation("Needs", { on_destroy = "destroy" }), {}
    for _, kind in ipairs({ "add", "remove" }) do
      schedule:observe(kind, Follows, function()
        heard[#heard + 1] = kind
      end)
    end
    schedule:build()
    world:link(a, Follows, c)
    world:link(b, Needs, a)
    world:set_name(a, "a")
    assert.equal(1, world:query({ Follows }):count())
    assert.equal(2, world:query({ weft.without(Follows) }):count())
    world:query({ Follows }):remove(Follows)
    assert.same({ {}, { "add", "remove" } }, { world:sources(c, Follows), heard })
    world:link(a, Owns, c)
    world:query({ Owns }):destroy()
    assert.same({ 1, {} }, { world:count(), world:sources(c, Owns) })
    assert.is_nil(world:lookup("a"))
  end)

  it("can be changed in a walk, which gives those that are still linked", function()
    local all, seen = {}, {}
    for index = 1, 200 do
      all[index] = world:spawn()
      world:link(all[index], Follows, a)
    end
    assert.same(all, world:sources(a, Follows))
    for source in world:each_source(a, Follows) do
      seen[#seen + 1] = source
      world:destroy(source)
      world:unlink(all[2 * #seen], Follows)
      world:link(world:spawn(), Follows, a)
    end
    assert.same({ 100, all[199] }, { #seen, seen[100] })
  end)

  it("is walked without garbage, by the world and by a body", function()
    for _ = 1, 100 do
      world:link(a, Owns, world:spawn())
    end
    -- Bytes for each walk. Leaving the outermost loop may cost a few hundred.
    local walks = support.compiles and 4000 or 1
    local function grows(from)
      local least = math.huge
      for _ = 1, 20 do
        local before, sum = collectgarbage("count"), 0
        for _ = 1, walks do
          for target in from:each_target(a, Owns) do
            sum = sum + target
          end
        end
        least = math.min(least, math.abs(collectgarbage("count") - before) * 1024)
        if least < walks then
          break
        end
      end
      return support.compiles and math.floor(least / walks) or 0
    end
    assert.equal(0, grows(world))
    schedule:system("walk", {
      reads = { Owns },
      run = function(ctx)
        assert.equal(0, grows(ctx))
      end,
    })
    support.run(schedule)
  end)

  it("is read and changed by a parallel body, whose spawns can be linked", function()
    local Total = world:component("Total", "int n;")
    world:set(a, Total)
    world:link(a, Owns, b, { n = 2 })
    world:link(a, Owns, c)
    world:link(c, Follows, a)
    schedule:query_system("sum", {
      query = { weft.Entity, weft.mut(Total), Owns },
      parallel = true,
      each = function(ctx, entity, total)
        for target in ctx:each_target(entity, Owns) do
          total.n = total.n + ctx:get(entity, Owns, target).n
        end
        for source in ctx:each_source(entity, Follows) do
          expect(ctx:target(source, Follows) == entity and ctx:has(source, Follows, entity))
          ctx:unlink(source, Follows)
        end
        ctx:unlink(entity, Owns, ctx:targets(entity, Owns)[1])
        ctx:link(entity, Owns, ctx:spawn({ [Position] = { x = 3 } }), { n = 4 })
      end,
    })
    support.run(schedule)
    local targets = world:targets(a, Owns)
    assert.same({ 9, c, false }, { world:get(a, Total).n, targets[1], world:has(c, Follows) })
    assert.same({ 4, 3 }, { world:get(a, Owns, targets[2]).n, world:get(targets[2], Position).x })
  end)

  it("lets only a body that declares it use the fields", function()
    world:link(a, Owns, b)
    schedule:system("write", {
      writes = { Owns },
      run = function(ctx)
        ctx:mut(a, Owns, b).n = 1
      end,
    })
    schedule:system("peek", {
      reads = { Position },
      after = { "write" },
      run = function(ctx)
        return ctx:get(a, Owns, b)
      end,
    })
    support.faults(schedule, "Owns", "reads")
    assert.equal(1, world:get(a, Owns, b).n)
  end)

  it("refuses bad input with its cause, and changes nothing", function()
    world:destroy(c)
    local hash = world:hash()
    for cause, call in pairs({
      ["that target"] = function()
        world:link(a, Owns, c)
      end,
      ["a relation is needed"] = function()
        world:link(a, Position, b)
      end,
      ["use link"] = function()
        world:set(a, Owns, {})
      end,
      ["no fields"] = function()
        world:link(a, Follows, b, { n = 1 })
      end,
      ["on_destroy"] = function()
        world:relation("Other", { on_destroy = "delete" })
      end,
      ["link or mut"] = function()
        weft.mut(Owns)
      end,
    }) do
      raises(call, cause)
    end
    assert.equal(hash, world:hash())
  end)

  it("comes back from a snapshot, and shows in a diff", function()
    world:link(a, Owns, b)
    world:set_name(b, "one")
    local before, hash = world:snapshot(), world:hash()
    world:mut(a, Owns).n = 9
    world:set_name(b, "two")
    local found = {}
    for _, difference in ipairs(weft.diff(before, world:snapshot())) do
      found[difference.kind] = { difference.entity, difference.before, difference.after }
    end
    assert.same({ value = { a, 7, 9 }, name = { b, "one", "two" } }, found)
    world:restore(before)
    assert.same({ hash, b }, { world:hash(), world:lookup("one") })
  end)

  it("migrates the fields of its links on a reload", function()
    local text = "return function(world) world:relation('Owes', { fields = %q, defaults = %s }) end"
    local _, replace = support.load(world, text:format("int n;", "{}"))
    local Owes = world:find("Owes")
    world:link(a, Owes, b, { n = 3 })
    replace(text:format("float rate; double n;", "{ rate = 2 }"))
    assert(world:reload())
    assert.same({ rate = 2, n = 3 }, world:copy(a, Owes, b))
  end)
end)
