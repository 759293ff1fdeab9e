-- Makes prefabs of the kinds of unit, and draws the two armies up in squads.

local Vector = require("vector")
local kinds = require("kinds")

local SQUAD_SIZE, SQUAD_WIDTH, SPACING = 50, 10, 1.6
local SQUAD_ROOM = Vector.new(13, 20)
local NO_MANS_LAND, PACE = 130, 10
-- The kind of each rank of squads, from the front. The last rank waits in the fort.
local RANKS = { "soldier", "soldier", "archer", "soldier", "archer", "soldier", "tank" }

local armies = {}

---@class strategy.Field
---@field units integer on each side
---@field files integer squads side by side
---@field ranks integer squads behind each other
---@field width number
---@field height number

---@param units integer
---@return strategy.Field
function armies.field(units)
  local squads = math.ceil(units / SQUAD_SIZE)
  local ranks = math.max(math.floor(math.sqrt(squads / 2)), 2)
  local files = math.ceil(squads / ranks)
  local width, height = 2 * (ranks + 4) * SQUAD_ROOM.x + NO_MANS_LAND, (files + 1) * SQUAD_ROOM.y
  return { units = units, files = files, ranks = ranks, width = width, height = height }
end

---@return table<string, weft.Prefab>
local function declare_prefabs(world, T, side)
  local prefabs = {}
  for _, kind in ipairs(kinds) do
    local values, children = { [side.Tag] = true }, {}
    for key, fields in pairs(kind) do
      if T[key] then
        values[T[key]] = fields
      end
    end
    for index, name in ipairs(kind.children or {}) do
      children[index] = prefabs[name]
    end
    local recipe = { base = prefabs[kind.base], values = values, children = children }
    prefabs[kind.name] = world:prefab(side.name .. " " .. kind.name, recipe)
  end
  return prefabs
end

-- The way to the enemy's rear, which winds a little. The next stop is the list's last.
local function new_path(world, field, side, start)
  local path = {}
  for stop = 4, 1, -1 do
    local x = start.x + side.facing * stop * field.width / 8
    local y = start.y + (field.height / 2 - start.y) * stop / 12 + world:random(-6, 6)
    path[#path + 1] = Vector.new(x, y)
  end
  return path
end

local function muster(world, T, field, side, prefabs)
  local function behind_front(ranks)
    return field.width / 2 - side.facing * (NO_MANS_LAND / 2 + ranks * SQUAD_ROOM.x)
  end
  local fort = world:spawn({
    [T.Position] = { x = behind_front(field.ranks), y = field.height / 2 },
    [T.Fort] = { alarm_radius = NO_MANS_LAND / 2 + (field.ranks + 1) * SQUAD_ROOM.x },
    [side.Tag] = true,
  })
  local hero_squad = math.floor((math.floor((field.ranks - 1) / 2) + 0.5) * field.files)
  local squad, rally
  for index = 0, field.units - 1 do
    local number, member = math.floor(index / SQUAD_SIZE), index % SQUAD_SIZE
    local rank, file = math.floor(number / field.files), number % field.files
    local is_garrison = rank == field.ranks - 1
    if member == 0 then
      rally = Vector.new(behind_front(rank), (file + 1) * SQUAD_ROOM.y)
      local banner = ("%s squad %d"):format(side.name, number + 1)
      squad = world:spawn({
        [T.Squad] = { banner = banner, pace = PACE, path = new_path(world, field, side, rally) },
        [T.Rally] = rally,
      })
    end
    local is_hero = number == hero_squad and member == SQUAD_WIDTH / 2
    local row, column = math.floor(member / SQUAD_WIDTH), member % SQUAD_WIDTH
    local place = Vector.new(-side.facing * row, column - SQUAD_WIDTH / 2) * SPACING
    local unit = world:spawn(
      prefabs[is_hero and "hero" or RANKS[rank % #RANKS + 1]],
      { [T.Position] = rally + place, [T.Unit] = { place = place } }
    )
    world:link(unit, T.MemberOf, squad)
    if is_hero then
      world:set_name(unit, side.name .. " hero")
    end
    for _, waiting in ipairs(is_garrison and { unit, squad } or {}) do
      world:link(waiting, T.Garrisons, fort)
      world:set_enabled(waiting, false)
    end
  end
end

---@param world weft.World
---@param schedule weft.Schedule
---@param T strategy.Types
---@param field strategy.Field
function armies.declare(world, schedule, T, field)
  for _, side in ipairs(T.sides) do
    local prefabs = declare_prefabs(world, T, side)
    schedule:startup("muster " .. side.name, function()
      muster(world, T, field, side, prefabs)
    end)
  end
end

return armies
