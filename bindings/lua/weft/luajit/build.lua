-- What this VM's LuaJIT was built with. Each fact is found by trying it, since version numbers say
-- little: distributions ship snapshots from any date under one name, and with options of their own.

local build = {}

--- Whether there is a compiler. It may be switched off, which jit.status tells.
build.has_jit = jit.opt ~= nil

local function honours_pairs()
  local function step() end
  local function start()
    return step
  end
  return pairs(setmetatable({}, { __pairs = start })) == step
end

--- Whether tables honour `__pairs`, `__ipairs` and `__len`, as with LUAJIT_ENABLE_LUA52COMPAT.
build.has_52_compat = honours_pairs()

--- Lets the JIT compile a function of Weft's, whose modules start with it off. Unlike jit.on, this
--- does not raise where there is no compiler.
---@param fn function
function build.allow_jit(fn)
  if build.has_jit then
    jit.on(fn)
  end
end

return build
