-- Enemies: where they come from, and how they chase the player without piling up.

local tuning = require("arena.tuning")
local weft = require("weft")

local max, sqrt = math.max, math.sqrt
local BREEDS, FALLOFF = tuning.breeds, 1 / (tuning.spacing * tuning.spacing)

---@param roll number from 0 to 1
---@return integer
local function breed_of(roll)
  for index, breed in ipairs(BREEDS) do
    roll = roll - breed.share
    if roll < 0 then
      return index
    end
  end
  return #BREEDS
end

---@param world weft.World
---@param schedule weft.Schedule
---@param types arena.Types
---@param size integer
return function(world, schedule, types, size)
  local Position, Velocity, Health = types.Position, types.Velocity, types.Health
  local Enemy, Focus = types.Enemy, types.Focus
  local enemies = world:query({ weft.with(Enemy) })

  --- A new enemy's values, at an even chance for each spot of a ring around the player.
  ---@param ctx weft.Context
  ---@param near number
  ---@param far number
  ---@return weft.Values
  local function recruit(ctx, near, far)
    local focus, breed = ctx:read(Focus), breed_of(ctx:random())
    local angle = ctx:random() * 2 * math.pi
    local distance = sqrt(near * near + ctx:random() * (far * far - near * near))
    return {
      [Position] = {
        x = focus.x + math.cos(angle) * distance,
        y = focus.y + math.sin(angle) * distance,
      },
      [Velocity] = true,
      [Health] = { points = BREEDS[breed].health },
      [Enemy] = { breed = breed },
    }
  end

  schedule:startup("first wave", function(ctx)
    for _ = 1, size do
      world:spawn(recruit(ctx, tuning.clearing, tuning.horizon))
    end
  end)

  schedule:observe("remove", Enemy, function(ctx)
    ctx:spawn(recruit(ctx, 0.9 * tuning.horizon, tuning.horizon))
  end)

  -- It writes Velocity and reads only Position of its neighbours, so it needs no checkerboard.
  schedule:query_system("chase", {
    query = { Position, weft.mut(Velocity), Enemy },
    reads = { Focus },
    parallel = true,
    each = function(ctx, position, velocity, enemy)
      local x, y = position.x, position.y
      local away_x, away_y, crowding = 0, 0, 0
      for dx, dy in ctx:within(enemies, x, y, tuning.spacing) do
        local overlap = 1 - (dx * dx + dy * dy) * FALLOFF
        away_x, away_y = away_x - dx * overlap, away_y - dy * overlap
        crowding = crowding + overlap
      end
      -- An enemy in a crush stops pressing, or the weight of the horde would squeeze its front
      -- into a few cells. It overlaps itself by 1.
      local eagerness = max(0, 1 - (crowding - 1) / tuning.crush)
      local focus = ctx:read(Focus)
      local dx, dy = focus.x - x, focus.y - y
      local pull = BREEDS[enemy.breed].speed * eagerness / sqrt(dx * dx + dy * dy + 1)
      velocity.x = dx * pull + away_x * tuning.shove
      velocity.y = dy * pull + away_y * tuning.shove
    end,
  })
end
