-- ctx:random, with the numbers that the unit's stream gives row by row.
--
-- The stream is a counter and a mixing function, as in engine/src/base/hash.h. So a lane can start
-- anywhere in it, once it knows how often the lanes before it draw. If that differs between rows it
-- is guessed, and the rows end before the first lane that started in the wrong place.

local cells = require("weft.compiler.front.cells")
local ffi = require("ffi")
local numbers = require("weft.compiler.ir.numbers")
local places = require("weft.compiler.data.places")
local scalars = require("weft.compiler.data.scalars")
local sites = require("weft.compiler.data.sites")
local stores = require("weft.compiler.data.stores")

local random = {}

local STEP_LOW, STEP_HIGH = 0x7f4a7c15, 0x9e3779b9

local function stream(t)
  local request = { service = "STREAM", kind = "word", is_per_unit = true }
  return places.of({ shape = scalars.ID, base = sites.ask(t, request, t.ir.TRUE) })
end

local function mix(ir, bits)
  local function scramble(shift)
    bits = ir:add("bxor", bits, ir:add("shr", bits, ir:bits(shift)))
    return bits
  end
  bits = numbers.multiply(ir, scramble(30), ir:bits(0x1ce4e5b9, 0xbf58476d))
  bits = numbers.multiply(ir, scramble(27), ir:bits(0x133111eb, 0x94d049bb))
  local top = numbers.from_wide(ir, ir:add("shr", scramble(31), ir:bits(11)), false)
  return ir:add("mul", top, ir:constant(2 ^ -53))
end

-- Each lane's distance from the stream's state is in the frame.
local function start_rows(t)
  local ir, width = t.ir, 8 * t.ir.lanes
  local access = { offset = ir:reserve(width, width), size = width }
  local distances = ir:load("load_chunk", access, ir.epoch, ir.frame, ir:bits(-1, -1))
  distances.is_uniform = false
  local first = ir:add("iadd", places.load(t, stream(t), ir.epoch), distances)
  local cell = { name = "random", value = first, owner = t.rows }
  return { cell = cell, first = first, distances = access.offset, sure = 0 }
end

--- The next number, from 0 up to 1.
---@param t weft.compiler.Trace
---@return weft.compiler.Node
function random.draw(t)
  local ir, rows, step = t.ir, t.rows, t.ir:bits(STEP_LOW, STEP_HIGH)
  if not rows then
    local write = { place = stream(t), mask = t:mask() }
    write.held = ir:add("iadd", places.load(t, write.place, ir.epoch), step)
    stores.scatter(ir, { write }, numbers.first_lanes(ir, ir:word(1)))
    ir:barrier()
    return mix(ir, write.held)
  end
  local draws = rows.draws or start_rows(t)
  rows.draws = draws
  local state = ir:add("iadd", cells.read(t, draws.cell) --[[@as any]], step)
  cells.write(t, draws.cell, state)
  if t.path == rows.path and t.loops[#t.loops] == rows.loop then
    draws.sure = draws.sure + 1
  else
    draws.is_uneven = true
  end
  return mix(ir, state)
end

--- At the end of the rows, before anything is written: leaves out the lanes that drew amiss.
---@param t weft.compiler.Trace
---@param draws table
function random.check(t, draws)
  local ir = t.ir
  local stride = (ffi.new("uint64_t", STEP_HIGH) * 2 ^ 32 + STEP_LOW) * draws.sure
  table.insert(ir.fillers, function(frame)
    for lane = 0, ir.lanes - 1 do
      ffi.cast("uint64_t *", frame + draws.distances)[lane] = stride * lane
    end
  end)
  if draws.is_uneven then
    local site = sites.new(t, "DRAWS", function(own, frame)
      own.target = frame + draws.distances
    end)
    sites.call(
      t,
      site,
      t.rows.mask,
      ir:add("lane_bits", t.rows.mask),
      draws.first,
      draws.cell.value
    )
  end
end

--- Moves the stream to where the last of the lanes left it.
---@param t weft.compiler.Trace
---@param draws table
---@param lanes weft.compiler.Node
function random.commit(t, draws, lanes)
  local ir = t.ir
  local last = ir:add("splat", ir:add("wsub", ir:add("count", lanes), ir:word(1)))
  local write =
    { place = stream(t), mask = ir:add("ieq", last, ir:ramp(1)), held = draws.cell.value }
  stores.scatter(ir, { write }, ir.TRUE)
end

jit.off(true, true)

return random
