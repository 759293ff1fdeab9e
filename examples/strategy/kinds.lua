-- The kinds of unit, as data. A kind has the values of its `base`, with its own laid over them. A
-- base, and what a kind carries as `children`, come before it. Speeds are per second.

return {
  {
    name = "soldier",
    Position = {},
    Unit = { kind = "soldier", speed = 14, sight = 16 },
    Health = { points = 60, most = 60 },
    Weapon = { range = 3, damage = 9, reload = 0.6 },
    Inventory = { items = { { kind = "bandage", count = 2 } } },
  },
  {
    name = "archer",
    base = "soldier",
    Unit = { kind = "archer", sight = 40 },
    Health = { points = 35, most = 35 },
    Weapon = { range = 30, damage = 6, reload = 1.2 },
  },
  {
    name = "hero",
    base = "soldier",
    Unit = { kind = "hero", sight = 24 },
    Health = { points = 5000, most = 5000 },
    Weapon = { damage = 60, reload = 0.2 },
    Aura = { radius = 20, healing = 4 },
  },
  {
    name = "turret",
    Position = {},
    Mount = { y = 0.6 },
    Unit = { kind = "turret", sight = 64 },
    Weapon = { range = 56, damage = 40, reload = 2.5 },
  },
  {
    name = "tank",
    base = "soldier",
    children = { "turret" },
    Unit = { kind = "tank", speed = 12 },
    Health = { points = 300, most = 300 },
    Inventory = { items = { { kind = "repair_kit", count = 1 }, { kind = "bandage", count = 1 } } },
  },
}
