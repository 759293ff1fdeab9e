-- The host: it owns the world and the clock, and knows nothing of the game. All that game.lua loads
-- is reloaded when it is saved; this file is not.
--
--   love examples/love [--threads N] [--enemies N] [--inspect PORT]

local History = require("history")
local weft = require("weft")

local STEP = 1 / 60
-- A machine that cannot keep up slows the game down, rather than fall ever further behind.
local MOST_STEPS = 3

---@type weft.World, weft.Schedule, weft.Schedule
local world, update, draw
---@type History
local history
---@type weft.Inspector?
local inspector
local backlog = 0
---@type string?, string?, string?
local fault, failed_reload, failed_file

---@param words string[]
---@return { threads: integer?, enemies: integer?, inspect: integer? }
local function parse(words)
  local options = {}
  for index = 1, #words, 2 do
    local name, number = words[index], (words[index + 1] or ""):match("^%d+$")
    if not number or (name ~= "--threads" and name ~= "--enemies" and name ~= "--inspect") then
      local given = table.concat(words, " ")
      error("the options are --threads N, --enemies N and --inspect PORT, not: " .. given, 0)
    end
    options[name:sub(3)] = tonumber(number)
  end
  return options
end

---@param words string[]
function love.load(words)
  local options = parse(words)
  world = weft.world({ threads = options.threads or "auto", log = print })
  local args = { enemies = options.enemies }
  -- LÖVE's file system is the same for a folder and an archive.
  update = world:load("game.lua", {
    args = args,
    read = love.filesystem.read,
    mtime = function(path)
      local info = love.filesystem.getInfo(path)
      return info and info.modtime
    end,
  })
  draw, history = args.draw, History.new(world)
  -- A restore clears the schedules' faults.
  world:on_restore(function()
    fault = nil
  end)
  if options.inspect then
    inspector = world:inspect({ port = options.inspect })
    io.stderr:write("The inspector is at ", inspector.url, "\n")
  end
end

local function resume()
  update:reset()
  draw:reset()
  fault, failed_file = nil, nil
end

---@param schedule weft.Schedule
---@param dt number
local function run(schedule, dt)
  local finished, failure = schedule:run(dt)
  if not finished then
    fault = tostring(failure)
  end
end

---@param dt number
function love.update(dt)
  local reloaded, message = world:poll()
  if reloaded then
    failed_reload = nil
    resume()
  elseif message then
    failed_reload = message
  end

  backlog = math.min(backlog + dt, MOST_STEPS * STEP)
  while backlog >= STEP do
    backlog = backlog - STEP
    local is_allowed = not inspector or inspector:next_tick()
    if love.keyboard.isScancodeDown("r") then
      history:rewind()
    elseif is_allowed and not (update:faulted() or draw:faulted()) then
      fault = nil
      history:record()
      run(update, STEP)
    end
  end
end

---@param title string
---@param text string
local function show_problem(title, text)
  local width, margin, font = love.graphics.getWidth(), 24, love.graphics.getFont()
  text = title .. "\n\n" .. text:gsub("\t", "    ")
  local _, lines = font:getWrap(text, width - 2 * margin)
  love.graphics.setColor(0.35, 0.04, 0.08, 0.92)
  love.graphics.rectangle("fill", 0, 0, width, #lines * font:getHeight() + 2 * margin)
  love.graphics.setColor(1, 1, 1)
  love.graphics.printf(text, margin, margin, width - 2 * margin)
end

function love.draw()
  run(draw, love.timer.getDelta())
  -- A body that failed may have left a transform or a colour behind.
  love.graphics.reset()
  if failed_reload then
    show_problem("The reload failed, so the old code runs on.", failed_reload)
  elseif fault then
    show_problem("The game has stopped. Save a fix, or press Return to go on.", fault)
  elseif failed_file then
    show_problem("The game goes on as it was. Press Return to hide this.", failed_file)
  end
end

--- A file can be missing or damaged, and a disk can be full. Then nothing has changed.
---@param action fun(world: weft.World, path: string)
---@return boolean done
local function use_the_save(action)
  love.filesystem.createDirectory("saves")
  local done, message = pcall(action, world, love.filesystem.getSaveDirectory() .. "/saves/quick")
  failed_file = not done and message or nil
  return done
end

---@param key string
function love.keypressed(key)
  if key == "return" then
    resume()
  elseif key == "f6" and not fault then
    use_the_save(world.save)
  elseif key == "f9" and use_the_save(world.resume) then
    history:forget()
  elseif key == "f5" then
    love.event.quit("restart")
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.quit()
  update:close()
  world:close()
end
