-- The section of a save that has its Lua values. docs/save-format.md specifies it.
--
-- It is a list of numbered nodes, which refer to each other. This file turns nodes into bytes and
-- back, and checks all that can be checked without a world. It never recurses.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")

local byte, char, floor = string.byte, string.char, math.floor

local format = {}

--- A node's items are nil, booleans, numbers, 64-bit integers, strings and other nodes.
---@class weft.Node
---@field kind "list"|"table"|"class"|"type"|"state"|"converted"|"label"
---@field n integer
---@field [integer] any

---@class weft.Graph
---@field objects weft.Node a list, with an item for each of weft_snapshot_objects
---@field states weft.Node a list of names and tables in turn

local SECTION, VERSION = "lua", 1
local NIL, FALSE, TRUE, NUMBER, INT64, UINT64, NODE = 0, 1, 2, 3, 4, 5, 6
local KINDS = { "string", "list", "table", "class", "type", "state", "converted", "label" }
local CODES = {}
for code, kind in ipairs(KINDS) do
  CODES[kind] = code
end

---@type any
local word = ffi.new("union { double number; int64_t int64; uint64_t uint64; char bytes[8]; }")
local MEMBERS = { [NUMBER] = "number", [INT64] = "int64", [UINT64] = "uint64" }
-- The bits of doubles.
local SIGN, INFINITY = ffi.new("uint64_t", 2 ^ 63), ffi.new("uint64_t", 0x7ff * 2 ^ 52)
local QUIET_NAN = INFINITY + 2 ^ 51
local IS_BIG_ENDIAN = ffi.abi("be")

local function u32(value)
  local high = floor(value / 65536)
  return char(value % 256, floor(value / 256) % 256, high % 256, floor(high / 256))
end

local function word_text(tag, value)
  word[MEMBERS[tag]] = value
  if tag == NUMBER and value ~= value then
    word.uint64 = QUIET_NAN
  end
  local text = ffi.string(word.bytes, 8)
  return char(tag) .. (IS_BIG_ENDIAN and text:reverse() or text)
end

--- Whether a value can be an item as it is.
---@param value ffi.cdata*
---@return boolean
function format.is_integer(value)
  return ffi.istype("int64_t", value) or ffi.istype("uint64_t", value)
end

