-- Finds in a function's bytecode, nested functions included, what it needs from outside itself.

local bit = require("bit")
local dump = require("weft.capture.dump")
local util = require("jit.util")

---@class weft.capture.Use
---@field name string
---@field line integer of the first use
---@field fields table<string, true> the names that index it directly, as in `math.floor`
---@field arguments? table<string, true> the string constants that follow it, as in `require "a"`
---@field escapes? boolean some use does more than read a field of it

---@class weft.capture.Scan
---@field bytes string the dump, with lines and names
---@field file string
---@field upvalues weft.capture.Use[]
---@field globals weft.capture.Use[]
---@field strings table<string, integer> each name that indexes anything, with its first line
---@field powers integer[] the lines that use `^`
---@field assignment? { kind: string, name: string, line: integer } the first to an outer variable

-- The opcode numbers differ between LuaJIT versions, and jit.vmdef is not always installed.
local function opcode(statement)
  local probe = assert(loadstring("local u return function(a, b) " .. statement .. " end"))()
  return bit.band(assert(util.funcbc(probe, 1)), 0xff)
end

local GET_GLOBAL, SET_GLOBAL = opcode("a = g"), opcode("g = a")
local GET_UPVALUE, GET_FIELD, POWER = opcode("a = u"), opcode("a = b.f"), opcode("a = a ^ b")
local LOAD_STRING = opcode("a = 's'")
local SETS_UPVALUE = {
  [opcode("u = a")] = true,
  [opcode("u = 's'")] = true,
  [opcode("u = 1.5")] = true,
  [opcode("u = nil")] = true,
}

local function line_of(prototype, pc)
  return util.funcinfo(prototype, pc).currentline
end

-- Pairs each prototype with its entry in the dump, which lists children before their parent.
local function build_tree(prototype, sources, taken)
  local tree = { prototype = prototype, info = util.funcinfo(prototype) }
  for index = 1, tree.info.gcconsts do
    local constant = util.funck(prototype, -index)
    if type(constant) == "proto" then
      tree[#tree + 1], taken = build_tree(constant, sources, taken)
    end
  end
  tree.sources = sources[taken + 1]
  return tree, taken + 1
end

local function use_global(result, name, line)
  for _, use in ipairs(result.globals) do
    if use.name == name then
      return use
    end
  end
  local use = { name = name, line = line, fields = {} }
  result.globals[#result.globals + 1] = use
  return use
end

---@param outer table<integer, weft.capture.Use> the upvalues that lead out of the scanned function
local function scan_tree(result, tree, outer)
  local prototype = tree.prototype
  local loaded, loaded_into
  for pc = 1, tree.info.bytecodes - 1 do
    local instruction = assert(util.funcbc(prototype, pc))
    local op, a = bit.band(instruction, 0xff), bit.band(bit.rshift(instruction, 8), 0xff)
    local d = bit.rshift(instruction, 16)
    local use, kind, name
    if op == GET_GLOBAL then
      use = use_global(result, util.funck(prototype, -d - 1), line_of(prototype, pc))
    elseif op == GET_UPVALUE and outer[d] then
      use = outer[d]
      use.line = use.line or line_of(prototype, pc)
    elseif op == GET_FIELD then
      local field = util.funck(prototype, -bit.band(d, 0xff) - 1)
      result.strings[field] = result.strings[field] or line_of(prototype, pc)
      if loaded and loaded_into == bit.rshift(d, 8) then
        loaded.fields[field] = true
      end
    elseif op == LOAD_STRING and loaded then
      loaded.arguments = loaded.arguments or {}
      loaded.arguments[util.funck(prototype, -d - 1)] = true
    elseif op == POWER then
      result.powers[#result.powers + 1] = line_of(prototype, pc)
    elseif op == SET_GLOBAL then
      kind, name = "global", util.funck(prototype, -d - 1)
    elseif SETS_UPVALUE[op] and outer[a] then
      kind, name = "upvalue", outer[a].name
    end
    if kind and not result.assignment then
      result.assignment = { kind = kind, name = name, line = line_of(prototype, pc) }
    end
    if loaded and not (op == GET_FIELD and a == loaded_into and a == bit.rshift(d, 8)) then
      loaded.escapes = true
    end
    loaded, loaded_into = use, a
  end
  for _, child in ipairs(tree) do
    local inherited = {}
    for index, source in pairs(child.sources) do
      inherited[index] = outer[source]
    end
    scan_tree(result, child, inherited)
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
    powers = {},
  }
  local outer = {}
  for index = 0, info.nups - 1 do
    outer[index] = { name = util.funcuvname(fn, index), fields = {} }
    result.upvalues[index + 1] = outer[index]
  end
  scan_tree(result, (build_tree(fn, dump.upvalue_sources(result.bytes), 0)), outer)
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
---@return weft.capture.Scan
local function scan(fn)
  local prototype = util.funcinfo(fn).proto
  local result = by_prototype[prototype]
  if not result then
    local bytes = string.dump(fn)
    result = by_dump[bytes] or scan_anew(fn, bytes)
    by_dump[bytes], by_prototype[prototype] = result, result
  end
  return result
end

jit.off(true, true) -- see init.lua

return scan
