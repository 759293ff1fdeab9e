-- All the data of the game.

local tuning = require("arena.tuning")

---@param world weft.World
---@return arena.Types
return function(world)
  ---@class arena.Types
  local types = {
    Position = world:component("Position", "float x, y;"),
    Velocity = world:component("Velocity", "float x, y;"),
    Health = world:component("Health", "float points;"),
    Lifetime = world:component("Lifetime", "float seconds;"),
    Player = world:component("Player", "uint32_t gems; // towards the next level"),
    Enemy = world:component("Enemy", "uint8_t breed;", { breed = 1 }),
    Weapon = world:component("Weapon", "float angle, cooldown;"),
    Bullet = world:component("Bullet", "float damage;", { damage = 1 }),
    Pickup = world:component("Pickup", "uint32_t gems; float health;"),

    Input = world:resource("Input", "float x, y;"),
    -- The player and where it is, for bodies that may not look at another entity's Position.
    Focus = world:resource("Focus", "weft_ref player; float x, y;"),
    Score = world:resource(
      "Score",
      "double points, shots, hits, kills, pickups; uint32_t level, defeats;",
      { level = 1 }
    ),

    Damage = world:event("Damage", "weft_ref target; float amount;"),
    Collected = world:event("Collected", "uint32_t gems; float health;"),
  }

  local cells = math.ceil(2 * tuning.extent / tuning.cell_size)
  world:grid({
    position = types.Position,
    cell_size = tuning.cell_size,
    columns = cells,
    rows = cells,
    origin = { x = -tuning.extent, y = -tuning.extent },
  })
  return types
end
