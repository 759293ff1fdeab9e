-- Readers for the variables that a closure sees: upvalues, globals and fields of libraries.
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

---@param scope table an environment or a library
---@param name string
---@return fun(): any
function variables.slot(scope, name)
  return function()
    local value = rawget(scope, name)
    if type(value) == "nil" and getmetatable(scope) then
      -- A strict environment raises for a name that is not set yet.
      local found, inherited = pcall(index, scope, name)
      if found then
        return inherited
      end
    end
    return value
  end
end

-- Compiled code assumes that a prototype with fewer than three closures has constant upvalues.
for _ = 1, 3 do
  variables.upvalue(variables.upvalue(variables.slot({}, ""), 1), 1)
end

return variables
