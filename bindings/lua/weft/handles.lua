-- How Weft's own values cross to a worker VM: as a little plain data, from which the worker makes
-- its own handle for the same thing.

local context = require("weft.body.context")
local errors = require("weft.errors")
local ffi = require("ffi")
local for_each = require("weft.body.for_each")
local natives = require("weft.natives")
local terms = require("weft.data.terms")
local token = require("weft.token")
local types = require("weft.data.types")
local weft = require("weft.common")

local handles = {}

local function address_of(pointer)
  return tonumber(ffi.cast("uintptr_t", pointer))
end

local FOREIGN = "it belongs to another world"

local function describe_term(realm, term)
  local plain = { access = term.access, optional = term.optional }
  for index, handle in ipairs(term) do
    if not realm.types[handle] then
      return false, FOREIGN
    end
    plain[index] = realm.types[handle].id
  end
  return { "term", plain }
end

local function describe_table(realm, anchors, value)
  if rawequal(value, weft) then
    return { "module" }
  elseif rawequal(value, weft.math) then
    return { "module", "math" }
  elseif rawequal(value, types.Disabled) then
    return { "type", types.info(realm, value, types.OF.entity).id }
  elseif types.is_handle(value) then
    return realm.types[value] ~= nil and { "type", realm.types[value].id }, FOREIGN
  elseif terms.is_term(value) then
    return describe_term(realm, value)
  elseif rawget(value, "#query") then
    local query = realm.queries[value]
    return query ~= nil
      and { "query", address_of(query.pointer), query.arguments, query.term_count },
      FOREIGN
  elseif token.pointer(value) then
    -- A worker's copy may outlive the script's last reference.
    anchors[value] = true
    return { "token", address_of(token.pointer(value)) }
  elseif natives.is_handle(value) then
    return { "native", value.symbol, address_of(value["#native"].address) }
  elseif context.is_context(value) then
    return false, "it is another body's ctx; use the one that this body is given"
  elseif rawget(value, "#world") then
    return false, "it is the world; use ctx, or hand the work to a follow-up with ctx:defer"
  elseif errors.handles[getmetatable(value) or handles] then
    return false, ("it is %s; use it in an owner system"):format(tostring(value))
  end
  return nil
end

--- The `encode` of a capture sender.
---@param realm weft.Realm
---@param anchors table<any, true> receives what must live as long as the workers' copies
---@param value any
---@return table|false|nil description
---@return string? advice
function handles.encode(realm, anchors, value)
  if errors.ask(value, "#shape") ~= nil then
    return false, "it is a view of the world's data; get that from ctx inside the body"
  elseif type(value) == "function" then
    for name, member in pairs(weft) do
      if rawequal(member, value) then
        return { "module", name }
      end
    end
    for name, member in pairs(weft.math) do
      if rawequal(member, value) and errors.is_internal(debug.getinfo(value, "S").source) then
        return { "math", name }
      end
    end
  elseif type(value) == "table" then
    return describe_table(realm, anchors, value)
  end
  return nil
end

local function refuse_iteration()
  errors.fail("a worker body cannot iterate a query; pass it to ctx:within or ctx:neighbors")
end

-- The realm of each query that has come to this VM.
local realms = setmetatable({}, { __mode = "kv" })

local QUERY_METHODS = {}
for _, name in ipairs({
  "each",
  "batch",
  "each_in",
  "count",
  "iter",
  "first",
  "sorted",
  "within",
  "nearest",
}) do
  QUERY_METHODS[name] = refuse_iteration
end
for _, name in ipairs({ "set", "remove", "destroy" }) do
  QUERY_METHODS[name] = function()
    errors.fail("a worker body cannot change a query's matches; use ctx:%s for each entity", name)
  end
end

function QUERY_METHODS.parallel_each(handle, body, options)
  local realm = realms[handle] or errors.fail("this is a method of a query; call it with a colon")
  for_each(realm, realm.vm.slot, 0, body, options, realm.queries[handle])
end

local DECODE = {}

function DECODE.module(_, name)
  return name and weft[name] or weft
end

function DECODE.math(_, name)
  return weft.math[name]
end

function DECODE.type(realm, id)
  return types.by_id(realm, id).handle, id - 2 ^ 32
end

function DECODE.term(realm, term)
  for index, id in ipairs(term) do
    term[index] = (DECODE.type(realm, id))
  end
  return terms.new(term)
end

function DECODE.query(realm, address, list, term_count)
  for _, argument in ipairs(list) do
    if argument.type then
      types.by_id(realm, argument.type)
    end
  end
  local handle = setmetatable({}, { __index = QUERY_METHODS })
  realms[handle] = realm
  realm.queries[handle] =
    { pointer = ffi.cast("weft_query *", address), arguments = list, term_count = term_count }
  return handle
end

function DECODE.token(_, address)
  return token.new(address)
end

function DECODE.native(_, symbol, address)
  return natives.handle(symbol, address)
end

--- The `decode` of a capture receiver.
---@param realm weft.Realm
---@param description table
---@return any handle
---@return number? rank among a table's keys; types go by the order of their declarations
function handles.decode(realm, description)
  return DECODE[description[1]](realm, description[2], description[3], description[4])
end

jit.off(true, true)

return handles
