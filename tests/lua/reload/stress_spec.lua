-- Random good and failed reloads between ticks. They give one history at every thread count, and
-- the failed ones leave no trace in it.

local Game = require("tests.lua.reload.game")
local support = require("tests.lua.support")

local IS_LONG = os.getenv("WEFT_TEST_LONG") ~= nil
local SEEDS, STEPS = require("tests.lua.support").seeds(2, 20), IS_LONG and 200 or 40

local RULES = [[
  local Rules = {}
  Rules.__index = Rules
  function Rules:push(x) return x % 7 * self.strength + $push end
  return Rules]]

local SCRIPT = [[
  local Rules = require("rules")
  local rules = world:state("rules", function() return setmetatable({ strength = 0.25 }, Rules) end)
  local Position = world:component("Position", "float x, y;")
  local Body = world:component("Body", "$body")
  local Totals = world:resource("Totals", "$totals")
  local Died = world:event("Died", "$died")
  $early
  schedule:startup("populate $wave", function()
    for i = 1, 600 do
      world:spawn({ [Position] = { x = i, y = world:random(100) }, [Body] = { age = i % 9 } })
    end
  end)
  schedule:query_system("move", { query = { weft.mut(Position), Body }, parallel = true,
    each = function(ctx, position, body)
      position.x = (position.x + rules:push(position.y) + body.age + ctx:random()) % 1000
    end })
  schedule:query_system("age $name", { query = { weft.Entity, weft.mut(Body) }, parallel = true,
    writes = { Died },
    each = function(ctx, entity, body)
      body.age = body.age + 1
      if body.age > 8 + ctx:random(8) then
        ctx:emit(Died, { age = body.age })
        ctx:destroy(entity)
        ctx:spawn({ [Position] = { y = ctx:random(100) }, [Body] = {} })
      end
    end })
  schedule:system("count", { reads = { Died }, writes = { Totals }, run = function(ctx)
    local totals = ctx:write(Totals)
    for died in ctx:events(Died) do
      totals.years = totals.years + died.age
    end
    log[1] = totals.years
  end })
  $late]]

local CHOICES = {
  { "body", "int32_t age;", "double mass; int16_t age;", "float age, spin[3];" },
  { "totals", "double years;", "int32_t spare; double years;" },
  { "died", "int32_t age;", "uint8_t cause; double age;" },
  { "push", "1", "2", "3.5" },
  { "wave", "a", "b", "c" },
  { "name", "slowly", "quickly" },
}

-- The part of a version that is replaced, its text, and what the message says.
local MISTAKES = {
  { "late", "if then", "unexpected symbol" },
  { "push", "+", "rules.lua:3:" },
  { "early", "error('at load')", "at load" },
  { "late", "world:component('Extra', 'float x;') error('at the end')", "at the end" },
  { "late", "require('absent')", "'absent' not found" },
  { "late", "schedule:system('odd', { after = { 'absent' }, run = print })", "absent" },
  { "late", "schedule:system('count', { run = print })", "count" },
  { "late", "world:spawn({ [Position] = {} })", "startup" },
  { "body", "Position age;", "age" },
  { "totals", "duble years;", "duble" },
  {
    "late",
    [[local seen = 0
    schedule:query_system("odd", { query = { Body }, parallel = true,
      each = function() seen = seen + 1 end })]],
    "seen",
  },
}

local function version(draw, mistake)
  local parts = { early = "", late = "" }
  for _, choice in ipairs(CHOICES) do
    parts[choice[1]] = choice[1 + draw(#choice - 1)]
  end
  if mistake then
    parts[mistake[1]] = mistake[2]
  end
  return SCRIPT:gsub("%$(%a+)", parts), (RULES:gsub("%$(%a+)", parts))
end

--- The world's hash after each step.
local function history(seed, threads, skips_mistakes)
  local draw, hashes, mistakes = support.random(seed), {}, 0
  local script, rules = version(draw)
  local options = { threads = threads, share_always = true, seed = seed }
  local game = Game.start(script, { ["rules.lua"] = rules }, options)
  for step = 1, STEPS do
    local mistake
    if draw(2) == 1 then
      mistakes = mistakes + 1
      mistake = MISTAKES[(seed + mistakes) % #MISTAKES + 1]
    end
    script, game.files["rules.lua"] = version(draw, mistake)
    if not mistake then
      assert(game:reload(script))
    elseif not skips_mistakes then
      local done, message = game:reload(script)
      assert.is_nil(done, mistake[2])
      support.contains(message, mistake[3])
    end
    local years = game:run(draw(4) - 1)
    hashes[step] = game.world:hash() .. " " .. years
  end
  assert.is_true(mistakes >= #MISTAKES)
  assert.is_true(tonumber(game:run()) > 0)
  game:close()
  return hashes
end

describe("random reloads", function()
  for seed = 1, SEEDS do
    it("give one history with seed " .. seed, function()
      local expected = history(seed, 1, true)
      for _, threads in ipairs({ 1, 2, 3, 16 }) do
        assert.same(expected, history(seed, threads), threads .. " threads")
      end
    end)
  end
end)
