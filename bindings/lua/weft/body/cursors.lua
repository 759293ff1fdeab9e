-- Rows for an `each` body that has a loop of its own.
--
-- A row is a small FFI object, which compiled code normally never makes. But an inner loop is a
-- trace of its own, and a row that lives across it is allocated, for each entity. So such a body
-- gets the same row objects again and again, with a new address written into them.
--
-- The JIT takes that address for constant, and would reuse one that it has read from an object.
-- Hence there are two objects for each term, chosen by a counter in memory: no trace can tell that
-- it has seen the object before.

local ffi = require("ffi")
local instructions = require("weft.luajit.instructions")
local references = require("weft.luajit.references")
local replacements = require("weft.luajit.replacements")

local cursors = {}

local MOST_FUNCTIONS = 64

--- Whether a function has a loop, or captures one that has. A wrong answer only costs time.
---@param body function
---@return boolean
function cursors.are_needed(body)
  if not references.can_move then
    return false
  end
  local found, seen = { body }, { [body] = true }
  for _, replacement in pairs(replacements) do
    seen[replacement] = true
  end
  for _, fn in ipairs(found) do
    if instructions.has_loop(fn) then
      return true
    end
    for index = 1, debug.getinfo(fn, "u").nups do
      local _, value = debug.getupvalue(fn, index)
      if type(value) == "function" and not seen[value] and #found < MOST_FUNCTIONS then
        found[#found + 1], seen[value] = value, true
      end
    end
  end
  return false
end

--- Sets generated code up for cursors.
---@param values table receives what the code needs
---@param terms integer
function cursors.start(values, terms)
  local turns, places = ffi.new("int32_t[1]"), ffi.new("const void **[?]", 2 * terms + 2)
  table.insert(values.anchors, { turns, places })
  values.turns, values.places = ffi.cast("int32_t *", turns), ffi.cast("const void ***", places)
  values.band, values.cursors = bit.band, {}
  for index = 1, 2 * terms + 1 do
    values.cursors[index] = false
  end
end

--- The code that comes first, for each row.
cursors.TURN = "local turn = band(turns[0] + 1, 0xffff) turns[0] = turn turn = band(turn, 1)"

--- Makes the cursors of one term.
---@param values table
---@param index integer
---@param pointer ffi.ctype*
function cursors.add(values, index, pointer)
  for position = 2 * index, 2 * index + 1 do
    values.cursors[position], values.places[position] = references.new(pointer)
  end
end

---@param index integer of the term
---@param address string an expression for the row's address
---@return string code that points a cursor there
---@return string expression for that cursor
function cursors.point(index, address)
  local position = ("[%d + turn]"):format(2 * index)
  return ("places%s[0] = %s"):format(position, address), "cursors" .. position
end

jit.off(true, true)

return cursors
