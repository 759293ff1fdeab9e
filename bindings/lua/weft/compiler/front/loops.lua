-- The translation of loops. A loop becomes one of three things:
--
-- - Its rounds one after the other, if they are few and known while compiling.
-- - The loop over the rows, with a round in each lane, if it is the outermost `for` of a body that
--   is given many rows.
-- - A loop of the IR, which goes on until no lane wants another round.

local cells = require("weft.compiler.front.cells")
local fields = require("weft.compiler.data.fields")
local numbers = require("weft.compiler.ir.numbers")
local paths = require("weft.compiler.front.paths")
local places = require("weft.compiler.data.places")
local rows = require("weft.compiler.data.rows")
local shapes = require("weft.data.shapes")
local states = require("weft.compiler.front.states")
local values = require("weft.compiler.front.values")

local NIL = values.NIL

--- One loop in hand.
---@class weft.compiler.Run
---@field loop weft.luajit.Loop
---@field key string
---@field waiting weft.compiler.Waiting of the code around it
---@field walk fun(waiting: weft.compiler.Waiting) translates its body

local function leave(run, state, path)
  states.send(run.waiting, run.loop.stop + 1, states.copy(state, path or state.path, run.loop.base))
end

-- A state for the start of a round.
local function begin(run, state, path, variables)
  local loop = run.loop
  local copy = states.copy(state, path, loop.base)
  for index = 1, variables and (loop.variables or 1) or 0 do
    states.set(copy, loop.base + 2 + index, variables[index] or NIL)
  end
  return copy
end

local function unroll(t, run, state, item)
  local round, variables = 1, item(1)
  while state and variables do
    local inner = { [run.loop.first] = { begin(run, state, state.path, variables) } }
    run.walk(inner)
    state = states.take(t, inner, run.loop.again)
    for _, position in ipairs(states.positions(inner)) do
      states.send(run.waiting, position, assert(states.take(t, inner, position)))
    end
    t.path = state and state.path or t.path
    round, variables = round + 1, state and item(round + 1)
  end
  if state then
    leave(run, state)
  end
end

-- Sets the lanes aside that make no round at all. Returns whether any others may be left.
local function enter(t, run, state, condition)
  local yes, no = paths.split(t.ir, state.path, condition)
  if no then
    leave(run, state, no)
  end
  t.path = yes or t.path
  return yes ~= nil
end

--- How a loop of the IR counts its rounds.
---@class weft.compiler.Counter
---@field is_even? boolean the count is the same for all lanes
---@field start? function gives the variables of a round, and perhaps the lanes that make it
---@field test? fun(): weft.compiler.Node the lanes that want another round
---@field word? weft.compiler.Node instead of `test`, another round follows if this is below `limit`
---@field limit? weft.compiler.Node

local function carry_registers(t, run, open, state)
  local first = states.copy(state, t.path, run.loop.base)
  for _, index in ipairs(run.loop.assigned) do
    if first[index] then
      local carrier = cells.carry(t, open, run.key .. "#" .. index, first[index])
      carrier.register, first[index] = index, carrier.value
      table.insert(open.carriers, carrier)
    end
  end
  return first
end

local function hand_on(t, open, continued)
  for _, carrier in ipairs(open.carriers) do
    local last = carrier.cell and carrier.cell.value or continued[carrier.register]
    cells.hand_on(t, carrier, last or t:decline("a loop jumps past a local variable"))
  end
end

-- Lanes leave a loop in different rounds. Each exit gathers its lanes, and what they had then.
local function take_exit(t, run, open, position, state)
  local ir, mask = t.ir, paths.mask(t.ir, state.path)
  local exit = { position = position, mask = mask }
  exit.state = position == states.RETURNED and state
    or states.copy(state, state.path, run.loop.base)
  if t.rows then
    local left = ir:phi(open.block, ir.FALSE, false)
    left.next = ir:add("either", left, mask)
    exit.mask = left.next
    for index = 0, exit.state.top - 1 do
      exit.state[index] = state[index] and cells.take_out(t, open, mask, state[index])
    end
  end
  return exit
end

local function send_exits(t, run, exits, path)
  for number, exit in ipairs(exits) do
    local own = path
    if path and number < #exits then
      own, path = paths.split(t.ir, path, exit.mask)
    end
    if own then
      exit.state.path = own
      states.send(run.waiting, exit.position, exit.state)
    end
  end
end

local function walk_round(t, run, first, counter, block)
  local inner, variables, filter = {}, nil, nil
  if counter.start then
    variables, filter = counter.start(block)
  end
  local yes, no = paths.split(t.ir, t.path, filter or t.ir.TRUE)
  inner[run.loop.first] = yes and { begin(run, first, yes, variables) }
  if no then
    states.send(inner, run.loop.again, begin(run, first, no))
  end
  run.walk(inner)
  return inner, states.take(t, inner, run.loop.again)
