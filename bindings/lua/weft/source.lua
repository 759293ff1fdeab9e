-- Generated Lua code.
--
-- The JIT keeps its traces with a function's code. A loop that many bodies share ends up with a
-- chain of guards for all of them, so each hot loop is loaded anew for its one use.

local source = {}

local function compile(name, values, code)
  local lines = {}
  for key in next, values do
    lines[#lines + 1] = ("local %s = (...).%s"):format(key, key)
  end
  table.sort(lines)
  lines[#lines + 1] = code
  return assert(loadstring(table.concat(lines, "\n"), "=[weft/" .. name .. "]"))
end

local function covers(some, others)
  for key in next, others do
    if type(some[key]) == "nil" then
      return false
    end
  end
  return true
end

-- Many uses have the same code, and its bytecode loads several times faster than its text.
local compiled = setmetatable({}, { __mode = "v" })

--- Runs a chunk in which each key of `values` is a local, and returns its results.
---@param name string
---@param values table<string, any>
---@param code string
---@return any ...
function source.run(name, values, code)
  local known = compiled[code]
  if known and known.name == name and covers(values, known.keys) and covers(known.keys, values) then
    return assert(loadstring(known.bytes))(values)
  end
  local chunk, keys = compile(name, values, code), {}
  for key in next, values do
    keys[key] = true
  end
  compiled[code] = { name = name, keys = keys, bytes = string.dump(chunk) }
  return chunk(values)
end

-- A template's text and names in turn. Searching it for each use would cost more than the filling.
local pieces_of = setmetatable({}, { __mode = "v" })

local function split(template)
  local pieces, rest = {}, 1
  for at, name, after in template:gmatch("()%$([%a_]+)()") do
    pieces[#pieces + 1] = template:sub(rest, at - 1)
    pieces[#pieces + 1], rest = name, after
  end
  pieces[#pieces + 1] = template:sub(rest)
  pieces.filled, pieces_of[template] = { unpack(pieces) }, pieces
  return pieces
end

--- Replaces each `$name` in a template.
---@param template string
---@param parts table<string, string|number>
---@return string
function source.fill(template, parts)
  local pieces = pieces_of[template] or split(template)
  local filled = pieces.filled
  for index = 2, #pieces, 2 do
    filled[index] = parts[pieces[index]] or ("$" .. pieces[index])
  end
  return table.concat(filled)
end

jit.off(true, true)

return source
