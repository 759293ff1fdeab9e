-- Reads the framing of string.dump's output, for the two things that jit.util cannot do.
-- A dump is a header, then each prototype with its length, children first, then a zero byte.

local bit = require("bit")

local dump = {}

local BIG_ENDIAN, STRIPPED = 1, 2
local LOCAL_OF_PARENT = 0x8000
local MAX_LOCALS, MAX_UPVALUES = 200, 60

local function read_uleb(bytes, at)
  local value, scale = 0, 1
  repeat
    local byte = bytes:byte(at)
    value, scale, at = value + byte % 128 * scale, scale * 128, at + 1
  until byte < 128
  return value, at
end

---@return integer flags
---@return integer first where the first prototype starts
local function read_header(bytes)
  local flags, at = read_uleb(bytes, 5)
  if bit.band(flags, STRIPPED) ~= 0 then
    return flags, at
  end
  local name_length, name_at = read_uleb(bytes, at)
  return flags, name_at + name_length
end

local function read_upvalues(bytes, at, flags)
  local count = bytes:byte(at + 3)
  local instructions, _
  _, at = read_uleb(bytes, at + 4)
  _, at = read_uleb(bytes, at)
  instructions, at = read_uleb(bytes, at)
  if bit.band(flags, STRIPPED) == 0 then
    local debug_size
    debug_size, at = read_uleb(bytes, at)
    if debug_size > 0 then
      _, at = read_uleb(bytes, at)
      _, at = read_uleb(bytes, at)
    end
  end
  at = at + 4 * instructions
  local sources = {}
  for index = 0, count - 1 do
    local low, high = bytes:byte(at + 2 * index, at + 2 * index + 1)
    if bit.band(flags, BIG_ENDIAN) ~= 0 then
      low, high = high, low
    end
    local source = low + 256 * high
    sources[index] = source < LOCAL_OF_PARENT and source or nil
  end
  return sources
end

--- For each prototype, in the dump's order: which upvalue of its parent each of its own upvalues
--- is, counted from 0. One that is a local of the parent has no entry. Names cannot tell these
--- apart, since a local may shadow an upvalue.
---@param bytes string
---@return table<integer, integer>[]
function dump.upvalue_sources(bytes)
  local flags, at = read_header(bytes)
  local prototypes = {}
  while true do
    local length, start = read_uleb(bytes, at)
    if length == 0 then
      return prototypes
    end
    prototypes[#prototypes + 1] = read_upvalues(bytes, start, flags)
    at = start + length
  end
end

local function name_list(prefix, count)
  local names = {}
  for index = 1, count do
    names[index] = prefix .. index
  end
  return table.concat(names, ",")
end

local parent_bytes

-- A prototype that returns a closure of its one child, and has every local and upvalue that any
-- child could refer to.
local function universal_parent()
  if not parent_bytes then
    local upvalues = name_list("u", MAX_UPVALUES)
    local template = "local %s return function() local %s = %s return function() return l1 end end"
    local source = template:format(upvalues, name_list("l", MAX_LOCALS), upvalues)
    local bytes = string.dump(assert(loadstring(source, "=weft.capture"))())
    local child_length, child_at = read_uleb(bytes, (select(2, read_header(bytes))))
    parent_bytes = bytes:sub(child_at + child_length)
  end
  return parent_bytes
end

--- Gives a function that makes closures of one prototype. Loading a dump twice makes two
--- prototypes, and the JIT would compile each from the start.
---@param bytes string
---@return fun(): function
function dump.factory(bytes)
  return assert(loadstring(bytes:sub(1, -2) .. universal_parent()))
end

return dump
