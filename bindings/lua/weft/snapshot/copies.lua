-- Copies of Lua values in memory.
--
-- A copy keeps a shadow of each table that its roots reach: a table with the same keys, values and
-- metatable. A shadow's values are the originals, not other shadows. So putting a copy back means
-- refilling each table from its shadow, and every table keeps its identity, and with it all sharing
-- and the closures that refer to it. All access is raw, and nothing here recurses.

local classes = require("weft.loader.classes")
local clear = require("table.clear")
local ctypes = require("weft.luajit.ctypes")
local ffi = require("ffi")

local getmetatable, setmetatable = debug.getmetatable, debug.setmetatable
local next, rawget, rawset, type = next, rawget, rawset, type
local VOID = ffi.typeof("void *")

local copies = {}

---@class weft.Copy
---@field objects any[] roots: the value of each of weft_snapshot_objects, or nil for one of C's
---@field tables table<string, table> roots: the tables of world:state
---@field excluded table<table, string> the names of the tables of world:state that it leaves out
---@field shadows table<table, table>
---@field blobs table<ffi.cdata*, string> the bytes of C structs and arrays
---@field spare table<table, table> empty, except that it has the old shadows during a walk
---@field queue table[] empty between walks

---@return weft.Copy
function copies.new()
  local self = { objects = {}, tables = {}, excluded = {} }
  self.shadows, self.blobs, self.spare, self.queue = {}, {}, {}, {}
  return self
end

-- A prototype that holds only data is state like any other.
local function is_code(value)
  if not classes.looks_like_one(value) then
    return false
  end
  for key, field in next, value do
    if type(field) == "function" or key == "__instanceDict" then
      return true
    end
  end
  return false
end

-- By the id of a C type. Old bytes in a struct that owns or points to something would be stale.
local is_plain_type = {}

--- Whether cdata is a struct or an array that can be copied byte for byte.
---@param value ffi.cdata*
---@return boolean
function copies.is_blob(value)
  local id = tonumber(ffi.typeof(value)) --[[@as integer]]
  if is_plain_type[id] == nil then
    local description = ctypes.describe(value) or {}
    local has_finalizer = (ctypes.metatable(id) or {}).__gc
    is_plain_type[id] = description.is_mutable == true
      and not (description.has_pointers or has_finalizer)
  end
  return is_plain_type[id] and not ctypes.is_type(value)
end

local function enqueue(self, value, count)
  self.shadows[value], self.queue[count + 1] = self.spare[value] or {}, value
  return count + 1
end

local function meet(self, value, count, old_blobs)
  if type(value) == "table" and not self.shadows[value] and not self.excluded[value] then
    if old_blobs then
      return self.spare[value] and enqueue(self, value, count) or count
    elseif not (classes.is_foreign(value) or classes.is_library(value) or is_code(value)) then
      return enqueue(self, value, count)
    end
  elseif type(value) == "cdata" and not self.blobs[value] then
    if old_blobs then
      self.blobs[value] = old_blobs[value]
    elseif copies.is_blob(value) then
      self.blobs[value] = ffi.string(ffi.cast(VOID, value), ffi.sizeof(value))
    end
  end
  return count
end

local function fill_shadow(shadow, original)
  setmetatable(shadow, nil)
  clear(shadow)
  for key, value in next, original do
    shadow[key] = value
  end
  setmetatable(shadow, getmetatable(original))
end

-- With `old_blobs` it follows the shadows that it has, and not the tables as they are now.
local function walk(self, old_blobs)
  self.shadows, self.spare = self.spare, self.shadows
  local queue, count = self.queue, 0
  for _, root in next, self.tables do
    count = self.shadows[root] and count or enqueue(self, root, count)
  end
  for _, root in next, self.objects do
    count = meet(self, root, count, old_blobs)
  end
  while count > 0 do
    local original = queue[count]
    local shadow = self.shadows[original]
    queue[count], count = nil, count - 1
    if not old_blobs then
      fill_shadow(shadow, original)
    end
    for key, value in next, shadow do
      local key_type, value_type = type(key), type(value)
      if key_type == "table" or key_type == "cdata" then
        count = meet(self, key, count, old_blobs)
      end
      if value_type == "table" or value_type == "cdata" then
        count = meet(self, value, count, old_blobs)
      end
    end
  end
  clear(self.spare)
end

--- Copies all that the roots reach now. It reuses the shadows that it has.
---@param self weft.Copy
function copies.take(self)
  clear(self.blobs)
  walk(self, nil)
end

--- Forgets a table of world:state, and all that only it reaches.
---@param self weft.Copy
---@param name string
function copies.exclude(self, name)
  local root, old_blobs = self.tables[name], self.blobs
  if root then
    self.tables[name], self.excluded[root], self.blobs = nil, name, {}
    walk(self, old_blobs)
  end
end

--- Makes a table equal to a shadow. Keys that stay keep their place in the order of `pairs`.
---@param target table
---@param shadow table
function copies.refill(target, shadow)
  for key in next, target do
    if type(rawget(shadow, key)) == "nil" then
      rawset(target, key, nil)
    end
  end
  for key, value in next, shadow do
    rawset(target, key, value)
  end
  setmetatable(target, getmetatable(shadow))
end

--- Gives every table and struct the contents that the copy has for it.
---@param self weft.Copy
function copies.put_back(self)
  for original, shadow in next, self.shadows do
    copies.refill(original, shadow)
  end
  for original, bytes in next, self.blobs do
    ffi.copy(ffi.cast(VOID, original), bytes, #bytes)
  end
end

local function new_blob(original, bytes)
  local ctype = ffi.typeof(original)
  local blob
  if assert(ctypes.describe(original)).is_variable then
    local fixed = ffi.sizeof(ctype, 0)
    blob = ffi.new(ctype, (#bytes - fixed) / (ffi.sizeof(ctype, 1) - fixed))
  else
    blob = ffi.new(ctype)
  end
  ffi.copy(ffi.cast(VOID, blob), bytes, #bytes)
  return blob
end

--- Returns a function that gives a value as it was when the copy was taken, in new tables. What two
--- of its results share, they shared then. With `true` it ignores `made` for that very table.
---@param self weft.Copy
---@param made table<any, any> what stands for some tables already. It adds the others
---@param translate fun(value: table): table? what stands for a table that was kept by reference
---@return fun(value: any, is_contents: boolean?): any
function copies.cloner(self, made, translate)
  local originals, clones = {}, {}

  local function start(original)
    originals[#originals + 1], clones[#clones + 1] = original, {}
    return clones[#clones]
  end

  local function map(value)
    local kind = type(value)
    if (kind == "table" or kind == "cdata") and not made[value] then
      made[value] = self.shadows[value] and start(value)
        or self.blobs[value] and new_blob(value, self.blobs[value])
        or kind == "table" and translate(value)
        or value
    end
    return (kind == "table" or kind == "cdata") and made[value] or value
  end

  return function(root, is_contents)
    local result = is_contents and start(root) or map(root)
    while originals[1] do
      local shadow, clone = self.shadows[table.remove(originals)], table.remove(clones)
      for key, value in next, shadow do
        clone[map(key)] = map(value)
      end
      setmetatable(clone, map(getmetatable(shadow)))
    end
    return result
  end
end

jit.off(true, true)

return copies
