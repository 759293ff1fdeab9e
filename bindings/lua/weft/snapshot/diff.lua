-- weft.diff. The core compares its data, and compare.lua the Lua values.

local C = require("weft.core")
local compare = require("weft.snapshot.compare")
local errors = require("weft.errors")
local ffi = require("ffi")
local plain = require("weft.data.plain")
local records = require("weft.snapshot.record")

local diff = {}

local KINDS = {
  [C.WEFT_DIFFERENT_ENTITY] = "entity",
  [C.WEFT_DIFFERENT_COMPONENT] = "component",
  [C.WEFT_DIFFERENT_VALUE] = "value",
  [C.WEFT_DIFFERENT_LINK] = "link",
  [C.WEFT_DIFFERENT_LENGTH] = "length",
  [C.WEFT_DIFFERENT_COURSE] = "course",
  [C.WEFT_DIFFERENT_NAME] = "name",
}

local HEAD, HEAD_SIZE = ffi.typeof("const weft_lua_difference *"), ffi.sizeof("weft_lua_difference")

local function padded(size)
  return size + -size % 8
end

-- Returns the difference that weft_lua_note_difference left at an address, and the next address.
local function read_difference(at)
  ---@type any
  local head, parts = ffi.cast(HEAD, at), {}
  at = at + padded(HEAD_SIZE)
  for part = 0, 3 do
    local size = head.sizes[part]
    if head.present[part] and part < 2 then
      parts[part] = ffi.string(at, size)
    elseif head.present[part] then
      parts[part] = plain.scalar(head.scalars[part - 2], at, size)
    end
    at = at + padded(size)
  end
  local difference = { kind = KINDS[head.kind], type = parts[0], field = parts[1] }
  difference.entity = head.entity ~= 0 and head.entity or nil
  difference.index = head.index >= 0 and head.index or nil
  difference.before, difference.after = parts[2], parts[3]
  if difference.kind == "length" or (difference.kind == "course" and difference.index) then
    difference.before, difference.after = tonumber(parts[2]), tonumber(parts[3])
  end
  return difference, at
end

local function core_differences(before, after, most)
  ---@type any
  local found = ffi.new("weft_lua_differences", { room = most })
  local status = C.weft_snapshot_diff(before, after, C.weft_lua_note_difference, found)
  local data, course, text = {}, {}, found.text
  local at = text.data
  while status == 0 and not found.failed and at < text.data + text.length do
    local difference
    difference, at = read_difference(at)
    table.insert(difference.kind == "course" and course or data, difference)
  end
  C.weft_lua_text_free(text)
  errors.check(status)
  if found.failed then
    errors.raise(C.WEFT_ERROR_MEMORY, "out of memory for the differences")
  end
  return data, course
end

--- Names a value that no save can hold, in a way that is the same in another run.
---@param value any
---@param bytes string? of a C struct
---@return string
function diff.label(value, bytes)
  if bytes then
    return "cdata " .. plain.hex(bytes)
  elseif type(value) == "function" then
    local info = debug.getinfo(value, "S")
    return ("function %s:%d"):format(info.short_src, info.linedefined)
  end
  return type(value)
end

local function label_with_address(value, bytes)
  return diff.label(value, bytes) .. (bytes and "" or (" %p"):format(value))
end

local function differences(before, after, most)
  local list, course = core_differences(before.pointer, after.pointer, most)
  -- Bytes have what the objects' `save` made, so the other side needs the same.
  local is_raw = before.copy ~= nil and after.copy ~= nil
  local label = is_raw and before.world == after.world and label_with_address or diff.label
  compare(
    { snapshot = before.pointer, graph = records.graph(before, label, is_raw) },
    { snapshot = after.pointer, graph = records.graph(after, label, is_raw) },
    list
  )
  return list[1] and list or course
end

--- The differences, of which the core looks for at most `most`.
---@param before any
---@param after any
---@param most number
---@return weft.Difference[]
function diff.first(before, after, most)
  local other = records.of(after, "the second argument of weft.diff")
  return (
    records.hold(records.of(before, "the first argument of weft.diff"), function(record)
      return records.hold(other, function()
        return differences(record, other, most)
      end)
    end)
  )
end

--- weft.diff.
---@return weft.Difference[]
function diff.all(before, after)
  return (diff.first(before, after, math.huge))
end

jit.off(true, true)

return diff
