-- Reads and edits the output of string.dump, for what jit.util cannot do.
--
-- A dump is a header, then each prototype with its length, children first, then a zero byte. That
-- is version 2 of the format. Every function here checks the header, and says so when it meets a
-- dump that it does not know, so that its caller can do without.

local bit = require("bit")
local OP = require("weft.luajit.instructions").OP

local dump = {}

local SIGNATURE = "\27LJ\2"
local BIG_ENDIAN, STRIPPED, KNOWN_FLAGS = 1, 2, 0x1f
local LOCAL_OF_PARENT = 0x8000
local STRING_CONSTANT = 5 -- plus the string's length
local MAX_LOCALS, MAX_UPVALUES = 200, 60

local function read_uleb(bytes, at)
  local value, scale = 0, 1
  repeat
    local byte = bytes:byte(at)
    value, scale, at = value + byte % 128 * scale, scale * 128, at + 1
  until byte < 128
  return value, at
end

local function uleb(value)
  return value < 128 and string.char(value)
    or string.char(value % 128 + 128) .. uleb(math.floor(value / 128))
end

---@return integer? flags nil if the format is unknown
---@return integer? first where the first prototype starts
local function read_header(bytes)
  if bytes:sub(1, #SIGNATURE) ~= SIGNATURE then
    return nil
  end
  local flags, at = read_uleb(bytes, #SIGNATURE + 1)
  if flags > KNOWN_FLAGS then
    return nil
  elseif bit.band(flags, STRIPPED) ~= 0 then
    return flags, at
  end
  local name_length, name_at = read_uleb(bytes, at)
  return flags, name_at + name_length
end

--- Whether a dump has the format that this file knows.
---@param bytes string
---@return boolean
function dump.is_known(bytes)
  return read_header(bytes) ~= nil
end

--- Where the parts of a prototype start in its dump.
---@class weft.luajit.Framing
---@field start integer after its length
---@field counts integer after its count of constants
---@field code integer
---@field upvalues integer
---@field constants integer the one with the highest index comes first
---@field stop integer where the next prototype starts
---@field constant_count integer

---@return weft.luajit.Framing
local function read_prototype(bytes, start, length, flags)
  local constant_count, counts = read_uleb(bytes, start + 4)
  local instructions, at = read_uleb(bytes, (select(2, read_uleb(bytes, counts))))
  if bit.band(flags, STRIPPED) == 0 then
    local debug_size
    debug_size, at = read_uleb(bytes, at)
    for _ = 1, debug_size > 0 and 2 or 0 do
      at = select(2, read_uleb(bytes, at))
    end
  end
  local upvalues = at + 4 * instructions
  return {
    start = start,
    counts = counts,
    code = at,
    upvalues = upvalues,
    constants = upvalues + 2 * bytes:byte(start + 3),
    stop = start + length,
    constant_count = constant_count,
  }
end

---@return weft.luajit.Framing[]? prototypes nil if the format is unknown
---@return boolean? is_big_endian
---@return string? header
local function read_prototypes(bytes)
  local flags, first = read_header(bytes)
  if not flags then
    return nil
  end
  local prototypes = {}
  local length, start = read_uleb(bytes, first)
  while length > 0 do
    prototypes[#prototypes + 1] = read_prototype(bytes, start, length, flags)
    length, start = read_uleb(bytes, start + length)
  end
  return prototypes, bit.band(flags, BIG_ENDIAN) ~= 0, bytes:sub(1, first - 1)
end

--- For each prototype, in the dump's order: which upvalue of its parent each of its own upvalues
--- is, counted from 0. One that is a local of the parent has no entry. Names cannot tell these
--- apart, since a local may shadow an upvalue.
---@param bytes string
---@return table<integer, integer>[]? sources nil if the format is unknown
function dump.upvalue_sources(bytes)
  local prototypes, is_big_endian = read_prototypes(bytes)
  local all = prototypes and {}
  for index, framing in ipairs(prototypes or {}) do
    local sources = {}
    for at = framing.upvalues, framing.constants - 1, 2 do
      local first, second = bytes:byte(at, at + 1)
      local source = is_big_endian and 256 * first + second or first + 256 * second
      sources[(at - framing.upvalues) / 2] = source < LOCAL_OF_PARENT and source or nil
    end
    all[index] = sources
  end
  return all
end

---@param names table<integer, string> by position
local function edit_prototype(bytes, framing, names, is_big_endian)
  local code, constants, count = {}, "", framing.constant_count
  for at = framing.code, framing.upvalues - 1, 4 do
    local name, instruction = names[#code + 1], bytes:sub(at, at + 3)
    if name then
      instruction = string.char(OP.GGET, 0, count % 256, math.floor(count / 256))
      instruction = is_big_endian and instruction:reverse() or instruction
      constants, count = uleb(STRING_CONSTANT + #name) .. name .. constants, count + 1
    end
    code[#code + 1] = instruction
  end
  return bytes:sub(framing.start, framing.start + 3)
    .. uleb(count)
    .. bytes:sub(framing.counts, framing.code - 1)
    .. table.concat(code)
    .. bytes:sub(framing.upvalues, framing.constants - 1)
    .. constants
    .. bytes:sub(framing.constants, framing.stop - 1)
end

--- Replaces instructions with reads of globals. The read overwrites the first register, so the
--- function's environment must raise for these names.
---@param bytes string
---@param edits table<integer, table<integer, string>> names, by prototype and position
---@return string? edited nil if the format is unknown
function dump.replace_with_globals(bytes, edits)
  local prototypes, is_big_endian, header = read_prototypes(bytes)
  if not prototypes then
    return nil
  end
  local parts = { header }
  for index, framing in ipairs(prototypes) do
    local text = edits[index] and edit_prototype(bytes, framing, edits[index], is_big_endian)
      or bytes:sub(framing.start, framing.stop - 1)
    parts[index + 1] = uleb(#text) .. text
  end
  return table.concat(parts) .. "\0"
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
    parent_bytes = bytes:sub(assert(read_prototypes(bytes))[1].stop)
  end
  return parent_bytes
end

--- Gives a function that makes closures of one prototype. Loading a dump twice makes two
--- prototypes, and the JIT would compile each from the start; with an unknown format it has to.
---@param bytes string
---@return fun(): function
function dump.factory(bytes)
  local flags = read_header(bytes)
  if flags and bit.band(flags, STRIPPED) == 0 then
    return assert(loadstring(bytes:sub(1, -2) .. universal_parent()))
  end
  return function()
    return assert(loadstring(bytes))
  end
end

jit.off(true, true)

return dump
