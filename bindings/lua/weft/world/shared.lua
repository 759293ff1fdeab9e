-- The world's methods on resources, buffers, events, the grid and the world as a whole.

local C = require("weft.core")
local access = require("weft.body.access")
local arguments = require("weft.arguments")
local copies = require("weft.data.copies")
local errors = require("weft.errors")
local ffi = require("ffi")
local followers = require("weft.data.followers")
local reentry = require("weft.reentry")
local rows = require("weft.data.rows")
local states = require("weft.world.state")
local types = require("weft.data.types")
local values = require("weft.data.values")

local check, info_of, OF, state_of = errors.check, types.info, types.OF, states.of

local methods = {}

function methods.read(world, handle)
  local state = state_of(world)
  return (followers.of_shared(state, info_of(state, handle, OF.shared), false))
end

function methods.write(world, handle)
  local state = state_of(world)
  return (followers.of_shared(state, info_of(state, handle, OF.shared), true))
end

function methods.resize(world, handle, length)
  local state = state_of(world)
  local info = info_of(state, handle, OF.buffer)
  arguments.integer(length, "the length of a buffer", 0, C.WEFT_MAX_BUFFER_LENGTH)
  check(C.weft_world_resize(state.pointer, info.id, length))
  reentry.note()
  access.buffer_moved(state, info)
end

---@type any, any
local address, length = ffi.new("void *[1]"), ffi.new("uint32_t[1]")

function methods.pointer(world, handle)
  local state = state_of(world)
  local info = info_of(state, handle, OF.shared)
  if info.shape.owns_memory then
    errors.fail("%s has strings or lists, which a raw pointer would break; use write", info.name)
  end
  check(C.weft_world_write(state.pointer, info.id, address, length))
  local count, first = length[0], address[0]
  return ffi.cast(info.raw_pointer, first), count
end

function methods.emit(world, handle, fields)
  local state = state_of(world)
  local info = info_of(state, handle, OF.event)
  local seen = reentry.note()
  local data = values.whole(info, fields)
  if reentry.changes ~= seen then
    return reentry.again(seen, methods.emit, world, handle, fields)
  end
  check(C.weft_world_emit(state.pointer, info.id, data))
end

---@class weft.ReaderState
---@field world weft.WorldState
---@field info weft.TypeInfo
---@field pointer any false once the core has freed it
---@field lost number
---@field is_dropped? boolean
---@field is_reading? boolean

local reader_methods = {}
local Reader = {
  __index = reader_methods,
  __tostring = function(reader)
    return "a reader of " .. reader["#reader"].info.name
  end,
}
errors.handles[Reader] = true

function methods.reader(world, handle)
  local state = state_of(world)
  local info = info_of(state, handle, OF.event)
  -- A finalizer may run at any moment, so it only leaves its reader to be freed here.
  while state.dropped_readers[1] do
    check(C.weft_reader_close(table.remove(state.dropped_readers).pointer or nil))
  end
  ---@type any
  local made = ffi.new("weft_reader *[1]")
  check(C.weft_reader_create(state.pointer, info.id, made))
  local reader = { world = state, info = info, pointer = made[0], lost = 0 }
  if state.stage then
    table.insert(state.stage.readers, reader)
  end
  local finalizer = newproxy(true)
  getmetatable(finalizer).__gc = function()
    reader.is_dropped = true
    table.insert(state.dropped_readers, reader)
  end
  return setmetatable({ ["#reader"] = reader, ["#finalizer"] = finalizer }, Reader)
end

local function reader_of(handle)
  if getmetatable(handle) ~= Reader then
    errors.fail("this is a method of a reader; call it with a colon")
  end
  return handle["#reader"]
end

local BYTES = ffi.typeof("const uint8_t *")

-- Each event is a copy that Lua owns, so it can be kept.
local function next_event(window)
  if not window or window.offset == #window.bytes then
    return nil
  end
  local event = window.type()
  ffi.copy(event, ffi.cast(BYTES, window.bytes) + window.offset, window.size)
  window.offset = window.offset + window.size
  return event
end

local function next_table(list)
  list.position = list.position + 1
  return list[list.position]
end

-- Strings and lists last only until the next read, so these events become tables.
local function read_tables(reader)
  if reader.is_reading then
    errors.fail("a reader cannot be read from a finalizer that interrupts its own read")
  end
  ---@type any
  local events = ffi.new("weft_events")
  local list, shape, pointer = { position = 0 }, reader.info.shape, reader.info.const_pointer
  check(C.weft_reader_read(reader.pointer, events))
  reader.is_reading = true
  local done, problem = pcall(function()
    for index = 1, events.count do
      list[index] = copies.copier(shape)(ffi.cast(pointer, events.data)[index - 1])
    end
  end)
  reader.is_reading, reader.lost = false, reader.lost + tonumber(events.lost)
  return next_table, done and list or error(problem, 0)
end

local EventsCopy = ffi.typeof("weft_lua_events")

function reader_methods.read(handle)
  local reader = reader_of(handle)
  if not (reader.world.pointer and reader.pointer) or reader.is_dropped then
    errors.fail("this reader is gone: its world is closed, or its script failed to load")
  end
  local shape = reader.info.shape
  if shape.owns_memory then
    return read_tables(reader)
  end
  ---@type any
  local copy = EventsCopy()
  check(C.weft_lua_copy_events(reader.pointer, shape.size, copy))
  reader.lost = reader.lost + copy.lost
  if copy.length == 0 then
    return next_event
  end
  local bytes = ffi.string(copy.data, copy.length)
  C.weft_lua_free_events(copy)
  return next_event,
    {
      bytes = bytes,
      offset = 0,
      size = shape.size,
      type = rows.type(shape, false, reader.world.checks),
    }
end

function reader_methods.lost(handle)
  return reader_of(handle).lost
end

---@type any
local draw = ffi.new("double[1]")

function methods.random(world, m, n)
  local state = state_of(world)
  local low, high = arguments.interval(m, n)
  check(C.weft_world_random(state.pointer, draw))
  return (arguments.within(draw[0], low, high))
end

function methods.hash(world)
  ---@type any
  local hash = ffi.new("uint64_t[1]")
  check(C.weft_world_hash(state_of(world).pointer, hash))
  return (bit.tohex(hash[0], 16))
end

---@type any
local cell = ffi.new("int32_t[2]")

function methods.cell_of(world, x, y)
  local state = state_of(world)
  x, y = arguments.number(x, "x"), arguments.number(y, "y")
  check(C.weft_grid_cell_of(state.pointer, x, y, cell, cell + 1))
  return cell[0], cell[1]
end

local function bound(value)
  arguments.integer(value, "a cell's coordinate", -math.huge, math.huge)
  return (math.max(-2 ^ 30, math.min(value, 2 ^ 30)))
end

---@type any
local range = ffi.new("weft_cell_range")

function methods.set_tier(world, tier, x0, y0, x1, y1)
  local state, has_range = state_of(world), x0 or y0 or x1 or y1
  arguments.integer(tier, "the tier", 0)
  if has_range then
    range.x0, range.y0, range.x1, range.y1 = bound(x0), bound(y0), bound(x1), bound(y1)
  end
  check(C.weft_grid_set_tier(state.pointer, tier, has_range and range or nil))
end

return methods