---@param graph weft.Graph
---@return string
function format.write(graph)
  local queue, ids, parts, count = { graph.objects, graph.states }, {}, { u32(VERSION), "" }, 2
  for _, node in ipairs(queue) do
    local is_string = type(node) == "string"
    count = count + 1
    parts[count] = is_string and char(CODES.string) .. u32(#node) .. node
      or char(CODES[node.kind]) .. u32(node.n)
    for index = 1, is_string and 0 or node.n do
      local item = node[index]
      local text
      local kind = type(item)
      if kind == "string" or kind == "table" then
        if not ids[item] then
          queue[#queue + 1] = item
          ids[item] = char(NODE) .. u32(#queue)
        end
        text = ids[item]
      elseif kind == "number" then
        text = word_text(NUMBER, item)
      elseif kind == "cdata" then
        text = word_text(ffi.istype("int64_t", item) and INT64 or UINT64, item)
      else
        text = char(item == nil and NIL or item and TRUE or FALSE)
      end
      count = count + 1
      parts[count] = text
    end
  end
  parts[2] = u32(#queue)
  return table.concat(parts)
end

--- Raises unless something that every save has is so.
---@param holds any
function format.expect(holds)
  if not holds then
    errors.raise(C.WEFT_ERROR_FORMAT, "the save is damaged: its Lua values make no sense")
  end
end
local expect = format.expect

local function read_u32(text, at)
  local a, b, c, d = byte(text, at, at + 3)
  expect(d)
  return a + 256 * (b + 256 * (c + 256 * d))
end

local function read_word(text, at, tag)
  local bytes = text:sub(at, at + 7)
  expect(#bytes == 8)
  ffi.copy(word.bytes, IS_BIG_ENDIAN and bytes:reverse() or bytes, 8)
  -- LuaJIT would take the bits of some NaNs for an address.
  if tag == NUMBER and word.uint64 % SIGN > INFINITY then
    return 0 / 0
  end
  return word[MEMBERS[tag]]
end

local function read_items(text, at, node, nodes)
  for index = 1, node.n do
    local tag = byte(text, at)
    at = at + 1
    if tag == NODE then
      local id = read_u32(text, at)
      expect(id > 2 and id <= #nodes)
      node[index], at = nodes[id], at + 4
    elseif MEMBERS[tag] then
      node[index], at = read_word(text, at, tag), at + 8
    elseif tag ~= NIL then
      expect(tag == TRUE or tag == FALSE)
      node[index] = tag == TRUE
    end
  end
  return at
end

local function is_named(node, count)
  return node.n == count and type(node[1]) == "string" and not node[1]:find("%z")
end

local METATABLES = { table = true, class = true, state = true, label = true }

---@type table<string, fun(node: weft.Node): boolean>
local IS_VALID = {}

function IS_VALID.table(node)
  for index = 2, node.n do
    if type(node[index]) == "nil" or (index % 2 == 0 and node[index] ~= node[index]) then
      return false
    end
  end
  local class = node[1]
  return node.n % 2 == 1
    and (type(class) == "nil" or type(class) == "table" and METATABLES[class.kind])
end

function IS_VALID.class(node)
  for index = 2, node.n do
    if
      not (type(node[index]) == "string" or type(node[index]) == "number" or node[index] == true)
    then
      return false
    end
  end
  return is_named(node, node.n)
end

function IS_VALID.converted(node)
  return is_named(node, 2) and not (type(node[2]) == "table" and node[2].kind == "converted")
end

for _, kind in ipairs({ "type", "state", "label" }) do
  IS_VALID[kind] = function(node)
    return is_named(node, 1)
  end
end

local function check(nodes)
  for _, node in ipairs(nodes) do
    for index = 1, node.kind == "string" and 0 or node.n do
      if type(node[index]) == "table" and node[index].kind == "string" then
        node[index] = node[index].text
      end
    end
  end
  for id = 3, #nodes do
    local kind = nodes[id].kind
    expect(kind == "string" or kind ~= "list" and IS_VALID[kind](nodes[id]))
  end
  local states = nodes[2]
  expect(nodes[1].kind == "list" and states.kind == "list" and states.n % 2 == 0)
  for index = 1, states.n, 2 do
    local root = states[index + 1]
    expect(type(states[index]) == "string" and type(root) == "table" and root.kind == "table")
  end
end

-- A node's kind and length.
local HEAD_SIZE = 5

local function read(text)
  if read_u32(text, 1) > VERSION then
    errors.raise(C.WEFT_ERROR_FORMAT, "the save's Lua values are from a later release of Weft")
  end
  local count, nodes, at = read_u32(text, 5), {}, 9
  expect(read_u32(text, 1) == VERSION and count >= 2 and count * HEAD_SIZE <= #text)
  for id = 1, count do
    nodes[id] = {}
  end
  for _, node in ipairs(nodes) do
    node.kind, node.n, at = KINDS[byte(text, at)], read_u32(text, at + 1), at + HEAD_SIZE
    expect(node.kind and at + node.n - 1 <= #text)
    if node.kind == "string" then
      node.text, at = text:sub(at, at + node.n - 1), at + node.n
    else
      at = read_items(text, at, node, nodes)
    end
  end
  expect(at == #text + 1)
  check(nodes)
  return { objects = nodes[1], states = nodes[2] }
end

---@type any
local length = ffi.new("size_t[1]")

--- A snapshot's weft_object array, and its length.
---@param snapshot any
---@return any objects
---@return integer count
function format.objects(snapshot)
  local objects = C.weft_snapshot_objects(snapshot, length)
  return objects, tonumber(length[0]) --[[@as integer]]
end

--- The name of a snapshot's type.
---@param snapshot any
---@param id integer
---@return string
function format.type_name(snapshot, id)
  ---@type any
  local info = ffi.new("weft_type_info")
  errors.check(C.weft_snapshot_type(snapshot, id, info))
  return (ffi.string(info.name))
end

--- The Lua values in a snapshot's section. It raises if they are damaged.
---@param snapshot any
---@return weft.Graph
function format.load(snapshot)
  local section, _, count = C.weft_snapshot_section(snapshot, SECTION), format.objects(snapshot)
  if section == nil then
    return { objects = { kind = "list", n = count }, states = { kind = "list", n = 0 } }
  end
  local graph = read(section.size > 0 and ffi.string(section.data, section.size) or "")
  expect(graph.objects.n == count)
  return graph
end

--- Gives a snapshot its section, unless there is nothing to put in it.
---@param snapshot any
---@param graph weft.Graph
---@return string bytes
function format.store(snapshot, graph)
  if graph.objects.n + graph.states.n == 0 then
    return ""
  end
  local text = format.write(graph)
  errors.check(C.weft_snapshot_set_section(snapshot, ffi.new("weft_section", SECTION, text, #text)))
  return text
end

jit.off(true, true)

return format
