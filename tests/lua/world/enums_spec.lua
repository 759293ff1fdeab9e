local support = require("tests.lua.support")
local weft = require("weft")

local raises, scene = support.raises, support.scene

describe("an enum", function()
  local world, schedule, Unit
  before_each(function()
    world, schedule = scene({ threads = 3 })
    Unit = world:component("Unit", "int hp; enum { idle, attack, flee } state, plan[2];", {
      plan = { "flee" },
    })
  end)

  it("reads and takes its names, and starts at the first", function()
    local e = world:spawn({ [Unit] = true })
    local unit = world:mut(e, Unit)
    assert.same({ "idle", "flee", "idle" }, { unit.state, unit.plan[0], unit.plan[1] })
    unit.state, unit.plan[1] = "attack", "attack"
    world:set(e, Unit, { hp = 3 })
    assert.equal('Unit { hp = 3, state = "attack", plan = { "flee", "attack" } }', tostring(unit))
  end)

  for _, checks in ipairs({ true, false }) do
    it("works in parallel bodies and commands, with checks " .. tostring(checks), function()
      world, schedule = scene({ threads = 3, checks = checks })
      Unit = world:component("Unit", "int hp; enum { idle, attack, flee } state;")
      local Own = Unit
      world:spawn_many(3000, { [Unit] = true }, function(index, _, row)
        row[Unit].hp = index
      end)
      schedule:query_system("decide", {
        query = { weft.mut(Unit) },
        parallel = true,
        each = function(_, unit)
          unit.state = unit.state == "idle" and unit.hp % 2 == 0 and "attack" or "idle"
        end,
      })
      schedule:query_system("flee", {
        query = { weft.mut(Unit), weft.Entity },
        parallel = true,
        batch = function(ctx, n, units, ids)
          for i = 0, n - 1 do
            if units[i].hp % 4 == 0 then
              units[i] = { state = "idle" }
              ctx:set(ids[i], Own, { state = "flee" })
            end
          end
        end,
      })
      schedule:run(1)
      local counts = { idle = 0, attack = 0, flee = 0 }
      world:query({ Unit }):each(function(unit)
        counts[unit.state] = counts[unit.state] + 1
      end)
      assert.same({ idle = 1500, attack = 750, flee = 750 }, counts)
    end)
  end

  it("refuses another name with the cause, and changes nothing", function()
    local Squad = world:component("Squad", "Unit leader;")
    local e = world:spawn({ [Unit] = { hp = 1 }, [Squad] = true })
    local before = world:hash()
    local words = { 'Unit.state cannot be "atack"', "idle, attack, flee", 'mean "attack"' }
    raises(function()
      world:set(e, Unit, { hp = 9, state = "atack" })
    end, unpack(words))
    raises(function()
      world:spawn({ [Unit] = { state = "atack" } })
    end, unpack(words))
    raises(function()
      world:mut(e, Unit).state = 1
    end, "Unit.state cannot be 1")
    raises(function()
      world:query({ weft.mut(Unit) }):each(function(unit)
        unit.state = "atack"
      end)
    end, unpack(words))
    raises(function()
      world:query({ weft.mut(Squad) }):each(function(squad)
        squad.leader = { hp = 9, state = "none" }
      end)
    end, 'Squad.leader.state cannot be "none"')
    raises(function()
      world:query({ Unit }):each(function(unit)
        unit.state = "idle"
      end)
    end, "only reads")
    assert.equal(before, world:hash())
  end)

  it("can be a buffer's element, and a field of an event, a context or a follow-up", function()
    local Tiles = world:buffer("Tiles", "enum { grass, water }", 4)
    local Order = world:event("Order", "enum { hold, march } what;")
    local Input = world:context("Input", "enum { none, jump } key;")
    local seen = {}

    schedule:follow_up("told", "enum { no, yes } answer;", function(_, value)
      seen[#seen + 1] = value.answer
    end)
    schedule:chunked_system("flood", {
      chunks = 4,
      writes = { Tiles, Order },
      context = Input,
      execute = function(ctx)
        if ctx.chunk_index == 2 and ctx.context.key == "jump" then
          ctx:write(Tiles)[2] = "water"
          ctx:emit(Order, { what = "march" })
          ctx:defer("told", { answer = "yes" })
        end
      end,
    })
    schedule:bind(Input, { key = "jump" })
    schedule:run(1)
    for event in world:reader(Order):read() do
      seen[#seen + 1] = event.what
    end
    assert.same({ "yes", "march" }, seen)
    assert.same({ "grass", "water" }, { world:read(Tiles)[1], world:read(Tiles)[2] })
  end)
end)
