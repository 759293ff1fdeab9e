-- The code that gives one batch to a function, for a system's driver and for an owner's query.

local advice = require("weft.advice")
local cursors = require("weft.body.cursors")
local ffi = require("ffi")
local source = require("weft.source")
local views = require("weft.data.views")

local loops = {}

local Columns, COLUMNS = ffi.typeof("const void *[?]"), ffi.typeof("const void **")

-- A numeric loop, because a trace can lead into that, but not into a `while`.
local PULL = [[
for _ = 1, 1e15 do
  if not $advance then break end
  $code
end
]]

-- The JIT begins a trace at a loop that repeats often, or at a function's start if no loop follows.
-- With a single unit neither works. But it compiles whatever follows the exit of a compiled loop.
loops.LEAD_IN = "for _ = 1, 6 do end\n"

--- Code that runs `code` for as long as the expression `advance` is true.
---@param kind string of the body. An `each` has a loop over its rows, and needs no other to lead in
---@param advance string
---@param code string
---@return string
function loops.pull(kind, advance, code)
  local loop = source.fill(PULL, { advance = advance, code = code })
  return kind == "each" and loop or loops.LEAD_IN .. loop
end

--- The code that follows a call of the script's function.
---@param values table has a `lender` if rows are leased
---@return string
function loops.end_of_call(values)
  return values.lender and " lender.expire()" or ""
end

-- The columns go through memory at a fixed address. As locals they would be allocated for each
-- batch, where the outer loop's trace hands over to the inner one's.
local EACH = [[
local n
do
  local batch = $batch
  n = batch.count
  tally[0] = tally[0] + n
  $copies
end
for i = 0, n - 1 do
  $loads
  body($arguments)$finish
end
]]

local IDS, OBJECT_SLOTS = ffi.typeof("const int64_t *"), ffi.typeof("const uint32_t *")

-- Gives `values` what one argument needs, and returns how it is loaded.
local function provide(realm, values, index, argument)
  local info, name = argument.type and realm.infos[argument.type], "type" .. index
  if not info or info.kind == "tag" or info.kind == "relation" then
    values[name] = IDS
    return info and "tag" or "entity"
  elseif info.kind == "object" then
    values[name], values.objects = OBJECT_SLOTS, realm.objects.values
    return "object"
  end
  values[name] = argument.writable and info.row_pointer or info.const_pointer
  if values.cursors then
    cursors.add(values, index, values[name])
  end
  return values.cursors and "cursor" or values.lender and "leased" or "row"
end

local ROWS = { entity = "tonumber(%s[i])", tag = "true", object = "objects[%s[i]]", row = "%s[i]" }
ROWS.leased = "lender.lend(%s[i])"

local ABOVE = [[
local a$i
if cast(ADDRESSES, columns[$i])[i] ~= nil then $first a$i = $row end
]]

local function load_above(way, index)
  local address = ("cast(type%d, cast(ADDRESSES, columns[%d])[i])"):format(index, index)
  local parts = { i = index, first = "", row = address .. "[0]" }
  if way == "cursor" then
    parts.first, parts.row = cursors.point(index, address)
  end
  return source.fill(ABOVE, parts)
end

local function load_of(way, index, argument)
  if argument.above then
    return load_above(way, index)
  end
  local column = ("cast(type%d, columns[%d])"):format(index, index)
  local parts = { i = index, first = "" }
  if way == "cursor" then
    parts.first, parts.row = cursors.point(index, column .. " + i")
  else
    parts.row = ROWS[way]:format(column)
  end
  local text = argument.optional and "local a$i if columns[$i] ~= nil then $first a$i = $row end"
    or "$first local a$i = $row"
  return source.fill(text, parts)
end

local function address_of(argument)
  return argument.column and ("batch.columns[%d]"):format(argument.column) or "batch.entities"
end

local function write_each(list, ways, values, batch, first)
  local copies, loads, names = {}, { values.cursors and cursors.TURN }, { first }
  for index, argument in ipairs(list) do
    copies[index] = ("columns[%d] = %s"):format(index, address_of(argument))
    loads[#loads + 1] = load_of(ways[index], index, argument)
    names[#names + 1] = "a" .. index
  end
  return source.fill(EACH, {
    batch = batch,
    copies = table.concat(copies, "\n"),
    loads = table.concat(loads, "\n"),
    finish = loops.end_of_call(values),
    arguments = table.concat(names, ", "),
  })
end

-- The code names no type, so most systems find theirs here.
local written = {}

--- Code that calls `body` for each row of a batch.
---@param realm weft.Realm
---@param list weft.Argument[]
---@param values table receives what the code needs
---@param batch string an expression for the weft_batch
---@param first? string the body's first argument
---@return string
function loops.each(realm, list, values, batch, first)
  -- The owner's code can keep a row in a variable, and would be surprised to see it change.
  if realm.thread_index and not values.lender and cursors.are_needed(values.body) then
    cursors.start(values, #list)
  end
  local ways, key = {}, batch .. (first or "") .. (values.cursors and "+" or "")
  key = key .. loops.end_of_call(values)
  for index, argument in ipairs(list) do
    ways[index] = provide(realm, values, index, argument)
    key = key
      .. (argument.above and "^" or argument.optional and "?" or " ")
      .. ways[index]
      .. (argument.column or "")
  end
  local memory = Columns(#list + 1)
  table.insert(values.anchors, memory)
  values.cast, values.tonumber, values.tally = ffi.cast, tonumber, advice.tally
  values.columns, values.ADDRESSES = ffi.cast(COLUMNS, memory), COLUMNS
  written[key] = written[key] or write_each(list, ways, values, batch, first)
  return written[key]
end

local BATCH = [[
local n $declarations
do
  local batch = $batch
  n = batch.count
  tally[0] = tally[0] + n
  $binds
end
body($arguments)$finish
]]

--- Code that calls `body` once for a batch. `values.slot` is where its views expire.
--- The parameters are those of loops.each.
---@return string
function loops.batch(realm, list, values, batch, first)
  local declarations, binds, names = {}, {}, { first }
  names[#names + 1] = "n"
  for index, argument in ipairs(list) do
    local text = "a%d = bind(column%d, %s, n, slot)"
    values["column" .. index] = views.column(realm, argument, values.lender)
    declarations[index] = ", a" .. index
    binds[index] = text:format(index, index, address_of(argument))
    names[#names + 1] = "a" .. index
  end
  values.bind, values.tally = views.bind, advice.tally
  return source.fill(BATCH, {
    batch = batch,
    declarations = table.concat(declarations),
    binds = table.concat(binds, "\n"),
    finish = loops.end_of_call(values),
    arguments = table.concat(names, ", "),
  })
end

jit.off(true, true)

return loops
