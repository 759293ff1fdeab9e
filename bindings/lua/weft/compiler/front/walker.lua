-- Goes through a function's instructions in their order, with all the paths that reach each, and
-- inlines the functions that it calls.

local bytecode = require("weft.luajit.bytecode")
local cells = require("weft.compiler.front.cells")
local operators = require("weft.compiler.front.operators")
local paths = require("weft.compiler.front.paths")
local states = require("weft.compiler.front.states")
local tables = require("weft.compiler.front.tables")
local translate_loop = require("weft.compiler.front.loops")
local values = require("weft.compiler.front.values")

local NIL, set = values.NIL, states.set

local walker = {}

---@class weft.compiler.Call
---@field fn weft.compiler.Value
---@field code weft.luajit.Code
---@field key string the positions of the calls that led here
---@field position integer
---@field arguments weft.compiler.Value
---@field spread? weft.compiler.Value all that the last call or `...` gave

local function read(t, state, operand)
  if type(operand) == "table" then
    return values.literal(t.ir, operand[1])
  end
  return state[operand] or t:decline("it jumps past a local variable")
end

--- Each returns true if the state has gone elsewhere than to the next instruction.
---@type table<string, fun(t: weft.compiler.Trace, step, state, call, waiting): boolean?>
local DO = {}

function DO.nothing() end

function DO.unsupported(t, step)
  t:decline("%s", step.reason)
end

function DO.move(t, step, state)
  set(state, step.to, read(t, state, step.from))
end

function DO.clear(_, step, state)
  for index = step.to, step.last do
    set(state, index, NIL)
  end
end

function DO.invert(t, step, state)
  set(state, step.to, t.ir:invert(t:truth(read(t, state, step.from))))
end

local function negate(t, value)
  return value.kind == "union" and t:each(value, negate)
    or operators.arithmetic(t, value, "unm", value)
end

function DO.negate(t, step, state)
  set(state, step.to, negate(t, read(t, state, step.from)))
end

function DO.length(t, step, state)
  set(state, step.to, operators.length(t, read(t, state, step.from)))
end

function DO.arithmetic(t, step, state)
  local left, right = read(t, state, step.left), read(t, state, step.right)
  set(state, step.to, operators.arithmetic(t, left, step.operator, right))
end

function DO.upvalue(t, step, state, call)
  set(state, step.to, t.captures:get(call.fn, "upvalue", step.index))
end

function DO.global(t, step, state, call)
  local name = read(t, state, step.from)
  local globals = t.captures:get(call.fn, "globals")
  local value = tables.get(t, globals, name)
  -- A worker's globals have an __index of Weft's, which is no use to inline.
  if value == NIL and t.job.is_shipped then
    t:decline('it reads the global "%s", which is not defined', name.text)
  end
  set(state, step.to, value ~= NIL and value or operators.index(t, globals, name))
end

function DO.table(t, step, state)
  local object = cells.new_table(t)
  for key, constant in next, step.template do
    cells.of(object, key).value = values.literal(t.ir, constant)
  end
  set(state, step.to, object)
end

function DO.get(t, step, state)
  set(state, step.to, operators.index(t, read(t, state, step.object), read(t, state, step.key)))
end

function DO.set(t, step, state)
  operators.assign(
    t,
    read(t, state, step.object),
    read(t, state, step.key),
    read(t, state, step.from)
  )
end

local function spread_of(t, call)
  if call.spread.is_ragged then
    t:decline(
      "it passes on all results of a function whose count of them varies; put the call in ()"
    )
  end
  return call.spread
end

function DO.append(t, step, state, call)
  for index, value in ipairs(spread_of(t, call)) do
    tables.set(t, state[step.object], t.ir:constant(step.index + index - 1) --[[@as any]], value)
  end
end

local function gather(t, step, state, call)
  local list = values.list()
  for index = 1, step.count do
    list[index] = read(t, state, step.first + index - 1)
  end
  for index, value in ipairs(step.spreads and spread_of(t, call) or {}) do
    list[step.count + index] = value
  end
  return list
end

local function deliver(state, call, first, count, list)
  call.spread = list
  for index = 1, count or 0 do
    set(state, first + index - 1, list[index] or NIL)
  end
end

local function leave(t, waiting, results)
  states.send(waiting, states.RETURNED, { [0] = results, top = 1, path = t.path })
  return true
end

function DO.call(t, step, state, call, waiting)
  local results = walker.call(t, read(t, state, step.callee), gather(t, step, state, call))
  if step.is_tail then
    return leave(t, waiting, results)
  end
  deliver(state, call, step.callee, step.results, results)
  return false
