-- Readers for the variables that a closure sees: its upvalues, and the slots of scopes.
-- They are closures because debug.getupvalue does not compile, and a call of these does.

local variables = {}

---@param fn function
---@param index integer
---@return fun(): any
function variables.upvalue(fn, index)
  local value = nil
  local function read()
    return value
  end
  debug.upvaluejoin(read, 1, fn, index)
  return read
end

local function index(scope, name)
  return scope[name]
end

--- The reader gives the value, or nil and the message if reading it raises, as a guard on undefined
--- globals does.
---@param scope table
---@param name any
---@return fun(): any, string?
function variables.slot(scope, name)
  return function()
    local value = rawget(scope, name)
    if type(value) ~= "nil" or not getmetatable(scope) then
      return value
    end
    local found, inherited = pcall(index, scope, name)
    if found then
      return inherited
    end
    return nil, type(inherited) == "string" and inherited or ("'%s' is not defined"):format(name)
  end
end

--- Whether a worker could tell two values apart. Unlike `==` it calls no metamethod, keeps the sign
--- of zero, and takes NaN for unchanged.
---@return boolean
function variables.same(old, new)
  if rawequal(old, new) then
    return not rawequal(new, 0) or 1 / old == 1 / new
  end
  return type(old) == "number" and type(new) == "number" and old ~= old and new ~= new
end

-- Compiled code assumes that a prototype with fewer than three closures has constant upvalues.
for _ = 1, 3 do
  variables.upvalue(variables.upvalue(variables.slot({}, ""), 1), 1)
end

return variables
