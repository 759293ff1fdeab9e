-- The one encoding of values that cross VMs. Its strings never leave the process.
--
-- A string is a run of segments. A segment is doubles (its serial, its count of words, its count of
-- bytes, then the words), followed by the bytes of the strings that those words mention.

local ffi = require("ffi")

local wire = {}

-- What a sender tells its receivers, with the operands. Nodes are made before anything refers to
-- them. classify.lua says what the data of each kind of node is.
wire.RESET = 1 -- 0: the segment is a snapshot, and all earlier nodes are gone
wire.TABLE = 2 -- id, the room in its array and hash parts, a library's name
wire.CELL = 3 -- id
wire.SCOPE = 4 -- id, its role, or nil for an environment
wire.CODE = 5 -- id, dump
wire.FUNCTION = 6 -- id, code, scope, whether it recurs, count, cells
wire.HANDLE = 7 -- id, data
wire.NATIVE = 8 -- id, data
wire.CDATA = 9 -- id, data
wire.STAND_IN = 10 -- id, data
wire.SET_ENTRY = 11 -- table, key, value
wire.HIDE_ENTRY = 12 -- table, key, the type of its value
wire.SET_SHAPE = 13 -- table, length, the room in its array part, metatable
wire.SET_BYTES = 14 -- cdata, bytes
wire.SET_MASK = 15 -- table or cdata, mask
wire.SET_CELL = 16 -- cell, value
wire.SET_SLOT = 17 -- scope, name, value, what reading it raises
wire.SET_ROOT = 18 -- root, function or nil
wire.FREE = 19 -- id

-- In a mask, the bit of what the strings' metatable leads to. Bodies share the other bits.
wire.STRINGS_BIT = -2 ^ 31

--- The bit of a root's body.
---@param id integer
---@return integer
function wire.bit_of(id)
  return 2 ^ (id % 31)
end

-- The global that shipped code reads where it had an assignment, by its kind and name.
wire.ASSIGNMENT_NAME, wire.ASSIGNMENT_PATTERN = "\0%s %s", "^%z(%a+) (.*)"

local NIL, FALSE, TRUE, NUMBER, STRING, NODE, RECORD = 0, 1, 2, 3, 4, 5, 6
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

--- Writes plain data: a value that needs no node, or a tree of tables of those.
---@param value any
function Writer:data(value)
  if type(value) ~= "table" then
    return self:value(value)
  end
  self:put(RECORD, 0)
  for key, item in next, value do
    self:value(key)
    self:data(item)
  end
  self:put(NIL, 0)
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
---@field nodes table<integer, any>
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

--- Reads a value, or plain data.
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
  elseif tag == RECORD then
    local record = {}
    for key in self.value, self do
      record[key] = self:value()
    end
    return record
  end
  return tag == TRUE
end

local NO_NODES = {}
local data_writer

--- Plain data as a string for another VM.
---@param data any
---@return string
function wire.encode(data)
  data_writer = data_writer or wire.writer(NO_NODES)
  data_writer:clear()
  data_writer:data(data)
  return data_writer:finish(0)
end

---@param text string from wire.encode
---@return any
function wire.decode(text)
  local reader = wire.reader(NO_NODES)
  reader:open(text)
  reader:segment()
  return reader:value()
end

-- Their callers are not compiled, so their traces would end at each return.
jit.off(Reader.value)
jit.off(Writer.data)

return wire
