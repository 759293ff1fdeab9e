-- A state is a path with the values of a function's registers. States wait at the position that
-- they have jumped to, and are joined when the translation gets there.

local paths = require("weft.compiler.front.paths")
local values = require("weft.compiler.front.values")

local states = {}

--- Its registers are its integer keys, from 0. One that holds nothing any more is nil.
---@class weft.compiler.State
---@field [integer] weft.compiler.Value
---@field path weft.compiler.Path
---@field top integer no register from here up holds anything

--- The states that wait, by position.
---@alias weft.compiler.Waiting table<number, weft.compiler.State[]>

--- The position of the states that have returned. Their register 0 has the list of results.
states.RETURNED = math.huge

--- A state with the registers below `top`.
---@param state weft.compiler.State
---@param path weft.compiler.Path
---@param top integer
---@return weft.compiler.State
function states.copy(state, path, top)
  local copy = { path = path, top = math.min(top, state.top) }
  for index = 0, copy.top - 1 do
    copy[index] = state[index]
  end
  return copy
end

---@param state weft.compiler.State
---@param index integer
---@param value any
function states.set(state, index, value)
  state[index] = value
  if index >= state.top then
    state.top = index + 1
  end
end

---@param waiting weft.compiler.Waiting
---@param position number
---@param state weft.compiler.State
function states.send(waiting, position, state)
  waiting[position] = waiting[position] or {}
  table.insert(waiting[position], state)
end

--- Removes the states that wait at a position, and returns them as one.
---@param t weft.compiler.Trace
---@param waiting weft.compiler.Waiting
---@param position number
---@return weft.compiler.State?
function states.take(t, waiting, position)
  local list = waiting[position]
  waiting[position] = nil
  if not (list and list[2]) then
    return list and list[1]
  end
  local ir, joined = t.ir, list[#list]
  local path, ancestor = paths.join(ir, list)
  for number = #list - 1, 1, -1 do
    local other, condition = list[number], nil
    for index = 0, joined.top - 1 do
      local own, others = joined[index], other[index]
      if own ~= others then
        condition = condition or paths.within(ir, other.path, ancestor)
        joined[index] = own and others and values.merge(ir, condition, others, own) or nil
      end
    end
  end
  joined.path = path
  return joined
end

--- The positions at which states wait, in order.
---@param waiting weft.compiler.Waiting
---@return number[]
function states.positions(waiting)
  local positions = {}
  for position in pairs(waiting) do
    positions[#positions + 1] = position
  end
  table.sort(positions)
  return positions
end

jit.off(true, true)

return states
