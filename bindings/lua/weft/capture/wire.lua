-- The strings that go from a sender to its receivers. They never leave the process.
--
-- A string is a run of segments. A segment is doubles (its serial, its count of words, its count of
-- bytes, then the words), followed by the bytes of the strings that those words mention.

local ffi = require("ffi")

local wire = {}

-- Operations, with their operands. Nodes are made before anything refers to them.
wire.RESET = 1 -- the segment is a snapshot: nodes that it does not make are gone
wire.TABLE = 2 -- id, name
wire.CELL = 3 -- id
wire.SCOPE = 4 -- id, a library's name, "require" for modules, or nil for an environment
wire.CODE = 5 -- id, dump
wire.HANDLE = 6 -- id, text
wire.NAMED = 7 -- id, names
wire.FUNCTION = 8 -- id, code, scope, whether it recurs, whether it is direct, count, cells
wire.SET_ENTRY = 9 -- table, key, value
wire.SET_SHAPE = 10 -- table, length, metatable
wire.SET_CELL = 11 -- cell, value
wire.SET_SLOT = 12 -- scope, name, value
wire.SET_ROOT = 13 -- root, function or nil
wire.FREE = 14 -- id

-- A function is direct if all it does with these globals is to read their fields. It cannot write
-- to them, so it may skip their proxies, which saves a few percent in a body full of math.sqrt.
wire.DIRECT_GLOBALS = { math = true, bit = true }

local NIL, FALSE, TRUE, NUMBER, STRING, NODE = 0, 1, 2, 3, 4, 5
local HEADER, WORD = 3, 8
local FIRST_CAPACITY, KEPT_CAPACITY = 256, 65536
local words_type, words_pointer = ffi.typeof("double[?]"), ffi.typeof("const double *")

---@class weft.capture.Writer
---@field private nodes table<any, { id: integer }>
---@field private words ffi.cdata*
---@field private capacity integer
---@field private count integer
---@field private strings string[]
---@field private bytes integer
local Writer = {}
Writer.__index = Writer

---@param nodes table<any, { id: integer }> the node of each value that is not a primitive
---@return weft.capture.Writer
function wire.writer(nodes)
  local writer = setmetatable({ nodes = nodes, capacity = math.huge }, Writer)
  writer:clear()
  return writer
end

function Writer:clear()
  if self.capacity > KEPT_CAPACITY then
    self.words, self.capacity = words_type(FIRST_CAPACITY), FIRST_CAPACITY
  end
  self.count, self.bytes = HEADER, 0
  if not self.strings or self.strings[1] then
    self.strings = {}
  end
end

---@param first number
---@param second number
function Writer:put(first, second)
  local count = self.count
  if count + 2 > self.capacity then
    local grown = words_type(self.capacity * 2)
    ffi.copy(grown, self.words, count * WORD)
    self.words, self.capacity = grown, self.capacity * 2
  end
  self.words[count], self.words[count + 1] = first, second
  self.count = count + 2
end

---@param value any
function Writer:value(value)
  local kind = type(value)
  if kind == "number" then
    self:put(NUMBER, value)
  elseif kind == "string" then
    self:put(STRING, #value)
    self.strings[#self.strings + 1] = value
    self.bytes = self.bytes + #value
  elseif kind == "boolean" then
    self:put(value and TRUE or FALSE, 0)
  elseif kind == "nil" then
    self:put(NIL, 0)
  else
    self:node(self.nodes[value])
  end
end

---@param node { id: integer }
function Writer:node(node)
  self:put(NODE, node.id)
end

---@return boolean
function Writer:is_empty()
  return self.count == HEADER
end

--- Ends the segment, and starts the next.
---@param serial integer
---@return string
function Writer:finish(serial)
  local padding = -self.bytes % WORD
  self.words[0], self.words[1], self.words[2] = serial, self.count, self.bytes + padding
  local segment = ffi.string(self.words, self.count * WORD)
  if self.bytes > 0 then
    segment = segment .. table.concat(self.strings) .. ("\0"):rep(padding)
  end
  self:clear()
  return segment
end

---@class weft.capture.Reader
---@field private nodes table<integer, any>
---@field private text string
---@field private words ffi.cdata*
---@field private at integer the next word
---@field private stop integer the end of the segment's words
---@field private byte integer the next string
---@field private following integer the next segment
local Reader = {}
Reader.__index = Reader

---@param nodes table<integer, any> the value of each node
---@return weft.capture.Reader
function wire.reader(nodes)
  return setmetatable({ nodes = nodes }, Reader)
end

---@param text string
function Reader:open(text)
  self.text, self.words, self.following = text, ffi.cast(words_pointer, text), 0
end

--- Moves to the next segment.
---@return integer? serial nil at the end
---@return boolean? is_snapshot
function Reader:segment()
  local start, words = self.following, self.words
  if start * WORD >= #self.text then
    self.text = ""
    return nil
  end
  self.at, self.stop = start + HEADER, start + words[start + 1]
  self.byte, self.following = self.stop * WORD, self.stop + words[start + 2] / WORD
  return words[start], words[self.at] == wire.RESET
end

---@return number? first nil at the end of the segment
---@return number? second
function Reader:take()
  local at = self.at
  if at >= self.stop then
    return nil
  end
  self.at = at + 2
  return self.words[at], self.words[at + 1]
end

---@return any
function Reader:value()
  local tag, payload = self:take()
  if tag == NUMBER then
    return payload
  elseif tag == NODE then
    return self.nodes[payload]
  elseif tag == STRING then
    self.byte = self.byte + payload
    return self.text:sub(self.byte - payload + 1, self.byte)
  elseif tag == NIL then
    return nil
  end
  return tag == TRUE
end

-- Its one caller is not compiled, so its traces would end at each return.
jit.off(Reader.value)

return wire
