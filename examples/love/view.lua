-- Gives entities their sprites, and draws them.

local sprites = require("sprites")
local tuning = require("arena.tuning")

local graphics = love.graphics
local FLOOR, LINES = { 0.08, 0.08, 0.12 }, { 0.13, 0.13, 0.19 }

---@param share number
---@param top number
---@param color number[]
local function bar(share, top, color)
  graphics.setColor(LINES)
  graphics.rectangle("fill", 24, top, 260, 10, 3)
  graphics.setColor(color)
  graphics.rectangle("fill", 24, top, 260 * math.max(0, math.min(share, 1)), 10, 3)
end

---@param world weft.World
---@param update weft.Schedule
---@param draw weft.Schedule
---@param types arena.Types
return function(world, update, draw, types)
  local Position, Focus = types.Position, types.Focus

  -- Entities outlive a reload, so the sprites that they hold must too.
  ---@type Sprites
  local kept = world:state("sprites", { by_name = {}, names = {} })
  world:exclude("sprites")

  -- A snapshot keeps the sprite itself, but a file can hold only its name.
  local Sprite = world:object("Sprite", {
    save = function(sprite)
      return kept.names[sprite]
    end,
    load = function(name)
      return sprites.find(kept, name)
    end,
  })
  local drawable = world:query({ Position, Sprite })
  local enemies = world:query({ types.Enemy })

  -- Painting waits for the first frame, since a reload that fails must leave `kept` as it was.
  local is_painted = false
  local function paint_once()
    if not is_painted then
      sprites.paint(kept)
      is_painted = true
    end
  end

  --- The rules know nothing of sprites: each entity gets one as it arrives.
  ---@param component weft.Type
  ---@param choose string|fun(row: weft.Row): string
  local function dress(component, choose)
    update:observe("add", component, function(ctx, entity)
      local name = type(choose) == "string" and choose or choose(ctx:get(entity, component))
      world:set(entity, Sprite, sprites.find(kept, name))
    end)
  end
  dress(types.Player, "player")
  dress(types.Weapon, "weapon")
  dress(types.Bullet, "bullet")
  dress(types.Enemy, function(enemy)
    return sprites.BREEDS[enemy.breed]
  end)
  dress(types.Pickup, function(pickup)
    return pickup.health > 0 and "heart" or "gem"
  end)

  -- These declare no access, so each is exclusive and they run in this order.
  draw:system("paint", { run = paint_once })

  draw:system("floor", {
    run = function(ctx)
      local focus, cell = ctx:read(Focus), tuning.cell_size
      local width, height = graphics.getDimensions()
      graphics.clear(FLOOR)
      graphics.setColor(LINES)
      for x = (width / 2 - focus.x) % cell, width, cell do
        graphics.rectangle("fill", x, 0, 1, height)
      end
      for y = (height / 2 - focus.y) % cell, height, cell do
        graphics.rectangle("fill", 0, y, width, 1)
      end
    end,
  })

  local function add_to_batch(position, sprite)
    kept.batch:add(sprite, position.x - sprites.CENTRE, position.y - sprites.CENTRE)
  end

  draw:system("sprites", {
    run = function(ctx)
      local focus, width, height = ctx:read(Focus), graphics.getDimensions()
      local x, y = focus.x, focus.y
      local across, down = width / 2 + sprites.CENTRE, height / 2 + sprites.CENTRE
      kept.batch:clear()
      -- The grid keeps this to the cells on the screen.
      drawable:each_in(x - across, y - down, x + across, y + down, add_to_batch)
      graphics.setColor(1, 1, 1)
      graphics.draw(kept.batch, width / 2 - x, height / 2 - y)
    end,
  })

  local large, small = graphics.newFont(22), graphics.newFont(13)

  draw:query_system("status", {
    query = { types.Player, types.Health },
    exclusive = true,
    each = function(ctx, player, health)
      local score = ctx:read(types.Score)
      graphics.setColor(0.03, 0.03, 0.06, 0.88)
      graphics.rectangle("fill", 12, 12, 284, 116, 8)
      bar(health.points / tuning.player_health, 54, { 1, 0.3, 0.4 })
      bar(player.gems / (score.level * tuning.gems_per_level), 69, { 0.3, 0.9, 1 })
      graphics.setColor(1, 1, 1)
      graphics.print(("Score %d"):format(score.points), large, 24, 20)
      graphics.printf(("Level %d"):format(score.level), large, 24, 20, 260, "right")
      graphics.setColor(0.7, 0.72, 0.8)
      local text = "%d enemies, %d kills, %d defeats\nWASD move, R rewinds, F6 saves, F9 loads"
      graphics.print(text:format(enemies:count(), score.kills, score.defeats), small, 24, 88)
    end,
  })
end