end

function DO.varargs(_, step, state, call)
  deliver(
    state,
    call,
    step.to,
    step.results,
    values.list(unpack(call.arguments, call.code.parameters + 1))
  )
end

function DO.leave(t, step, state, call, waiting)
  return leave(t, waiting, gather(t, step, state, call))
end

function DO.jump(t, step, state, _, waiting)
  states.send(waiting, step.target, states.copy(state, t.path, step.live))
  return true
end

function DO.branch(t, step, state, call, waiting)
  local ir, left, jump = t.ir, read(t, state, step.left), call.code[call.position + 1]
  local holds = step.test and operators.compare(t, left, step.test, read(t, state, step.right))
    or t:truth(left)
  local yes, no = paths.split(ir, t.path, holds)
  for index = 1, 2 do
    local path, is_taken = index == 1 and yes or index == 2 and no, (index == 2) == step.negated
    if path then
      local copy = states.copy(state, path, is_taken and jump.live or state.top)
      local value = (index == 1 and not step.test) and values.if_true(ir, left) or left
      copy[step.left] = copy[step.left] and value
      if is_taken and step.to then
        set(copy, step.to, value.kind == "boolean" and ir:constant(index == 1) or value)
      end
      states.send(waiting, is_taken and jump.target or call.position + 2, copy)
    end
  end
  return true
end

local MOST_NODES = 5000

local function run_block(t, call, state, waiting, last)
  local code, position = call.code, call.position
  repeat
    local step = code[position]
    call.position = position
    if DO[step.op](t, step, state, call, waiting) then
      return
    end
    position = position + 1
  until waiting[position] or code.loops[position] or position > last
  states.send(waiting, position, state)
end

local function walk(t, call, waiting, first, last, inside)
  for position = first, last do
    local state = waiting[position] and states.take(t, waiting, position)
    local loop = state and call.code.loops[position]
    if state then
      t.path, call.position = state.path, position
      if t.ir.count > MOST_NODES then
        t:decline("it is past the limit of %d operations; split it into two systems", MOST_NODES)
      elseif loop and loop ~= inside then
        local function walk_body(inner)
          walk(t, call, inner, loop.first, loop.last, loop)
          call.position = position
        end
        local run = { loop = loop, key = call.key .. position, waiting = waiting, walk = walk_body }
        t:attempt(translate_loop, t, run, state)
      else
        t:attempt(run_block, t, call, state, waiting, last)
      end
    end
  end
end

local MOST_DEPTH = 24

local function inline(t, fn, arguments)
  local code, outer, path = assert(bytecode.read(fn.read.object)), t.calls[#t.calls], t.path
  if #t.calls == MOST_DEPTH then
    t:decline("its calls go over %d deep; write a recursion as a loop", MOST_DEPTH)
  end
  local call = { fn = fn, code = code, arguments = arguments, position = 1 }
  call.key = outer and outer.key .. outer.position .. ":" or ""
  local state = { path = path, top = code.parameters }
  for index = 1, code.parameters do
    state[index - 1] = arguments[index] or NIL
  end
  local waiting = { { state } }
  t.calls[#t.calls + 1] = call
  walk(t, call, waiting, 1, #code)
  local returned = states.take(t, waiting, states.RETURNED)
  if next(waiting) then
    t:decline("it has a goto that the compiler cannot follow; write a loop")
  end
  -- The lanes that did not return have gone back to Lua, so the caller's path is as it was.
  t.calls[#t.calls], t.path = nil, path
  return returned and returned[0] or error(t.FAULT, 0)
end

--- Translates a call, and returns the list of its results.
---@param t weft.compiler.Trace
---@param callee weft.compiler.Value
---@param arguments weft.compiler.Value
---@return weft.compiler.Value
function walker.call(t, callee, arguments)
  local kind = callee.kind
  if kind == "function" then
    return inline(t, callee, arguments)
  elseif kind == "builtin" then
    return callee.translate(t, arguments)
  elseif kind == "union" then
    return t:each(callee, walker.call, arguments)
  elseif kind == "nil" or kind == "number" or kind == "boolean" then
    t:fault()
  end
  local handler = tables.handler(t, callee, "__call")
  if handler.kind ~= "function" then
    t:decline_value(callee, "it calls")
  end
  return inline(t, handler, values.list(callee, unpack(arguments)))
end

jit.off(true, true)

return walker
