-- What is behind a snapshot's handle, and the handle's own method.

local C = require("weft.core")
local encode = require("weft.snapshot.encode")
local errors = require("weft.errors")
local ffi = require("ffi")
local format = require("weft.snapshot.format")
local reentry = require("weft.reentry")
local states = require("weft.world.state")

local records = {}

---@class weft.SnapshotRecord
---@field place any an array of the one pointer, which closes it when it is collected
---@field pointer any the weft_snapshot
---@field world? weft.WorldState the one that Lua took it from, as the next two
---@field copy? weft.Copy without it, the Lua values are in the section
---@field loader? weft.loader.Scripts
---@field readers integer calls that are using it, and between which the game's code can run

local methods = {}
local Snapshot = {
  __index = methods,
  __tostring = function()
    return "a snapshot"
  end,
}
errors.handles[Snapshot] = true

local Place = ffi.typeof("weft_snapshot *[1]")

local function close(place)
  C.weft_snapshot_close(place[0])
  place[0] = nil
end

--- A place for the core to put a snapshot.
---@return any
function records.new_place()
  return ffi.gc(Place(), close)
end

--- A handle whose record has no snapshot yet.
---@return table handle
---@return weft.SnapshotRecord
function records.new()
  local record = { place = records.new_place(), readers = 0 }
  return setmetatable({ ["#snapshot"] = record }, Snapshot), record
end

---@param value any
---@param what string
---@return weft.SnapshotRecord
function records.of(value, what)
  if getmetatable(value) ~= Snapshot then
    errors.expected(what, "a snapshot", value)
  end
  return value["#snapshot"]
end

--- The collector does not see a snapshot's memory, so this has it work as if it had.
---@param bytes number
function records.weigh(bytes)
  if bytes >= 1024 and reentry.collector_runs() then
    collectgarbage("step", math.min(bytes / 1024, 2 ^ 30))
  end
end

--- Calls `fn(record, ...)` and returns its result. Nothing can overwrite the snapshot meanwhile.
---@param record weft.SnapshotRecord
---@param fn function
---@return any
function records.hold(record, fn, first, second)
  record.readers = record.readers + 1
  local finished, result = xpcall(fn, errors.pass, record, first, second)
  record.readers = record.readers - 1
  if not finished then
    error(result, 0)
  end
  return result
end

--- The nodes of a snapshot's Lua values.
---@param record weft.SnapshotRecord
---@param label? fun(value: any, bytes: string?): string names what no save can hold
---@param is_raw? boolean no object's `save` is called
---@return weft.Graph
function records.graph(record, label, is_raw)
  if not record.copy then
    return format.load(record.pointer)
  end
  local converters = is_raw and {} or record.world.converters
  local options = { loader = record.loader, converters = converters, label = label }
  return encode(record.pointer, record.copy, options)
end

local function bytes_of(record)
  if record.copy then
    format.store(record.pointer, records.graph(record))
  end
  local status, text = states.text_of(C.weft_snapshot_write, record.pointer)
  errors.check(status)
  return text
end

function methods.bytes(handle)
  if getmetatable(handle) ~= Snapshot then
    errors.fail("this is a method of a snapshot; call it with a colon")
  end
  return (records.hold(handle["#snapshot"], bytes_of))
end

--- weft.snapshot.
---@param bytes any
---@return table
function records.from_bytes(bytes)
  if type(bytes) ~= "string" then
    errors.expected("the argument of weft.snapshot", "a string", bytes)
  end
  local handle, record = records.new()
  errors.check(C.weft_snapshot_from_bytes(bytes, #bytes, nil, record.place))
  record.pointer = record.place[0]
  format.load(record.pointer)
  records.weigh(#bytes)
  return handle
end

--- The same from a file, whose Lua values are not checked yet.
---@param path string
---@return table handle
---@return weft.SnapshotRecord
function records.from_file(path)
  local handle, record = records.new()
  errors.check(C.weft_snapshot_load(path, nil, record.place))
  record.pointer = record.place[0]
  return handle, record
end

--- Frees the snapshot of a record that nobody else has.
---@param record weft.SnapshotRecord
function records.close(record)
  close(record.place)
end

jit.off(true, true)

return records
