local support = require("tests.lua.support")
local weft = require("weft")

local expect = support.expect

describe("a body's", function()
  local world, schedule, Position, Velocity, entity
  before_each(function()
    world, schedule, Position, Velocity = support.scene({ threads = 2 })
    entity = world:spawn({ [Position] = { x = 1, y = 2 } })
  end)

  local function add_worker(name, each, writes)
    schedule:query_system(name, {
      query = { weft.Entity, Position },
      writes = writes,
      parallel = true,
      each = each,
    })
  end

  describe("commands", function()
    it("wait for the playback, and merge into the value that is there by then", function()
      add_worker("set", function(ctx, own, position)
        ctx:set(own, Position, { x = 5 })
        ctx:set(own, Position, { y = 6 })
        expect(position.x == 1)
      end)
      support.run(schedule)
      assert.same({ 5, 6 }, { world:get(entity, Position).x, world:get(entity, Position).y })
    end)

    it("are skipped and counted on a dead entity", function()
      add_worker("destroy", function(ctx, own)
        ctx:destroy(own)
        ctx:destroy(own)
      end)
      add_worker("set", function(ctx, own)
        ctx:set(own, Velocity)
      end)
      support.run(schedule)
      local systems = schedule:stats().systems
      assert.same({ 1, 1 }, { systems.destroy.skipped_commands, systems.set.skipped_commands })
      assert.equal(0, world:count())
    end)

    for _, adds_first in ipairs({ true, false }) do
      it("add one component and remove another in either order", function()
        add_worker("trade", function(ctx, own)
          for step = 1, 2 do
            if (step == 1) == adds_first then
              ctx:set(own, Velocity, { x = 3 })
            else
              ctx:remove(own, Position)
            end
          end
        end)
        support.run(schedule)
        assert.same({ 3, false }, { world:get(entity, Velocity).x, world:has(entity, Position) })
      end)
    end

    it("take captured tables and rows as values", function()
      local Trail = world:component("Trail", "Position points[2];")
      local template = { [Velocity] = { x = 7 }, [Trail] = { points = { { x = 8 } } } }
      add_worker("spawn", function(ctx, own, position)
        local child = ctx:spawn(template)
        ctx:set(child, Position, position)
        ctx:set_parent(child, own)
      end)
      support.run(schedule)
      local child = world:children(entity)[1]
      assert.equal(7, world:get(child, Velocity).x)
      assert.equal(8, world:get(child, Trail).points[0].x)
      assert.equal(2, world:get(child, Position).y)
    end)

    it("resolve a provisional id in fields, events and follow-ups", function()
      local Link = world:component("Link", "weft_ref to;")
      local Born, deferred = world:event("Born", "weft_ref who;"), nil
      schedule:follow_up("greet", "weft_ref who; int n;", function(_, value)
        deferred = { value.who, value.n, world:alive(value.who) }
      end)
      add_worker("spawn", function(ctx, own)
        local child = ctx:spawn()
        expect(not ctx:alive(child))
        ctx:set(own, Link, { to = child })
        ctx:emit(Born, { who = child })
        ctx:defer("greet", { who = child })
      end, { Born })
      support.run(schedule)
      local child = world:get(entity, Link).to
      assert.same({ child, 0, true }, deferred)
      local step, window = world:reader(Born):read()
      assert.equal(child, step(window).who)
    end)
  end)

  describe("follow-up", function()
    it("needs no fields", function()
      local calls = 0
      schedule:follow_up("ping", nil, function(_, value)
        calls = calls + (value == nil and 1 or 100)
      end)
      add_worker("defer", function(ctx)
        ctx:defer("ping")
      end)
      support.run(schedule, 2)
      assert.equal(2, calls)
    end)

    it("is checked by name and by field", function()
      schedule:follow_up("ping", nil, print)
      schedule:follow_up("score", "int points;", print)
      local calls = { { "pong", {} }, { "pong" }, { "ping", {} }, { "score", { point = 1 } } }
      add_worker("defer", function(ctx)
        ctx:defer(unpack(calls[ctx.tick + 1]))
      end)
      for _, text in ipairs({ '"ping"?', '"ping"?', "without fields", '"points"?' }) do
        support.faults(schedule, "commands_spec.lua:", text)
        schedule:reset()
      end
    end)
  end)

  describe("events", function()
    it("reach each reader once, before or after the writer, and in nested loops", function()
      local Hit, seen = world:event("Hit", "int n;"), {}
      local function add_reader(name)
        seen[name] = {}
        schedule:system(name, {
          reads = { Hit },
          run = function(ctx)
            for first in ctx:events(Hit) do
              for second in ctx:events(Hit) do
                table.insert(seen[name], first.n .. second.n)
              end
            end
          end,
        })
      end
      add_reader("before")
      add_worker("emit", function(ctx)
        ctx:emit(Hit, { n = 2 * ctx.tick })
        ctx:emit(Hit, { n = 2 * ctx.tick + 1 })
      end, { Hit })
      add_reader("after")
      support.run(schedule, 2)
      assert.equal("00 01 10 11", table.concat(seen.before, " "))
      assert.equal("00 01 10 11 22 23 32 33", table.concat(seen.after, " "))
    end)

    it("are bounded while a reader is disabled, and the loss is counted", function()
      local Hit, count = world:event("Hit", "int n;", { capacity = 4 }), 0
      add_worker("emit", function(ctx)
        ctx:emit(Hit)
      end, { Hit })
      schedule:system("read", {
        reads = { Hit },
        run = function(ctx)
          for _ in ctx:events(Hit) do
            count = count + 1
          end
        end,
      })
      support.run(schedule)
      schedule:enable("read", false)
      support.run(schedule, 9)
      schedule:enable("read", true)
      support.run(schedule)
      assert.same({ 5, 6 }, { count, schedule:stats().systems.read.lost_events })
    end)
  end)

  describe("observers", function()
    it("balance for an entity that is spawned and destroyed before one playback", function()
      local calls = {}
      for _, kind in ipairs({ "add", "remove" }) do
        schedule:observe(kind, Velocity, function()
          calls[#calls + 1] = kind
        end)
      end
      add_worker("blink", function(ctx)
        ctx:destroy(ctx:spawn({ [Velocity] = {} }))
      end)
      support.run(schedule)
      assert.same({ { "add", "remove" }, 1 }, { calls, world:count() })
    end)

    it("see a dying entity whole", function()
      local parent, seen = world:spawn(), nil
      world:set_parent(entity, parent)
      world:set(entity, Velocity, { x = 3 })
      schedule:observe("remove", Position, function(ctx, dying)
        seen = { ctx:get(dying, Position).y, world:get(dying, Velocity).x, ctx:parent(dying) }
      end)
      world:destroy(parent)
      assert.same({ 2, 3, parent }, seen)
    end)

    it("hear of the right component when they set another", function()
      local calls = {}
      schedule:observe("add", Velocity, function(_, added)
        world:set(added, Position, { x = 9 })
      end)
      for _, C in ipairs({ Position, Velocity }) do
        schedule:observe("set", C, function()
          calls[#calls + 1] = C.name
        end)
      end
      world:set(entity, Velocity)
      assert.same({ "Velocity", "Position" }, calls)
    end)

    it("can be added after the calls that they watch were compiled", function()
      local calls = 0
      for round = 1, 2000 do
        if round == 1001 then
          schedule:observe("add", Velocity, function()
            calls = calls + 1
          end)
        end
        world:set(entity, Velocity)
        world:remove(entity, Velocity)
        world:destroy(world:spawn({ [Velocity] = {} }))
      end
      assert.equal(2000, calls)
    end)

    it("raise from the owner's call, whose change stands", function()
      schedule:observe("add", Velocity, function()
        error("no speed")
      end)
      support.raises(function()
        world:set(entity, Velocity)
      end, "no speed")
      assert.is_true(world:has(entity, Velocity))
    end)

    it("end with their schedule", function()
      schedule:observe("add", Velocity, error)
      schedule:close()
      world:set(entity, Velocity)
      assert.is_true(world:has(entity, Velocity))
    end)
  end)
end)
