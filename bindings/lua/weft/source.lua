-- Generated Lua code.
--
-- The JIT keeps its traces with a function's code. A loop that many bodies share ends up with a
-- chain of guards for all of them, so each hot loop is loaded anew for its one use.

local source = {}

--- Runs a chunk in which each key of `values` is a local, and returns its results.
---@param name string
---@param values table<string, any>
---@param code string
---@return any ...
function source.run(name, values, code)
  local lines = {}
  for key in next, values do
    lines[#lines + 1] = ("local %s = (...).%s"):format(key, key)
  end
  table.sort(lines)
  lines[#lines + 1] = code
  return assert(loadstring(table.concat(lines, "\n"), "=[weft/" .. name .. "]"))(values)
end

--- Replaces each `$name` in a template.
---@param template string
---@param parts table<string, string|number>
---@return string
function source.fill(template, parts)
  return (template:gsub("%$([%a_]+)", parts))
end

--- Plain data as an expression, for another VM.
---@param value table|string|number|boolean
---@return string
function source.write(value)
  if type(value) == "string" then
    return ("%q"):format(value)
  elseif type(value) == "number" then
    return ("%.17g"):format(value)
  elseif type(value) ~= "table" then
    return tostring(value)
  end
  local items = {}
  for key, item in next, value do
    items[#items + 1] = "[" .. source.write(key) .. "]=" .. source.write(item)
  end
  table.sort(items)
  return "{" .. table.concat(items, ",") .. "}"
end

---@param text string from source.write
---@return any
function source.read(text)
  return assert(loadstring("return " .. text, "=[weft/data]"))()
end

jit.off(true, true)

return source
