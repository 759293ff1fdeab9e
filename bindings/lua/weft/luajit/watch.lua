-- Notices changes to tables and cdata, at the speed of memcmp.
--
-- A watched table has a shadow, which is a plain copy, and an image of its memory. While the image
-- matches, nothing has changed. When it does not, only the slots that differ are compared with the
-- shadow. Without a known layout there are no images, and every table is compared in full each
-- time. The other half is src/luajit/watch.c.

local C = require("weft.core")
local ffi = require("ffi")
local glue = require("weft.glue")
local tables = require("weft.luajit.tables")

--- The caller's record of one watched value. The watch keeps the fields other than `object`.
---@class weft.luajit.Watched
---@field object table|ffi.cdata*
---@field shadow? table the entries of a table, at the latest comparison
---@field image? userdata|string for cdata, its bytes at the latest comparison
---@field index? integer its place in the watch

---@class weft.luajit.Watch
---@field struct any the weft_lua_watch
---@field private items any
---@field private capacity integer
---@field private records table<integer, weft.luajit.Watched> from 0
local Watch = {}
Watch.__index = Watch

local Items, ITEM_SIZE = ffi.typeof("weft_lua_watched[?]"), ffi.sizeof("weft_lua_watched")
local find_suspect = C.weft_lua_find_suspect

---@return weft.luajit.Watch
function Watch.new()
  return setmetatable({ struct = ffi.new("weft_lua_watch"), capacity = 0, records = {} }, Watch)
end

--- Starts to watch a value, with a mask of 0. All of it counts as changed until it is compared.
---@param record weft.luajit.Watched
function Watch:add(record)
  local index, object = self.struct.count, record.object
  if index == self.capacity then
    local items = Items(2 * index + 16)
    ffi.copy(items, self.struct.items, index * ITEM_SIZE)
    self.items, self.capacity, self.struct.items = items, 2 * index + 16, items
  end
  local item = self.items[index]
  item.object, item.image, item.mask = glue.contents_of(object), nil, 0
  item.size = type(object) == "cdata" and ffi.sizeof(object) or -1
  record.shadow = type(object) == "table" and {} or nil
  record.index, self.records[index], self.struct.count = index, record, index + 1
end

---@param record weft.luajit.Watched
function Watch:remove(record)
  local last = self.struct.count - 1
  local moved = self.records[last]
  self.items[record.index], self.records[record.index] = self.items[last], moved
  moved.index, self.struct.count = record.index, last
  self.records[last], record.index = nil, nil
end

--- Sets the bits by which searches choose a value.
---@param record weft.luajit.Watched
---@param mask integer
function Watch:set_mask(record, mask)
  self.items[record.index].mask = mask
end

--- The next value that shares a bit with the mask, and may have changed.
---@param mask integer
---@param after? weft.luajit.Watched
---@return weft.luajit.Watched?
function Watch:suspect(mask, after)
  return self.records[find_suspect(self.struct, mask, after and after.index + 1 or 0)]
end

--- Brings a table's shadow and image up to date. Its metatable is the caller's to compare.
---@param record weft.luajit.Watched
---@param former? table receives the old value of each changed key
---@return any[] keys those that changed
function Watch:compare_table(record, former)
  local item, layout = self.items + record.index, tables.has_known_layout
  local keys
  keys, record.image =
    glue.compare_table(item, record.object, record.shadow, record.image, former, layout)
  return keys
end

--- Brings the image of cdata up to date.
---@param record weft.luajit.Watched
---@return boolean has_changed
function Watch:compare_cdata(record)
  local item, before = self.items[record.index], record.image
  record.image = ffi.string(item.object, item.size)
  item.image = record.image
  return record.image ~= before
end

for _, name in ipairs({ "add", "remove", "set_mask" }) do
  jit.off(Watch[name])
end

return Watch
