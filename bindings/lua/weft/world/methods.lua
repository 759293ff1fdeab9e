-- world:methods, and what a load or a reload does to the tables that it was given.

local errors = require("weft.errors")
local ffi = require("ffi")
local states = require("weft.world.state")
local types = require("weft.data.types")

local classes = {}

---@type table<string, string|true>
local WITH_FIELDS = { wanted = "a type with fields" }
for _, kind in ipairs({ "struct", "component", "resource", "buffer", "event", "context" }) do
  WITH_FIELDS[kind] = true
end

local function check(info, class)
  local shape = info.shape
  if type(class) ~= "table" then
    errors.expected("the methods of " .. info.name, "a table", class)
  elseif shape.kind ~= "struct" or not shape.fields[1] then
    errors.fail("%s has no named fields, so it cannot have methods", info.name)
  end
  local owner = ffi.string(info.layout.name)
  if owner ~= info.name then
    errors.fail("the elements of %s are %s; give the methods to that", info.name, owner)
  end
  for _, field in ipairs(shape.fields) do
    if type(rawget(class, field.name)) == "function" then
      errors.fail("the method %s has the name of a field of %s", field.name, info.name)
    end
  end
end

local function copy_of(map)
  local copy = {}
  for key, value in pairs(map) do
    copy[key] = value
  end
  return copy
end

--- world:methods.
function classes.give(world, handle, class)
  local state = states.of(world)
  local info = types.info(state, handle, WITH_FIELDS)
  states.require_idle(state, "give a type methods")
  check(types.as_declared(state, info), class)
  local methods = copy_of(state.methods)
  methods[info.name], state.script_methods[info.name] = class, state.stage and true
  if types.use_methods(state, methods) then
    for _, query in pairs(state.queries) do
      query.loops = { each = {}, batch = {} }
    end
  end
end

--- Starts a stage. A reload takes away what the scripts gave, as they will give it again.
---@param state weft.WorldState
---@param stage weft.Stage
function classes.begin(state, stage)
  stage.methods, stage.script_methods = state.methods, state.script_methods
  state.methods, state.script_methods = copy_of(state.methods), copy_of(state.script_methods)
  for name in pairs(stage.is_reload and stage.script_methods or {}) do
    state.methods[name], state.script_methods[name] = nil, nil
  end
end

--- Follows a stage that failed, once the core has the old layouts again.
---@param state weft.WorldState
---@param stage weft.Stage
function classes.undo(state, stage)
  state.script_methods = stage.script_methods
  types.use_methods(state, stage.methods)
end

jit.off(true, true)

return classes
