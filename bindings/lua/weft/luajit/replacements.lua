-- Replaces the built-in functions that LuaJIT compiles to other results than it interprets:
-- math.min, math.max, math.ceil, tonumber and those of `bit`. No option of the JIT mends these.
-- Loading this file replaces them for the whole VM, since any function may be called from a body.
--
-- Where only compiled code shows the fault, the release and the processor stand in for a probe.
-- That would have to make machine code while the module loads, which a process may forbid.
--
-- Handlers of the JIT's events call these too, and a trace that runs in one spoils the recording.
-- No trace begins at a function that takes `...`, so the helpers take it and leave it unused.
-- luacheck: ignore 212/%.%.%.
---@diagnostic disable: unused-vararg

local bits = require("weft.luajit.bits")
local build = require("weft.luajit.build")
local ffi = require("ffi")

local select, type = select, type

--- What stands in for each built-in function that was replaced in this VM.
---@type table<function, function>
local replacements = {}

local function replace(library, name, wrap)
  local raw = library[name]
  replacements[raw] = wrap(raw)
  library[name] = replacements[raw]
end

-- The processor's instruction gives its second operand at a NaN or two zeros, as the interpreter
-- does. Until September 2023 the assembler could swap the operands, unless the second was in a
-- register. The comparison that follows in each of these puts it there.
local function min_of_two(raw, a, b, ...)
  local least = raw(a, b)
  return least <= b and least or b
end

local function max_of_two(raw, a, b, ...)
  local most = raw(a, b)
  return most < b and b or most
end

local function of_list(of_two, raw, list, count, ...)
  local result = list[1]
  for index = 2, count do
    if type(list[index]) ~= "number" then
      return nil
    end
    result = of_two(raw, result, list[index])
  end
  return result
end

local function in_order(of_two)
  return function(raw)
    return function(...)
      local count, a, b, c, d = select("#", ...), ...
      if type(a) == "number" and type(b) == "number" then
        if count == 2 then
          return (of_two(raw, a, b))
        elseif count == 3 and type(c) == "number" then
          return (of_two(raw, of_two(raw, a, b), c))
        elseif count == 4 and type(c) == "number" and type(d) == "number" then
          return (of_two(raw, of_two(raw, of_two(raw, a, b), c), d))
        end
        local result = of_list(of_two, raw, { ... }, count)
        if result then
          return result
        end
      end
      -- As a tail call, the built-in function raises in its caller's name.
      return raw(...)
    end
  end
end

local INT64, UINT64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")
local band, cast, istype, rshift = bit.band, ffi.cast, ffi.istype, bit.rshift

-- Compiled code rounds a uint64_t from 2^63 up twice. Its halves are exact, so their sum is rounded
-- once.
local function rounding_once(raw)
  return function(...)
    local value, base = ...
    if type(value) == "nil" or type(base) ~= "nil" then
      return raw(...)
    elseif type(value) == "cdata" and istype(UINT64, value) then
      return raw(cast(INT64, rshift(value, 32))) * 2 ^ 32
        + raw(cast(INT64, band(value, 2 ^ 32 - 1)))
    end
    return (raw(value))
  end
end

-- Some interpreters give 0 from -1 to -0.5, where the processor gives -0.
local function keeping_sign(raw)
  local floor = math.floor
  return function(...)
    local value = ...
    if type(value) ~= "number" then
      return raw(...)
    end
    return floor(value * -1) * -1
  end
end

for name, wrap in pairs(bits.are_needed and bits.wraps or {}) do
  replace(bit, name, wrap)
end

if 1 / math.ceil(-0.75) > 0 then
  replace(math, "ceil", keeping_sign)
end

local SWAP_MENDED = 1694939460

if build.has_jit and (jit.arch == "x64" or jit.arch == "x86") then
  -- A rolling release has the time of its last commit for a third number.
  if (tonumber(jit.version:match("%d+%.%d+%.(%d+)")) or 0) < SWAP_MENDED then
    replace(math, "min", in_order(min_of_two))
    replace(math, "max", in_order(max_of_two))
  end
  replace(_G, "tonumber", rounding_once)
end

return replacements
