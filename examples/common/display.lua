-- Shows an example: live in a terminal, and at its end as a summary and a PNG file.
-- Clock readings stay in a table that snapshots leave out, and the world is only read, so none of
-- this affects the hash or a save.

local Image = require("../common/image")
local png = require("../common/png")
local terminal = require("../common/terminal")
local weft = require("weft")

local floor = math.floor

local FRAME_SECONDS = 1 / 20

---@class examples.Scene
---@field width number of the world
---@field height number
---@field zoom number pixels per world unit in a PNG file
---@field paint fun(image: examples.Image, scale: number) `scale` is pixels per world unit
---@field describe fun(): string

local display = {}

---@param world weft.World
local function timing_of(world)
  world:exclude("display")
  return world:state("display", { ticks = 0, seconds = 0, started = 0, next_frame = 0 })
end

--- Call this before declaring the first system. The time per tick runs from here to `show`.
---@param world weft.World
---@param schedule weft.Schedule
function display.start_clock(world, schedule)
  local timing = timing_of(world)
  schedule:system("start the clock", {
    run = function()
      timing.started = weft.clock()
    end,
  })
end

---@param scene examples.Scene
---@param scale number
---@param image? examples.Image reused if it has the right size
---@return examples.Image
local function render(scene, scale, image)
  local width, height = floor(scene.width * scale + 0.5), floor(scene.height * scale + 0.5)
  if not (image and image.width == width and image.height == height) then
    image = Image.new(width, height)
  end
  image:clear()
  scene.paint(image, scale)
  return image
end

---@param scene examples.Scene
---@return number
local function terminal_scale(scene)
  local columns, rows = terminal.size()
  return math.max(math.min((columns - 1) / scene.width, (rows - 3) * 2 / scene.height), 0)
end

--- Call this after declaring the last system.
---@param world weft.World
---@param schedule weft.Schedule
---@param scene examples.Scene
---@param png_path? string
function display.show(world, schedule, scene, png_path)
  local timing, live, frame = timing_of(world), terminal.is_present(), nil
  local write_png = png_path and png.writer(png_path)

  local function summary()
    local text, threads = "%s; %d ticks, %.2f ms per tick on %d thread%s", world:thread_count()
    local mean = 1000 * timing.seconds / math.max(timing.ticks, 1)
    return text:format(scene.describe(), timing.ticks, mean, threads, threads > 1 and "s" or "")
  end

  -- In a phase of its own, so that the time includes moving entities between cells.
  schedule:phases("simulate", "show")
  schedule:system("show", {
    phase = "show",
    run = function()
      local now = weft.clock()
      timing.ticks, timing.seconds = timing.ticks + 1, timing.seconds + now - timing.started
      if live and now >= timing.next_frame then
        if timing.ticks == 1 then
          terminal.open()
        end
        frame = render(scene, terminal_scale(scene), frame)
        terminal.draw(frame, summary())
        -- A slow terminal gets fewer frames, rather than all the time.
        timing.next_frame = now + math.max(FRAME_SECONDS, 4 * (weft.clock() - now))
      end
    end,
  })

  world:on_close(function()
    if live then
      terminal.close()
    end
    print(summary())
    if write_png then
      write_png(render(scene, scene.zoom))
    end
  end)
end

return display
