-- The arguments of ctx's methods that name a type or a query.

local handles = {}

--- The value for a handle of this world; nil for any other table.
---@param realm weft.Realm
---@param object any
---@return weft.compiler.Value?
function handles.recognise(realm, object)
  local info, query = realm.types[object], realm.queries[object]
  return (info or query) and { kind = "handle", object = object, info = info, query = query } or nil
end

--- The type that an argument names. Lua raises unless it is of one of the kinds.
---@param t weft.compiler.Trace
---@param value weft.compiler.Value?
---@param kinds weft.Kinds
---@return weft.TypeInfo
function handles.type(t, value, kinds)
  local info = value and value.info
  if value and (value.kind == "union" or value.kind == "unknown" or value.kind == "captured") then
    t:decline("%s", value.reason or "it picks a type as it runs; make one call for each type")
  elseif info and info.kind == "relation" and not kinds.relation then
    t:decline("it uses the links of %s; follow them with ctx:target or weft.up", info.name)
  elseif not (info and kinds[info.kind]) then
    t:fault()
  end
  ---@cast info weft.TypeInfo
  if info.handle.kind == "object" then
    t:decline("it uses the object %s, which a worker cannot", info.name)
  end
  return info
end

--- The query that an argument names, which must write nothing.
---@param t weft.compiler.Trace
---@param value weft.compiler.Value?
---@return weft.QueryInfo query
---@return integer columns up to the last that a loop is given
function handles.query(t, value)
  local query, columns = value and value.query, 0
  if not query then
    t:decline("it needs a captured query here")
  end
  ---@cast query weft.QueryInfo
  for _, argument in ipairs(query.arguments) do
    if argument.writable then
      t:decline("it may write other entities' rows; let each entity write its own, or send events")
    elseif argument.above then
      t:decline("it goes through a query that has weft.up; read those rows with ctx:get")
    end
    columns = math.max(columns, (argument.column or -1) + 1)
  end
  return query, columns
end

jit.off(true, true)

return handles
