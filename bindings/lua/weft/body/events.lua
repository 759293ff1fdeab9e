-- ctx:events.
--
-- A loop's variable is a row, and the JIT has to allocate one that lives across a branch. The
-- core's events are at other addresses in each tick, so rows for them cannot be kept. Instead a
-- body's events are copied into a block whose rows are made once. Bodies use it in turn, so it
-- stays in the processor's cache, and only one that runs inside another needs a second.

local errors = require("weft.errors")
local ffi = require("ffi")
local source = require("weft.source")
local states = require("weft.body.state")
local types = require("weft.data.types")
local views = require("weft.data.views")

local cast = ffi.cast
local BYTES, VOID = ffi.typeof("const uint8_t *"), ffi.typeof("void *")

-- Past these, the events are read in place.
local MOST_ROWS, MOST_BYTES = 65536, 4 * 2 ^ 20

--- The events of one type, for one body at a time.
---@class weft.Window
---@field holder? table the `events` of the body that opened it last
---@field info weft.TypeInfo
---@field view any a marker with the events, in the block or in the core
---@field rows any[] of the block, from 1
---@field blocks any[] the last is in use. A script may still have rows of the others
---@field hint any element 0 is the position of the row that was given last
---@field step function one of the next two
---@field in_block function
---@field in_place function

-- The loop's own variable is its position, so loops over one window can nest. The hint saves
-- working that position out.
local IN_BLOCK = [[
return function(_, previous)
  local position = hint[0]
  if not rawequal(rows[position], previous) then
    position = position_of(previous)
    if position < 0 then return (finish()) end
  end
  if position >= view["#length"] then return (finish()) end
  hint[0] = position + 1
  return rows[position + 1]
end
]]

local function new_window(info)
  local view, size, pointer = views.marker(), info.shape.size, info.const_pointer
  local function position_of(row)
    return row and tonumber(cast(BYTES, row) - cast(BYTES, view["#data"])) / size + 1 or 0
  end
  local function finish()
    if view["#live"] == 0 then
      errors.fail("this loop over %s goes on after its body returned", info.name)
    end
    return nil
  end
  local window = { info = info, view = view, rows = {}, blocks = {}, hint = ffi.new("int32_t[1]") }
  local values = { hint = window.hint, rows = window.rows, view = view, rawequal = rawequal }
  values.finish, values.position_of = finish, position_of
  window.in_block = source.run("events", values, IN_BLOCK)
  function window.in_place(_, previous)
    local position = position_of(previous)
    if position < 0 or position >= view["#length"] then
      return (finish())
    end
    return cast(pointer, view["#data"])[position]
  end
  return window
end

local function grow(window, count)
  local capacity = 16
  while capacity < count do
    capacity = 2 * capacity
  end
  local block = ffi.new("uint64_t[?]", math.ceil(capacity * window.info.shape.size / 8))
  local first = cast(window.info.const_pointer, block)
  for index = 1, capacity do
    window.rows[index] = first[index - 1]
  end
  table.insert(window.blocks, block)
end

local function free_window(info)
  local windows, index = info.windows, 1
  while windows[index] and windows[index].view["#live"] ~= 0 do
    index = index + 1
  end
  if not windows[index] then
    windows[index] = new_window(info)
  end
  return windows[index]
end

---@type any
local found = ffi.new("weft_events")

local function open(state, handle)
  local c, info = states.context(state), types.info(state.realm, handle, types.OF.event)
  c.calls.events(c, info.id, found)
  local data, count, shape = cast(VOID, found.data), found.count, info.shape
  states.check(c)
  local window = free_window(info)
  state.events[handle], window.holder, window.step = window, state.events, window.in_place
  local fits = count <= MOST_ROWS and count * shape.size <= MOST_BYTES and shape.alignment <= 8
  -- In a block, a row that a script keeps would point to strings and lists after their end.
  if fits and not shape.owns_memory then
    if count > #window.rows or not window.blocks[1] then
      grow(window, count)
    end
    local block = cast(VOID, window.blocks[#window.blocks])
    ffi.copy(block, data, count * shape.size)
    data, window.step = block, window.in_block
  end
  views.open(window.view, data, count, state.slot)
  return window
end

---@param ctx any
---@param handle any
---@return function step
return function(ctx, handle)
  local state = states.of(ctx)
  local window = state.events[handle]
  if not window or window.holder ~= state.events or window.view["#live"] == 0 then
    window = open(state, handle)
  end
  window.hint[0] = 0
  return window.step
end
