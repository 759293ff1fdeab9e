-- Lends the global `require` to a script.
--
-- Code that a searcher compiled has the real globals, not the script's environment. So that its
-- modules count as the game's, the script's `require` takes the global one's place while it loads.

local global_require = {}

---@type function? while it is replaced
local original

--- The global `require` as the host has it.
---@return function
function global_require.original()
  return original or rawget(_G, "require")
end

--- Calls `fn`, with `replacement` as the global `require` until it ends.
---@param replacement function
---@param fn function
---@return any result
function global_require.replace(replacement, fn, ...)
  local before, outer = rawget(_G, "require"), original
  original = outer or before
  rawset(_G, "require", replacement)
  local finished, result = pcall(fn, ...)
  if rawget(_G, "require") == replacement then
    rawset(_G, "require", before)
  end
  original = outer
  if not finished then
    error(result, 0)
  end
  return result
end

--- Requires a library that is not the game's, and which looks for its own modules as usual.
---@param name string
---@return any
function global_require.installed(name)
  local lua_require = global_require.original()
  return global_require.replace(lua_require, lua_require, name)
end

return global_require
