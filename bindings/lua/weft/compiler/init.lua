-- Compiles worker bodies to vector machine code. docs/compiler.md says how.
--
-- Each worker VM compiles its own copy of a body, when it first runs it. The owner translates the
-- original only to say whether it compiles, and why not.

local arithmetic = require("weft.luajit.arithmetic")
local bytecode = require("weft.luajit.bytecode")
local translate = require("weft.compiler.front")

local compiler = {}

--- Whether this VM's LuaJIT is one that the compiler knows.
compiler.knows_luajit = bytecode.is_known and arithmetic.is_plain()

--- Translates a body to the IR.
---@param job weft.compiler.Job
---@return weft.compiler.Trace? trace with the captures that the answer depends on
---@return weft.compiler.Refusal? refusal
function compiler.translate(job)
  if not compiler.knows_luajit then
    return nil, { reason = "the compiler does not know this build of LuaJIT" }
  end
  local finished, t, refusal = pcall(translate, job)
  if not finished then
    return nil, { reason = "the compiler failed, which is a fault of Weft's: " .. tostring(t) }
  end
  return t, refusal
end

jit.off(true, true)

return compiler
