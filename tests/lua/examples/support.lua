-- Runs the examples in this process, and through the `weft` command from another folder.

local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local assert = require("luassert")
local common = require("tests.lua.support")
local ffi = require("ffi")
local weft = require("weft")

local support = { contains = common.contains, compiles = common.compiles }

local ROOT = assert(os.getenv("WEFT_SOURCE_DIR"), "set WEFT_SOURCE_DIR, or use scripts/test")

function support.path(example)
  return ("%s/examples/%s/main.lua"):format(ROOT, example)
end

--- Runs an example with all work shared. Garbage collection closes it, and prints no summary.
---@return table world
---@return table schedule
function support.play(example, ticks, words, threads)
  local world, args = weft.world({ threads = threads, share_always = true }), {}
  for word in words:gmatch("%S+") do
    args[#args + 1] = word
  end
  local schedule = world:load(support.path(example), { args = args })
  common.run(schedule, ticks, 1 / 60)
  return world, schedule
end

--- Calls `fn` with each entity's rows of the named components.
function support.each(world, names, fn)
  local terms = {}
  for index, name in ipairs(names) do
    terms[index] = world:find(name)
  end
  world:query(terms):each(fn)
end

--- Returns the command's exit status and output, and the text of the `file` that it wrote.
function support.command(example, words, file)
  local folder = Folder.new()
  local script = Folder.quote(support.path(example))
  local status, output = Process.start(folder, ("run %s %s"):format(script, words)):finish()
  local text = file and status == 0 and folder:read(file)
  folder:remove()
  return status, output, text
end

--- Asserts that 1, 2 and 8 threads give one hash, and returns it.
function support.one_hash(example, ticks, words)
  local hash = support.play(example, ticks, words, 1):hash()
  for _, threads in ipairs({ 2, 8 }) do
    assert.equal(hash, support.play(example, ticks, words, threads):hash(), threads .. " threads")
  end
  return hash
end

--- Asserts that the build had no warnings and that every body compiled.
function support.no_advice(world, schedule)
  assert.same({}, schedule:warnings())
  if common.compiles then
    assert.same({}, world:advice())
  end
end

ffi.cdef([[
  int png_image_begin_read_from_memory(void *image, const void *memory, size_t size);
  int png_image_finish_read(void *image, const void *background, void *buffer, int32_t row_stride,
                            void *colormap);
]])

--- Runs the command with --png and decodes the file, which checks its checksums.
---@return { width: integer, height: integer, at: fun(x, y): integer, integer, integer } picture
---@return string output
function support.picture(example, words)
  local status, output, text = support.command(example, words .. " --png out.png", "out.png")
  assert.equal(0, status, output)
  local libpng = ffi.load("libpng16.so.16")
  local header = ffi.new("struct { void *opaque; uint32_t version, width, height, format, x[19]; }")
  header.version = 1
  assert.equal(1, libpng.png_image_begin_read_from_memory(header, text, #text))
  header.format = 2
  local width, height = header.width, header.height
  local bytes = ffi.new("uint8_t[?]", width * height * 3)
  assert.equal(1, libpng.png_image_finish_read(header, nil, bytes, 0, nil))
  local function at(x, y)
    local first = (y * width + x) * 3
    return bytes[first], bytes[first + 1], bytes[first + 2]
  end
  return { width = width, height = height, at = at }, output
end

--- The share of a picture's pixels that have a bright channel.
function support.bright_share(picture)
  local count = 0
  for y = 0, picture.height - 1 do
    for x = 0, picture.width - 1 do
      count = count + (math.max(picture.at(x, y)) > 100 and 1 or 0)
    end
  end
  return count / (picture.width * picture.height)
end

return support
