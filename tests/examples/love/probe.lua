-- Takes the place of game.lua in a copy of examples/love. It declares the real game, and adds
-- systems that print what the spec waits for.

local edition = require("edition")
local game = require("real_game")
local weft = require("weft")

io.stdout:setvbuf("line")

--- Prints a fact when it changes.
local function say(said, topic, fact)
  if said[topic] ~= fact then
    said[topic] = fact
    print(topic .. " " .. fact)
  end
end

local function sign(value)
  return value > 0 and 1 or value < 0 and -1 or 0
end

local function listen_to_the_screen(said)
  if said.is_listening then
    return
  end
  local printf, draw = love.graphics.printf, love.graphics.draw
  love.graphics.printf = function(text, ...)
    if text:find("\n") then
      say(said, "screen", (text:gsub("\n+", " | ")))
    end
    return printf(text, ...)
  end
  love.graphics.draw = function(batch, ...)
    say(said, "sprites", batch:getCount() > 0 and "drawn" or "missing")
    return draw(batch, ...)
  end
  said.is_listening = true
end

-- Each chunk waits for all the others, so every thread gets one.
local function ask_the_workers(world, update, said)
  local threads = world:thread_count()
  local Answers = world:buffer("Answers", "int", threads)
  local traceinfo = require("jit.util").traceinfo
  update:chunked_system("ask", {
    chunks = threads,
    writes = { Answers },
    should_run = function()
      return not said.workers
    end,
    execute = function(ctx)
      local sum, deadline = 0, weft.clock() + 60
      for index = 1, 1000 do
        sum = sum + index
      end
      ctx:write(Answers)[ctx.thread_index] = traceinfo(1) and 1 or -1
      for other = 0, threads - 1 do
        repeat
        until ctx:write(Answers)[other] ~= 0 or weft.clock() > deadline
      end
      return sum
    end,
  })
  update:system("count the answers", {
    reads = { Answers },
    run = function(ctx)
      local compiling = 0
      for index = 0, threads - 1 do
        compiling = compiling + (ctx:read(Answers)[index] == 1 and 1 or 0)
      end
      say(said, "workers", ("%d of %d compile"):format(compiling, threads))
    end,
  })
end

return function(world, update, args)
  game(world, update, args)
  local said = world:state("said", {})
  world:exclude("said")
  local Focus = world:find("Focus")
  listen_to_the_screen(said)
  ask_the_workers(world, update, said)

  -- A restore is told at once, since no tick runs while the game rewinds.
  local drawable = world:query({ world:find("Sprite") })
  world:on_restore(function()
    local focus, dressed = world:read(Focus), 0
    drawable:each(function(sprite)
      dressed = dressed + (sprite:typeOf("Quad") and select(3, sprite:getViewport()) > 0 and 1 or 0)
    end)
    local text = "restored player %d %d at tick %d, %d without a sprite"
    print(text:format(sign(focus.x), sign(focus.y), update:tick(), world:count() - dressed))
    said.restored_at = update:tick()
  end)

  update:system("report", {
    phase = "move",
    run = function(ctx)
      local focus = ctx:read(Focus)
      say(said, "player", ("%d %d"):format(sign(focus.x), sign(focus.y)))
      if ctx.tick - 10 == said.restored_at then
        print("ten ticks after the restore")
      end
      if said.edition ~= edition then
        said.edition = edition
        print(("edition %s at tick %d"):format(edition, ctx.tick))
      end
    end,
  })
end
