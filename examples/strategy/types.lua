-- The game's components, relations and events.

local Vector = require("vector")

---@class strategy.Side
---@field name string
---@field Tag weft.Type
---@field enemy strategy.Side
---@field facing 1|-1 along x

---@param world weft.World
---@return strategy.Types
return function(world)
  local Vec2 = world:struct("Vec2", "float x, y;")
  world:struct("Item", "enum { bandage, repair_kit } kind; int count;")

  ---@class strategy.Types
  local T = {
    Position = world:component("Position", "float x, y;"),
    Unit = world:component(
      "Unit",
      [[
        enum { soldier, archer, tank, turret, hero } kind;
        enum { march, charge, fight } state;
        float speed, sight;
        Vec2 velocity, place;
      ]]
    ),
    Health = world:component("Health", "float points, most;"),
    Weapon = world:component("Weapon", "float range, damage, reload, ready_in;"),
    Inventory = world:component("Inventory", "Item items[];"),
    Aura = world:component("Aura", "float radius, healing;"),
    -- Where a turret sits on its tank.
    Mount = world:component("Mount", "float x, y;"),

    -- A squad is an entity too. Its members keep their places around its rallying point.
    Squad = world:component("Squad", "string banner; float pace; Vec2 path[];"),
    Rally = world:component("Rally", "float x, y;"),
    Fort = world:component("Fort", "float alarm_radius;"),

    MemberOf = world:relation("MemberOf"),
    Targets = world:relation("Targets"),
    Garrisons = world:relation("Garrisons"),

    -- Negative damage heals.
    Hit = world:event("Hit", "weft_ref victim; float damage;"),
  }
  for _, vector in ipairs({ Vec2, T.Position, T.Mount, T.Rally }) do
    world:methods(vector, Vector)
  end

  local red = { name = "red", Tag = world:tag("Red"), facing = 1 }
  local blue = { name = "blue", Tag = world:tag("Blue"), facing = -1, enemy = red }
  red.enemy = blue
  ---@type strategy.Side[]
  T.sides = { red, blue }
  return T
end
