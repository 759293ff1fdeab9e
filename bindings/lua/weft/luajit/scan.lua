-- Finds in a function's bytecode, nested functions included, what it needs from outside itself.

local dump = require("weft.luajit.dump")
local instructions = require("weft.luajit.instructions")
---@type any
local util = require("jit.util")

local band, rshift = bit.band, bit.rshift

--- An upvalue or a global.
---@class weft.luajit.Use
---@field name string
---@field line integer of the first use
---@field arguments? table<string, true> the string constants that follow it, as in `require "a"`

---@class weft.luajit.Assignment
---@field kind "upvalue"|"global"
---@field name string
---@field line integer
---@field prototype integer its index in the dump
---@field position integer

---@class weft.luajit.Scan
---@field bytes string the dump, with lines and names
---@field file string
---@field upvalues weft.luajit.Use[]
---@field globals weft.luajit.Use[]
---@field strings table<string, boolean> every string constant; true if it is also used as a value
---@field stores table<string, integer> the names of the fields that it sets, each with a line
---@field assignments weft.luajit.Assignment[] to variables outside the function

local OP, SETS_UPVALUE = instructions.OP, instructions.set("USETV USETS USETN USETP")

-- A constant that is no number: a string, a table's template, cdata or a prototype.
local function constant(prototype, index)
  return (util.funck(prototype, -index - 1))
end

local function line_of(prototype, position)
  return util.funcinfo(prototype, position).currentline
end

local function note_strings(result, value)
  if type(value) == "string" then
    result.strings[value] = result.strings[value] or false
  elseif type(value) == "table" then
    for _, item in next, value do
      if type(item) == "string" then
        result.strings[item] = true
      end
    end
  end
end

-- Numbers the prototypes as the dump does, which lists children before their parent.
local function build_tree(result, prototype, taken)
  local tree, index, value = { prototype = prototype }, 0, constant(prototype, 0)
  while type(value) ~= "nil" do
    if type(value) == "proto" then
      tree[#tree + 1], taken = build_tree(result, value, taken)
    end
    note_strings(result, value)
    index = index + 1
    value = constant(prototype, index)
  end
  tree.index = taken + 1
  return tree, taken + 1
end

local function use_global(result, name, prototype, position)
  for _, use in ipairs(result.globals) do
    if use.name == name then
      return use
    end
  end
  local use = { name = name, line = line_of(prototype, position) }
  result.globals[#result.globals + 1] = use
  return use
end

-- For a dump of an unknown format. It takes a local that shadows an upvalue for that upvalue, so it
-- may see an assignment that is none, but misses no real one.
local function sources_by_name(parent, child)
  local indexes, sources = {}, {}
  for index = 0, util.funcinfo(parent).upvalues - 1 do
    indexes[util.funcuvname(parent, index)] = index
  end
  for index = 0, util.funcinfo(child).upvalues - 1 do
    sources[index] = indexes[util.funcuvname(child, index)]
  end
  return sources
end

---@param outer table<integer, weft.luajit.Use> the upvalues that lead out of the scanned function
local function scan_code(result, tree, outer)
  local prototype, loaded = tree.prototype, nil
  for position = 1, util.funcinfo(prototype).bytecodes - 1 do
    local word = util.funcbc(prototype, position)
    local op, a, d = band(word, 0xff), band(rshift(word, 8), 0xff), rshift(word, 16)
    local use, kind, name
    if op == OP.GGET then
      use = use_global(result, constant(prototype, d), prototype, position)
    elseif op == OP.UGET and outer[d] then
      use = outer[d]
      use.line = use.line or line_of(prototype, position)
    elseif op == OP.TSETS then
      local field = constant(prototype, band(d, 0xff))
      result.stores[field] = result.stores[field] or line_of(prototype, position)
    elseif op == OP.KSTR then
      result.strings[constant(prototype, d)] = true
      if loaded then
        loaded.arguments = loaded.arguments or {}
        loaded.arguments[constant(prototype, d)] = true
      end
    elseif op == OP.GSET then
      kind, name = "global", constant(prototype, d)
    elseif SETS_UPVALUE[op] and outer[a] then
      kind, name = "upvalue", outer[a].name
    end
    if kind then
      table.insert(result.assignments, {
        kind = kind,
        name = name,
        line = line_of(prototype, position),
        prototype = tree.index,
        position = position,
      })
    end
    loaded = use
  end
end

local function scan_tree(result, tree, outer, sources)
  scan_code(result, tree, outer)
  for _, child in ipairs(tree) do
    local inherited = {}
    local own = sources and sources[child.index] or sources_by_name(tree.prototype, child.prototype)
    for index, source in pairs(own) do
      inherited[index] = outer[source]
    end
    scan_tree(result, child, inherited, sources)
  end
end

local function scan_anew(fn, bytes)
  local info = debug.getinfo(fn, "Su")
  local result = {
    bytes = bytes,
    file = info.source:match("^@(.*)") or info.short_src,
    upvalues = {},
    globals = {},
    strings = {},
    stores = {},
    assignments = {},
  }
  local outer = {}
  for index = 0, info.nups - 1 do
    outer[index] = { name = util.funcuvname(fn, index) }
    result.upvalues[index + 1] = outer[index]
  end
  local tree = build_tree(result, fn, 0)
  scan_tree(result, tree, outer, tree[1] and dump.upvalue_sources(bytes))
  for _, use in ipairs(result.upvalues) do
    use.line = use.line or info.linedefined
  end
  return result
end

-- A dump holds all that a scan finds. So a reload scans only the functions that changed or moved,
-- as the version that it replaces still holds the scans of the rest.
local by_dump = setmetatable({}, { __mode = "v" })
local by_prototype = setmetatable({}, { __mode = "kv" })

--- Functions with the same code, file and lines get the same result, which must not be changed.
---@param fn function a Lua function
---@return weft.luajit.Scan
local function scan(fn)
  local prototype = instructions.prototype(fn)
  local result = by_prototype[prototype]
  if not result then
    local bytes = string.dump(fn)
    result = by_dump[bytes] or scan_anew(fn, bytes)
    by_dump[bytes], by_prototype[prototype] = result, result
  end
  return result
end

jit.off(true, true)

return scan
