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

-- The column of each component, in the order that weft_prefab_spawn_many has.
local function columns_of(state, prefab, list, count)
  local columns, left_out, length = {}, {}, 0
  local function add(id)
    local handle = types.by_id(state, id).handle
    if not (columns[handle] or left_out[id]) then
      columns[handle], length = length, length + 1
    end
  end
  for index = 0, count - 1 do
    left_out[list[index].type] = list[index].data == nil and list[index].mask ~= nil
    add(list[index].type)
  end
  if prefab ~= 0 then
    local most = C.WEFT_MAX_ENTITY_COMPONENTS
    ---@type any, any
    local ids, found = ffi.new("weft_type[?]", most), ffi.new("uint32_t[1]")
    errors.check(C.weft_prefab_types(state.pointer, prefab, ids, most, found))
    for index = 0, found[0] - 1 do
      add(ids[index])
    end
  end
  return columns
end

local function batch_filler(world, state, columns, init)
  local key = glue.code_key(init)
  local loop = loops[key] or source.run("init", { tonumber = tonumber }, LOOP)
  loops[key] = loop
  ---@type any
  local cursor = Cursor()
  local call = { world = world, state = state, cursor = cursor, columns = columns }
  init = state.debug and leasing(call, init) or init
  local row = setmetatable({ ["#call"] = call }, Row)
  return cursor,
    function(first, batch)
      cursor.batch = cast(BATCH, batch)
      loop(init, row, cursor, first)
    end
end

local function spawn_many(world, count, handle, given, init)
  local state = states.of(world)
  local prefab = handle and types.info(state, handle, types.OF.prefab).id or 0
  arguments.integer(count, "the count of spawn_many", 0, C.WEFT_MAX_ENTITIES)
  if type(init) ~= "nil" then
    arguments.callback(init, "the init of spawn_many")
  end
  local seen = reentry.note()
  local length = values.all(state, given, prefab ~= 0)
  local list, _anchor = values.copy(state, length, seen) -- luacheck: ignore 211
  local cursor, fill
  if init and reentry.changes == seen then
    cursor, fill = batch_filler(world, state, columns_of(state, prefab, list, length), init)
  end
  if reentry.changes ~= seen then
    return reentry.again(seen, spawn_many, world, count, handle, given, init)
  end
  state.loops_open, state.objects.holds = state.loops_open + 1, state.objects.holds + 1
  local status, raised, failed =
    glue.entity_spawn_many(state.pointer, count, prefab, list, length, errors.pass, fill)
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

local methods = {}

function methods.spawn_many(world, count, first, second, third)
  if not types.is_prefab(first) then
    spawn_many(world, count, nil, first, second)
  elseif type(second) == "function" and type(third) == "nil" then
    spawn_many(world, count, first, nil, second)
  else
    spawn_many(world, count, first, second, third)
  end
end

return methods
