-- The tick of native/steady.c. The bodies make no tables, so any garbage is the engine's.

local data = require("data")
local movers = require("movers")
local weft = require("weft")

local SIDE, CHUNKS, LOG_CAPACITY = 16, 8, 1024

return function(world, schedule, args)
  local Position, Velocity = movers.declare(world)
  local Health = world:component("Health", "float hp;")
  local Ping = world:event("Ping", "float x;", { capacity = LOG_CAPACITY })
  local Heard = world:resource("Heard", "double total;")
  local cell_size = data.FIELD_SIDE / SIDE
  world:grid({
    position = Position,
    cell_size = cell_size,
    columns = SIDE,
    rows = SIDE,
    wrap = true,
  })
  local ping, spark = { x = 1 }, { [Health] = { hp = 1 } }

  schedule:startup("populate", function()
    movers.spawn(world, tonumber(args[1]), data.generator())
  end)

  schedule:query_system("move", {
    query = { weft.mut(Position), Velocity },
    parallel = true,
    each = movers.new_move(),
  })

  schedule:query_system("ping", {
    query = { Position },
    writes = { Ping },
    parallel = true,
    batch = function(ctx)
      ctx:emit(Ping, ping)
      ctx:spawn(spark)
    end,
  })

  schedule:query_system("expire", {
    query = { weft.Entity, weft.with(Health) },
    each = function(ctx, entity)
      ctx:destroy(entity)
    end,
  })

  schedule:system("listen", {
    reads = { Ping },
    writes = { Heard },
    run = function(ctx)
      local heard = ctx:write(Heard)
      for event in ctx:events(Ping) do
        heard.total = heard.total + event.x
      end
    end,
  })

  schedule:chunked_system("work", {
    chunks = CHUNKS,
    record = "double value;",
    prepare = function(_, plan)
      plan:reset(CHUNKS)
    end,
    execute = function(ctx, record)
      record.value = ctx:random()
    end,
  })
end
