-- The code that gives one batch to a function, for a system's driver and for an owner's query.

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
local LEAD_IN = "for _ = 1, 6 do end\n"

--- Code that runs `code` for as long as the expression `advance` is true.
---@param kind string of the body. An `each` has a loop over its rows, and needs no other to lead in
---@param advance string
---@param code string
---@return string
function loops.pull(kind, advance, code)
  return (kind == "each" and "" or LEAD_IN) .. source.fill(PULL, { advance = advance, code = code })
end

-- The columns go through memory at a fixed address. As locals they would be allocated for each
-- batch, where the outer loop's trace hands over to the inner one's.
local EACH = [[
local n
do
  local batch = $batch
  n = batch.count
  $copies
end
for i = 0, n - 1 do
  $loads
  body($arguments)
end
]]

local function load_of(realm, values, index, argument)
  local info = argument.type and realm.infos[argument.type]
  local column = ("cast(type%d, columns[%d])"):format(index, index)
  local ctype, first, row = "const int64_t *", "", column .. "[i]"
  if not info then
    row = "tonumber(" .. row .. ")"
  elseif info.kind == "tag" then
    row = "true"
  elseif info.kind == "object" then
    ctype, values.objects, row = "const uint32_t *", realm.objects.values, "objects[" .. row .. "]"
  else
    ctype = argument.writable and info.row_pointer or info.const_pointer
    if values.cursors then
      first, row = cursors.add(values, index, ctype, column .. " + i")
    end
  end
  values["type" .. index] = ffi.typeof(ctype)
  local text = argument.optional and "local a$i if columns[$i] ~= nil then $first a$i = $row end"
    or "$first local a$i = $row"
  return source.fill(text, { i = index, first = first, row = row })
end

local function address_of(argument)
  return argument.column and ("batch.columns[%d]"):format(argument.column) or "batch.entities"
end

--- Code that calls `body` for each row of a batch.
---@param realm weft.Realm
---@param list weft.Argument[]
---@param values table receives what the code needs
---@param batch string an expression for the weft_batch
---@param first? string the body's first argument
---@return string
function loops.each(realm, list, values, batch, first)
  local copies, loads, names = {}, {}, { first }
  -- The owner's code can keep a row in a variable, and would be surprised to see it change.
  if realm.thread_index and cursors.are_needed(values.body) then
    loads[1] = cursors.start(values, #list)
  end
  for index, argument in ipairs(list) do
    copies[index] = ("columns[%d] = %s"):format(index, address_of(argument))
    loads[#loads + 1] = load_of(realm, values, index, argument)
    names[#names + 1] = "a" .. index
  end
  local memory = Columns(#list + 1)
  table.insert(values.anchors, memory)
  values.cast, values.tonumber = ffi.cast, tonumber
  values.columns = ffi.cast(COLUMNS, memory)
  return source.fill(EACH, {
    batch = batch,
    copies = table.concat(copies, "\n"),
    loads = table.concat(loads, "\n"),
    arguments = table.concat(names, ", "),
  })
end

local BATCH = [[
local n $declarations
do
  local batch = $batch
  n = batch.count
  $binds
end
body($arguments)
]]

--- Code that calls `body` once for a batch. `values.slot` is where its views expire.
--- The parameters are those of loops.each.
---@return string
function loops.batch(realm, list, values, batch, first)
  local declarations, binds, names = {}, {}, { first }
  names[#names + 1] = "n"
  for index, argument in ipairs(list) do
    local text = "a%d = bind(column%d, %s, n, slot)"
    values["column" .. index] = views.column(realm, argument)
    declarations[index] = ", a" .. index
    binds[index] = text:format(index, index, address_of(argument))
    names[#names + 1] = "a" .. index
  end
  values.bind = views.bind
  return source.fill(BATCH, {
    batch = batch,
    declarations = table.concat(declarations),
    binds = table.concat(binds, "\n"),
    arguments = table.concat(names, ", "),
  })
end

jit.off(true, true)

return loops
