-- Puts replacements of built-in functions where code that ran earlier has kept the originals, as
-- in `local min = math.min`: into upvalues, tables, and the locals of running functions.

-- Code is near the roots, and the search goes by breadth. So a heap with more than this loses only
-- its bulk data.
local MOST_VALUES = 1e6
local MOST_LEVELS, MOST_LOCALS = 200, 250

local SEARCHED = { table = true, ["function"] = true, thread = true, userdata = true }

-- The running thread is given as nil, since no value stands for the main one.
local function on_stack(call, thread, ...)
  if thread then
    return call(thread, ...)
  end
  return call(...)
end

local function mark_with_helpers(seen, fn)
  seen[fn] = true
  for index = 1, debug.getinfo(fn, "u").nups do
    local _, value = debug.getupvalue(fn, index)
    if type(value) == "function" and not seen[value] then
      mark_with_helpers(seen, value)
    end
  end
end

---@param replacements table<function, function> by the original
local function sweep(replacements)
  local queue, seen, budget = {}, { [replacements] = true }, MOST_VALUES
  -- The search may meet its own tables on the stack.
  seen[queue], seen[seen] = true, true
  -- A replacement and its helpers must keep the originals.
  for original, replacement in pairs(replacements) do
    seen[original] = true
    mark_with_helpers(seen, replacement)
  end

  local function visit(value)
    budget = budget - 1
    if SEARCHED[type(value)] and not seen[value] then
      seen[value], queue[#queue + 1] = true, value
    end
    return type(value) == "function" and replacements[value]
  end

  local search = { userdata = function(_) end }

  function search.table(object)
    for key, value in next, object do
      visit(key)
      if visit(value) then
        rawset(object, key, replacements[value])
      elseif budget < 0 then
        return
      end
    end
  end

  search["function"] = function(fn)
    local is_lua = debug.getinfo(fn, "S").what ~= "C"
    for index = 1, debug.getinfo(fn, "u").nups do
      local _, value = debug.getupvalue(fn, index)
      if visit(value) and is_lua then
        debug.setupvalue(fn, index, replacements[value])
      end
    end
    visit(debug.getfenv(fn))
  end

  local function search_stack(thread, first)
    for level = first, MOST_LEVELS do
      local info = on_stack(debug.getinfo, thread, level, "f")
      if not info then
        break
      end
      visit(info.func)
      for index = 1, MOST_LOCALS do
        local name, value = on_stack(debug.getlocal, thread, level, index)
        if not name then
          break
        elseif visit(value) then
          on_stack(debug.setlocal, thread, level, index, replacements[value])
        end
      end
    end
  end

  function search.thread(thread)
    if thread ~= coroutine.running() then
      search_stack(thread, 0)
    end
  end

  search_stack(nil, 3)
  visit(_G)
  visit(debug.getregistry())
  for _, object in ipairs(queue) do
    if budget < 0 then
      break
    end
    visit(debug.getmetatable(object))
    search[type(object)](object)
  end
end

jit.off(true, true)

return sweep
