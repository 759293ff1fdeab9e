-- The numbers of the game, in pixels and seconds. Worker bodies capture them too.

---@class arena.Breed
---@field share number of the horde
---@field speed number
---@field health number
---@field bite number damage per second
---@field points integer

return {
  -- The arena reaches this far from the origin, each way.
  extent = 2400,
  cell_size = 64,

  enemies = 20000,
  enemy_radius = 9,
  -- Enemies that are closer than this push each other apart.
  spacing = 24,
  shove = 14,
  -- The sum of overlaps with its neighbours at which an enemy stops pressing on.
  crush = 2.5,
  -- They appear between these distances from the player. The first wave fills the inside too.
  clearing = 300,
  horizon = 1700,
  ---@type arena.Breed[]
  breeds = {
    { share = 0.75, speed = 75, health = 1, bite = 4, points = 1 },
    { share = 0.2, speed = 125, health = 1, bite = 3, points = 2 },
    { share = 0.05, speed = 55, health = 5, bite = 12, points = 10 },
  },

  player_speed = 130,
  player_radius = 12,
  player_health = 100,

  first_weapons = 3,
  most_weapons = 8,
  orbit_radius = 34,
  orbit_speed = 2.2,
  reload_seconds = 0.07,
  volley = 5,
  spread = 0.9,
  bullet_speed = 480,
  bullet_seconds = 1,

  gem_chance = 0.25,
  heart_chance = 0.004,
  heart_health = 10,
  pickup_seconds = 8,
  magnet_radius = 190,
  magnet_speed = 340,
  gems_per_level = 60,
}
