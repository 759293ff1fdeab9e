-- A small game with one of everything that the inspector shows. The tests edit a copy of it.

local weft = require("weft")

local SPEED = 1
local FAULT_AT = -1

return function(world, schedule, args)
  local Position = world:component("Position", "float x, y;")
  local Unit = world:component(
    "Unit",
    "uint8_t health; enum { idle, attack } state; weft_ref foe; string motto; bool brave;"
      .. "int64_t gold; float path[];"
  )
  local Rock, Marked = world:tag("Rock"), world:tag("Marked")
  local Notes = world:object("Notes")
  local Follows = world:relation("Follows", { fields = "float gap;" })
  local Rules = world:resource("Rules", "double gravity; int32_t sets; float wind[2];")
  local Heights = world:buffer("Heights", "float", 120)
  local Rang = world:event("Rang", "int32_t tick; float tones[2];")
  world:grid({ position = Position, cell_size = 10, columns = 8, rows = 8 })
  schedule:dormancy({ after = 2 })

  schedule:startup("found", function()
    local king = world:spawn({ [Position] = { x = 40, y = 40 }, [Unit] = { health = 100 } })
    local page = world:spawn({
      [Position] = { x = 15, y = 15 },
      [Unit] = { foe = king, motto = 'é "q" <script>window.hit = 1</script>', path = { 1, 2 } },
      [Notes] = { mood = "glad" },
    })
    local odd = world:spawn({ [Unit] = { motto = "stray \255 byte" } })
    world:set_name(king, "king")
    world:set_name(page, "page")
    world:set_name(odd, '<img src=x onerror=alert(1)> "é\255')
    world:set_parent(page, king)
    world:link(page, Follows, king, { gap = 2 })
    local rock = { [Position] = {}, [Rock] = true }
    world:spawn_many(tonumber(args[1]) or 200, rock, function(index, _, row)
      row[Position].x, row[Position].y = index % 80, 70 + index % 7
    end)
    world:set_tier(2, 0, 0, 1, 1)
    world:write(Heights)[60] = 6.5
  end)

  schedule:query_system("march", {
    query = { weft.mut(Position), weft.with(Unit), weft.without(Marked) },
    parallel = true,
    each = function(_, position)
      position.x = (position.x + SPEED) % 80
    end,
  })

  schedule:system("ring", {
    reads = { Position },
    writes = { Rang },
    run = function(ctx)
      assert(ctx.tick ~= FAULT_AT, "the bell cracked")
      ctx:emit(Rang, { tick = ctx.tick, tones = { ctx:random(), 440 } })
    end,
  })

  schedule:observe("set", Unit, function()
    world:write(Rules).sets = world:read(Rules).sets + 1
  end)
end
