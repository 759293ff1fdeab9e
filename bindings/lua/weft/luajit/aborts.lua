-- Why the JIT gave a trace up, in the user's terms.

local Sites = require("weft.luajit.sites")
local instructions = require("weft.luajit.instructions")

local OP = instructions.OP

local aborts = {}

-- The numbers of trace errors, which have been the same since 2017.
local GAVE_UP, NO_BYTECODE, SWITCHED_OFF, NO_BUILTIN = 5, 7, 12, 15
aborts.UNROLL_LIMIT, aborts.NO_ROOM = 10, 27

local CLOSURE = "it makes a closure; define that function once, outside the body"
local TOO_LARGE = "one pass through it is too large for the JIT; split it or shorten its branches"

local BYTECODES = {
  [OP.FNEW] = CLOSURE,
  [OP.UCLO] = CLOSURE,
  [OP.VARG] = 'it uses "..." in a way that the JIT lacks; name the parameters',
}

local function name_of(fn)
  for _, library in ipairs({ "_G", "string", "table", "math", "ffi", "bit", "io", "os" }) do
    for name, value in next, package.loaded[library] or {} do
      if rawequal(value, fn) then
        return library == "_G" and name or library .. "." .. name
      end
    end
  end
  return "a built-in function"
end

-- The errors that are missing are routine, and pass by themselves.
local REASONS = {
  [2] = TOO_LARGE,
  [3] = "its calls nest too deeply for the JIT",
  [4] = TOO_LARGE,
  [GAVE_UP] = "it has a loop or calls a function that the JIT has given up on",
  [NO_BYTECODE] = function(op)
    return BYTECODES[op] or "it uses a feature of Lua that the JIT lacks"
  end,
  [aborts.UNROLL_LIMIT] = "it has too many short loops or tail calls for one trace",
  [SWITCHED_OFF] = "it calls a function for which the JIT is switched off",
  [13] = "it recurses in a way that the JIT cannot follow; use a loop",
  [NO_BUILTIN] = function(fn)
    return ("it calls %s in a way that the JIT lacks"):format(name_of(fn))
  end,
  [20] = "it uses a table with numeric keys that is partly a list and partly sparse",
  [22] = "it converts a C value in a way that the JIT lacks, such as a table to a struct",
  [23] = "it calls a C function of a kind that the JIT lacks, such as with a struct by value",
  [aborts.NO_ROOM] = "there is no room for machine code near this VM",
  [28] = TOO_LARGE,
  [30] = "it keeps too many values at once for the JIT; split it",
}

-- These also come of other causes, which explain more.
local VAGUE = { [GAVE_UP] = true, [aborts.UNROLL_LIMIT] = true, [13] = true }

-- Weft's own code meets these only to set something up, at its first use.
local IN_SETUP = { [NO_BYTECODE] = true, [SWITCHED_OFF] = true, [NO_BUILTIN] = true }

---@class weft.luajit.Cause
---@field place string "file:line"
---@field reason string
---@field is_vague? boolean

-- Whether a function does the job of a standard one, for the user.
local function stands_in(fn)
  local source = debug.getinfo(fn, "S").source
  return not source:find("^=%[weft/") or source:find("^=%[weft/capture/") or source:find("/luajit/")
end

local function place_of(recording, code)
  for depth = recording.depth, 0, -1 do
    local fn, position = recording.functions[depth], recording.positions[depth]
    -- At a function's first instruction, the fault is with the call.
    if fn and (position > 0 or depth == 0) then
      local place = instructions.place(fn, position)
      if place or (IN_SETUP[code] and not stands_in(fn)) then
        return place
      end
    end
  end
  return nil
end

-- Why traces from a place failed, for when the JIT has given that place up.
local earlier = Sites.new()

--- To be called for each aborted recording.
---@param recording weft.luajit.Recording
---@param code any
---@param detail any
---@return weft.luajit.Cause? cause nil if it is routine, or the user's code is not to blame
function aborts.explain(recording, code, detail)
  local depth = recording.depth
  local cause = code == GAVE_UP
    and earlier:get(recording.functions[depth], recording.positions[depth])
  local reason = recording.refusal or REASONS[code]
  local place = not cause and reason and place_of(recording, code)
  if place then
    reason = type(reason) == "function" and reason(detail) or reason
    cause = { place = place, reason = reason, is_vague = VAGUE[code] }
  end
  if cause and not cause.is_vague then
    earlier:set(recording.fn, recording.position, cause)
  end
  return cause or nil
end

jit.off(true, true)

return aborts
