-- world:spawn_many, and the `row` that its `init` gets.

local C = require("weft.core")
local arguments = require("weft.arguments")
local assign = require("weft.data.assign")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local leases = require("weft.data.leases")
local reentry = require("weft.reentry")
local source = require("weft.source")
local states = require("weft.world.state")
local types = require("weft.data.types")
local values = require("weft.data.values")

local cast = ffi.cast
local BYTES, SLOT = ffi.typeof("uint8_t *"), ffi.typeof("const uint32_t *")
local BATCH = ffi.typeof("const weft_batch *")
local Cursor = ffi.typeof("struct { const weft_batch *batch; int32_t index; }")

local function locate(row, handle)
  local call = row["#call"]
  local column = call.columns[handle]
  if call.cursor.batch == nil then
    errors.fail("the row of spawn_many is used after init returned")
  elseif not column then
    errors.fail("%s is not among the values of this spawn_many", errors.show(handle))
  end
  return call.state.types[handle], call.cursor.batch.columns[column], call.cursor.index
end

local Row = {
  __index = function(row, handle)
    local info, address, index = locate(row, handle)
    if info.kind == "component" then
      local own, lender = cast(info.row_pointer, address)[index], row["#call"].lender
      return lender and lender.lend(own) or own
    end
    return info.kind == "tag" or row["#call"].state.objects.values[cast(SLOT, address)[index]]
  end,
  __newindex = function(row, handle, value)
    local info, address, index = locate(row, handle)
    if info.kind == "component" then
      assign.to_row(info.shape, cast(BYTES, address) + index * info.shape.size, value)
    else
      local call = row["#call"]
      call.world:set(tonumber(call.cursor.batch.entities[index]), handle, value)
    end
  end,
}

local LOOP = [[
return function(init, row, cursor, first)
  for i = 0, cursor.batch.count - 1 do
    cursor.index = i
    init(first + i, tonumber(cursor.batch.entities[i]), row)
  end
end
]]

-- Weak, as each reload brings new keys.
local loops = setmetatable({}, { __mode = "v" })

-- With `debug = true`. An error in `init` must end its lease too.
local function leasing(call, init)
  local slot = ffi.new("weft_lua_slot")
  call.lender = leases.lender(slot)
  return function(index, entity, row)
    local failed, raised = glue.protect(errors.pass, function()
      init(index, entity, row)
    end)
    C.weft_lua_expire(slot)
    if failed then
      error(raised, 0)
    end
  end
end

local function batch_filler(world, state, list, count, init)
  local key = glue.code_key(init)
  local loop = loops[key] or source.run("init", { tonumber = tonumber }, LOOP)
  loops[key] = loop
  ---@type any
  local cursor = Cursor()
  local call = { world = world, state = state, cursor = cursor, columns = {} }
  for index = 0, count - 1 do
    call.columns[types.by_id(state, list[index].type).handle] = index
  end
  init = state.debug and leasing(call, init) or init
  local row = setmetatable({ ["#call"] = call }, Row)
  return cursor,
    function(first, batch)
      cursor.batch = cast(BATCH, batch)
      loop(init, row, cursor, first)
    end
end

local function spawn_many(world, count, given, init)
  local state = states.of(world)
  arguments.integer(count, "the count of spawn_many", 0, C.WEFT_MAX_ENTITIES)
  if type(init) ~= "nil" then
    arguments.callback(init, "the init of spawn_many")
  end
  local seen = reentry.note()
  local length = values.all(state, given)
  local list, _anchor = values.copy(state, length, seen) -- luacheck: ignore 211
  local cursor, fill
  if init and reentry.changes == seen then
    cursor, fill = batch_filler(world, state, list, length, init)
  end
  if reentry.changes ~= seen then
    return reentry.again(seen, spawn_many, world, count, given, init)
  end
  state.loops_open, state.objects.holds = state.loops_open + 1, state.objects.holds + 1
  local status, raised, failed =
    glue.entity_spawn_many(state.pointer, count, list, length, errors.pass, fill)
  state.loops_open, state.objects.holds = state.loops_open - 1, state.objects.holds - 1
  if cursor then
    cursor.batch = nil
  end
  states.settle(state, failed and 0 or status)
  if failed then
    error(raised, 0)
  end
end
-- Compiled code would let go of the anchor, which it does not use.
jit.off(spawn_many)

return { spawn_many = spawn_many }
