-- Lets a script or module that declares C types run again.
--
-- The FFI takes a declaration or a metatable only once for the life of the VM: it refuses a second
-- struct, and ignores a second typedef even if that differs. So while the game's code loads,
-- ffi.cdef skips what it has seen and refuses what has changed, and ffi.metatype replaces.

local builtins = require("weft.luajit.builtins")
local ctypes = require("weft.luajit.ctypes")
local ffi = require("ffi")

local c_types = {}

--- The declarations that the game has made, without their spacing and comments.
---@type table<string, true>
local declared = {}
--- The file that declared each typedef, function and variable, by its name.
---@type table<string, string>
local files = {}
--- The ids of the types whose metatables are the game's.
---@type table<integer, true>
local metatyped = {}
--- During a load: the metatables that it has replaced, by the type's id.
---@type table<integer, table>?
local former

local CHANGED = "the C declaration of '%s' has changed, which a running LuaJIT cannot follow; "
  .. "give it a new name, or start the game again"

local function blank(comment)
  return " " .. comment:gsub("[^\n]", "")
end

-- Cuts C text after each top-level semicolon and each # line.
local function split(text)
  text = text:gsub("/%*.-%*/", blank):gsub("//[^\n]*", blank)
  local parts, start, at = {}, 1, text:find("[;{#]")
  while at do
    local mark = text:sub(at, at)
    if mark == "{" then
      at = select(2, text:find("^%b{}", at)) or at
    else
      at = mark == "#" and (text:find("\n", at, true) or #text) or at
      parts[#parts + 1], start = text:sub(start, at), at + 1
    end
    at = text:find("[;{#]", at + 1)
  end
  parts[#parts + 1] = text:sub(start)
  return parts
end

local TAGGED = { struct = true, union = true, enum = true }

-- The name that LuaJIT would let a second declaration keep in silence; nil for a bare tag.
local function name_of(key)
  local outline = key:gsub("%b{}", "{}"):gsub("__attribute__%b()", " "):gsub("%b[]", "")
  if TAGGED[outline:match("^(%a+) [%w_]+;?$")] or outline:find("}%s*;?$") then
    return nil
  end
  return outline:match("^typedef[^(]*%(%*([%w_]+)")
    or outline:match("([%w_]+)%(")
    or outline:match("([%w_]+)%s*;?$")
end

---@return string? failure
local function declare(cdef, file, pragmas, part)
  local key = part:gsub("%s+", " "):gsub(" ?([^%w_ ]) ?", "%1"):match("^ ?(.-) ?$")
  local name = name_of(key)
  if key == "" or declared[pragmas .. key] then
    return nil
  elseif name and files[name] == file then
    return CHANGED:format(name)
  end
  local done, message = pcall(cdef, pragmas .. part)
  if not done then
    local redefined = message:match("attempt to redefine '(.-)'")
    return redefined and CHANGED:format(redefined) or message
  end
  declared[pragmas .. key] = true
  if name then
    files[name] = files[name] or file
  end
end

local function wrap_cdef(cdef)
  return function(text, ...)
    if type(text) ~= "string" or select("#", ...) > 0 then
      return cdef(text, ...)
    end
    local caller, pragmas, lines = debug.getinfo(2, "S"), "", 0
    for _, part in ipairs(split(text)) do
      local pragma = part:match("^%s*(#%s*pragma[^\n]*)")
      pragmas = pragma and pragmas .. pragma .. "\n" or pragmas
      local failure = not part:find("^%s*#") and declare(cdef, caller.source, pragmas, part)
      if failure then
        local offset = lines - select(2, pragmas:gsub("\n", ""))
        error((failure:gsub("at line (%d+)$", function(line)
          return "at line " .. line + offset
        end)), 2)
      end
      lines = lines + select(2, part:gsub("\n", ""))
    end
  end
end

local function wrap_metatype(metatype)
  return function(name, metatable)
    local is_type, ctype = pcall(ffi.typeof, name)
    local id = is_type and tonumber(ctype) --[[@as integer]]
    local old = metatyped[id] and type(metatable) == "table" and ctypes.metatable(id)
    if old then
      ctypes.replace_metatable(id, metatable)
      if former then
        former[id] = former[id] or old
      end
    else
      local done, message = pcall(metatype, is_type and ctype or name, metatable)
      if not done then
        error(message, 2)
      end
    end
    metatyped[id] = true
    return ctype
  end
end

local is_lent = false

--- Calls a function that runs the game's code, as pcall does.
---@param fn function
---@return boolean finished
---@return any result
function c_types.pcall(fn, ...)
  if is_lent then
    return pcall(fn, ...)
  end
  local originals = { cdef = ffi.cdef, metatype = ffi.metatype }
  local lent = { cdef = wrap_cdef(ffi.cdef), metatype = wrap_metatype(ffi.metatype) }
  for name, replacement in pairs(lent) do
    builtins.alias(replacement, originals[name])
    ffi[name] = replacement
  end
  is_lent = true
  local finished, result = pcall(fn, ...)
  is_lent = false
  for name, replacement in pairs(lent) do
    ffi[name] = ffi[name] == replacement and originals[name] or ffi[name]
  end
  return finished, result
end

--- Starts a load.
---@return fun(is_kept: boolean) finish puts the replaced metatables back unless the load is kept
function c_types.begin()
  local outer, own = former, {}
  former = own
  return function(is_kept)
    former = outer
    for id, metatable in pairs(is_kept and {} or own) do
      ctypes.replace_metatable(id, metatable)
    end
  end
end

jit.off(true, true)

return c_types
