-- Decides how a value crosses: which operation makes it in a worker VM, and from what data.

local builtins = require("weft.luajit.builtins")
local ctypes = require("weft.luajit.ctypes")
local dump = require("weft.luajit.dump")
local errors = require("weft.errors")
local ffi = require("ffi")
local names = require("weft.capture.names")
local scan = require("weft.luajit.scan")
local wire = require("weft.capture.wire")

--- The data of wire.NATIVE, for what every VM has its own of.
---@class weft.capture.Native
---@field key? string|integer of a built-in
---@field names? string from names.of

--- The data of wire.CDATA.
---@class weft.capture.CData
---@field type weft.luajit.CType
---@field size? integer nil for the type itself

--- The data of wire.STAND_IN, for a value that cannot cross.
---@class weft.capture.Refusal
---@field type string as `type` gives it
---@field problem string
---@field advice string

local CANNOT_CROSS = "which cannot cross to a worker VM"
local USE_THE_OWNER = "use it in an owner system, or in a follow-up (ctx:defer)"

local function refuse(value, what, advice)
  local problem = what and what .. ", " .. CANNOT_CROSS or CANNOT_CROSS
  return wire.STAND_IN, { type = type(value), problem = problem, advice = advice or USE_THE_OWNER }
end

local REQUIRE, DEFAULT_LIBRARY = { names = "_G:require" }, { names = "ffi:C" }

-- Every sender asks about the standard libraries, and the search for names is slow.
---@type table<function, weft.capture.Native>
local known_builtins = setmetatable({}, { __mode = "k" })

local function classify_native(fn)
  local native = { key = builtins.key(fn), names = names.of(fn) }
  if not (native.key or native.names) then
    return refuse(fn, "a C function")
  end
  known_builtins[fn] = native.key and native
  return wire.NATIVE, native
end

local function classify_cdata(value)
  local description = ctypes.describe(value)
  if not description then
    return refuse(value, "cdata of a type that cannot be declared again")
  elseif ctypes.is_type(value) then
    return wire.CDATA, { type = description }
  elseif description.is_reference then
    return refuse(value, "a reference into other cdata", "capture that, or a copy of this part")
  elseif description.has_pointers and not (description.is_pointer and value == nil) then
    return refuse(value, "cdata with a pointer", "keep the data in a resource or buffer")
  end
  return wire.CDATA, { type = description, size = ffi.sizeof(value) }
end

---@param value any no number, string, boolean or nil
---@param encode fun(value: any): table|false|nil, string? see weft.capture.SenderOptions
---@return integer operation
---@return any data
local function classify(value, encode)
  local kind = type(value)
  if known_builtins[value] then
    return wire.NATIVE, known_builtins[value]
  elseif names.requires[value] then
    return wire.NATIVE, REQUIRE
  elseif rawequal(value, ffi.C) then
    return wire.NATIVE, DEFAULT_LIBRARY
  end
  local handle, advice = encode(value)
  if handle then
    return wire.HANDLE, handle
  elseif handle == false then
    return refuse(value, nil, advice)
  elseif kind == "table" then
    return wire.TABLE
  elseif kind == "cdata" then
    return classify_cdata(value)
  elseif kind ~= "function" then
    return refuse(
      value,
      kind == "thread" and "a coroutine" or io.type(value) and "a file" or "a userdata"
    )
  elseif builtins.is_native(value) then
    return classify_native(value)
  elseif errors.is_internal(debug.getinfo(value, "S").source) then
    return refuse(
      value,
      "one of Weft's methods",
      "call it on the ctx or row that the body is given"
    )
  end
  local found = scan(value)
  local assignment = found.assignments[1]
  if assignment and not dump.is_known(found.bytes) then
    -- The assignment cannot be made to fault, so the whole call has to.
    return refuse(
      value,
      ("a function that assigns the %s '%s'"):format(assignment.kind, assignment.name)
    )
  end
  return wire.FUNCTION
end

jit.off(true, true)

return classify