end

local MOST_ROUNDS = 2 ^ 20

-- A lane may be one that Lua would never reach, or may have missed what an earlier lane does. Its
-- loop need not end then, so a very long one is left to Lua.
local function close_loop(t, goes_on, counter)
  local ir = t.ir
  if counter.word or not t.rows then
    return ir:close_loop(goes_on, counter.word, counter.limit)
  end
  local round = ir:phi(ir.block, ir:word(0), true)
  round.next = ir:add("wadd", round, ir:word(1))
  ir:close_loop(goes_on, round.next, ir:word(MOST_ROUNDS))
  ir:effect({ goes_on, ir.FALSE, op = "require" })
end

---@param counter weft.compiler.Counter
local function repeat_rounds(t, run, state, counter)
  local ir, loop, entered, mask = t.ir, run.loop, t.path, t:mask()
  local open = rows.open_loop(t, run.key)
  local active = (loop.has_exits or not counter.is_even) and ir:phi(open.block, mask, not t.rows)
  t.path = active and paths.part(entered, active) or entered
  t.path.mask = active or mask
  local inner, continued =
    walk_round(t, run, carry_registers(t, run, open, state), counter, open.block)
  local goes_on = ir.FALSE
  if continued then
    local test = counter.test and counter.test() or ir.TRUE
    t.path = continued.path
    hand_on(t, open, continued)
    goes_on = ir:add("both", active and t:mask() or counter.word and ir.TRUE or mask, test)
    local _, done = paths.split(ir, t.path, test)
    if done and not counter.is_even then
      states.send(inner, loop.stop + 1, states.copy(continued, done, loop.base))
    end
  end
  local exits = {}
  for number, position in ipairs(states.positions(inner)) do
    exits[number] = take_exit(t, run, open, position, states.take(t, inner, position))
  end
  if continued and counter.is_even then
    exits[#exits + 1] =
      { position = loop.stop + 1, state = states.copy(continued, entered, loop.base) }
  end
  if active then
    active.next = goes_on
  end
  close_loop(t, goes_on, counter)
  t.loops[#t.loops] = nil
  send_exits(t, run, exits, entered)
end

-- Counts with a word from `first` up to `stop`, for all lanes. Without lanes it makes one round.
local function count_words(t, first, stop, variables_of)
  local ir = t.ir
  local counter = { is_even = true, limit = ir:add("if_any", t:mask(), stop, first) }
  function counter.start(block)
    local word = ir:phi(block, first, true)
    word.next = ir:add("wadd", word, ir:word(1))
    counter.word = word.next
    return variables_of(word, block)
  end
  return counter
end

local function count_numbers(t, first, last, step, is_inside)
  local ir, number = t.ir, nil
  local counter = { is_even = first.is_uniform and last.is_uniform and step.is_uniform }
  function counter.start(block)
    number = ir:phi(block, first, first.is_uniform and step.is_uniform)
    number.next = ir:add("add", number, step)
    number.is_whole = numbers.is_whole(first) and numbers.is_whole(step)
    return values.list(number)
  end
  function counter.test()
    return is_inside(assert(number).next)
  end
  return counter
end

local function sum_place(t, index)
  local label = "a variable that all rows add to"
  t.facts.sums[index] = t.facts.sums[index]
    or shapes.scalar("double", label, { name = label, kind = "" })
  local base = t.ir:add("wadd", t.ir.frame, t.ir:word(t.ir:reserve(8)))
  return places.of({
    shape = t.facts.sums[index],
    base = base,
    is_writable = true,
    is_private = true,
  })
end

local SHARED_VARIABLE = "each row needs a variable that the row before it has set; only add to one"

-- A number that the rows add to lives in the frame meanwhile, where it is updated in their order.
local function run_rows(t, run, state, first, stop)
  local ir, loop, sums = t.ir, run.loop, {}
  t.row_loop, stop = run.key, ir:add("if_any", t:mask(), stop, first)
  for _, index in ipairs(loop.assigned) do
    if state[index] and state[index].kind ~= "number" then
      t:decline(SHARED_VARIABLE)
    elseif state[index] then
      sums[#sums + 1] = { index = index, place = sum_place(t, run.key .. "#" .. index) }
      fields.write(t, sums[#sums].place, state[index])
    end
  end
  local scope = rows.open(t, run.key, first, stop)
  local round = begin(run, state, t.path, { scope.index })
  for _, sum in ipairs(sums) do
    round[sum.index] = fields.read(t, sum.place)
  end
  local inner = { [loop.first] = { round } }
  run.walk(inner)
  local continued = states.take(t, inner, loop.again)
    or t:decline("its loop always raises an error")
  t.path = scope.path
  for _, sum in ipairs(sums) do
    local last = continued[sum.index]
    if not (last and last.kind == "number" and assert(fields.write(t, sum.place, last)).steps) then
      t:decline(SHARED_VARIABLE)
    end
  end
  rows.close(t)
  t.row_loop, state = nil, states.copy(state, t.path, loop.base)
  for _, sum in ipairs(sums) do
    state[sum.index] = fields.read(t, sum.place)
  end
  leave(run, state)
end

-- The word after a loop's last, if its bound is known to be in range or is checked now.
local function stop_word(t, last)
  local ir, word = t.ir, numbers.word_of(t.ir, last)
  if not word then
    ir:add("require", t:mask(), numbers.is_below(ir, last, 2 ^ 40))
    word = ir:add("to_word", numbers.round(ir, "floor", last))
  end
  return ir:add("wadd", word, ir:word(1))
end

local MOST_UNROLLED, MOST_PINNED, MOST_INSTRUCTIONS = 8, 64, 400

local function try_unrolling(t, run, state, first, last, step)
  local from, to, by = t:constant(first), t:constant(last), t:constant(step)
  local rounds = from and to and by and (to - from) / by + 1
  local size = rounds and rounds * (run.loop.last - run.loop.first + 1)
  local is_short = rounds and rounds <= MOST_UNROLLED and size <= MOST_INSTRUCTIONS
  if
    not (is_short or rounds and t.facts.pins and rounds <= MOST_PINNED)
    or not (math.abs(from) < 2 ^ 40 and math.abs(by) > 2 ^ -10)
  then
    return false
  end
  unroll(t, run, state, function(round)
    from = round > 1 and from + by or from
    return (by > 0 and from <= to or by < 0 and from >= to) and { t.ir:constant(from) } or nil
  end)
  return true
end

local function run_numbers(t, run, state)
  local ir, base = t.ir, run.loop.base
  local first, last, step =
    t:number(state[base]), t:number(state[base + 1]), t:number(state[base + 2])
  if try_unrolling(t, run, state, first, last, step) then
    return
  end
  local is_rising = ir:add("lt", ir:constant(0), step)
  local function is_inside(number)
    return ir:add("select", is_rising, ir:add("le", number, last), ir:add("le", last, number))
  end
  -- What LuaJIT does at a NaN or a step of zero is left to it.
  t:require(ir:add("lt", ir:constant(0), numbers.abs(ir, step)))
  t:require(
    numbers.word_of(ir, first) and numbers.word_of(ir, last) and ir.TRUE
      or ir:add("either", ir:add("le", first, last), ir:add("le", last, first))
  )
  if not enter(t, run, state, is_inside(first)) then
    return
  end
  local is_counted = step.value == 1 and first.is_uniform and last.is_uniform
  if is_counted and not (t.rows or run.loop.has_exits or t.facts.serial[run.key]) then
    -- A row's number is never -0.
    ir:add("require", t:mask(), ir:add("ieq", ir:add("add", first, ir:constant(0)), first))
    return run_rows(t, run, state, numbers.exact_word(ir, t:mask(), first), stop_word(t, last))
  end
  local first_word = is_counted
    and 1 / (first.value or 1) ~= -math.huge
    and numbers.word_of(ir, first)
  if not first_word then
    return repeat_rounds(t, run, state, count_numbers(t, first, last, step, is_inside))
  end
  repeat_rounds(
    t,
    run,
    state,
    count_words(t, first_word, stop_word(t, last), function(word)
      return values.list(numbers.from_word(ir, word))
    end)
  )
end

local function run_iterator(t, run, state)
  local ir, iterator = t.ir, state[run.loop.base]
  if
    iterator.kind ~= "iterator"
    or iterator.is_used
    or iterator.born < (t.loops[#t.loops] or iterator).born
  then
    t:decline("it loops with an iterator of its own; use ipairs, or a numeric for")
  end
  iterator.is_used = true
  if iterator.item then
    unroll(t, run, state, iterator.item)
  elseif enter(t, run, state, ir:add("igt", ir:add("splat", iterator.count), ir:bits(0))) then
    repeat_rounds(t, run, state, count_words(t, ir:word(0), iterator.count, iterator.variables))
  end
end

--- Translates a loop for the state that has come to its start.
---@param t weft.compiler.Trace
---@param run weft.compiler.Run
---@param state weft.compiler.State
local function translate(t, run, state)
  if run.loop.kind == "number" then
    run_numbers(t, run, state)
  elseif run.loop.kind == "iterator" then
    run_iterator(t, run, state)
  else
    repeat_rounds(t, run, state, {})
  end
end

jit.off(true, true)

return translate
