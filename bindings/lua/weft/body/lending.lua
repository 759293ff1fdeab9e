-- With `debug = true`, the methods of a ctx lease the rows that they give. See data/leases.lua.

local leases = require("weft.data.leases")
local states = require("weft.body.state")

local lending = {}

local function lending_rows_of(kind, method)
  return function(ctx, first, second)
    local value, state = method(ctx, first, second), states.of(ctx)
    local is_entity = kind == "component"
    -- An exclusive body gets views of an entity, which are safe to keep.
    if state.realm.types[is_entity and second or first].kind ~= kind then
      return value
    elseif is_entity and state.spec.exclusive then
      return value
    end
    return (state.lender.lend(value))
  end
end

local function lending_events(method)
  return function(ctx, handle)
    local step, lender = method(ctx, handle), assert(states.of(ctx).lender)
    return function(_, previous)
      return (lender.lend(step(nil, previous and leases.row_of(previous))))
    end
  end
end

--- Gives a new body its lender, and its ctx the methods that use it.
---@param state weft.BodyState
function lending.start(state)
  local ctx = state.ctx
  state.lender, ctx.events = leases.lender(state.slot), lending_events(ctx.events)
  ctx.get, ctx.mut = lending_rows_of("component", ctx.get), lending_rows_of("component", ctx.mut)
  ctx.read = lending_rows_of("resource", ctx.read)
  ctx.write = lending_rows_of("resource", ctx.write)
end

jit.off(true, true)

return lending
