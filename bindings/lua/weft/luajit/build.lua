-- What this VM's LuaJIT was built with. Each fact is found by trying it, since version numbers say
-- little: distributions ship snapshots from any date under one name, and with options of their own.

local build = {}

--- Whether there is a compiler. It may be switched off, which jit.status tells.
build.has_jit = jit.opt ~= nil

--- Whether the compiler may lose any number. On arm64, until 2022, the check of a value that a
--- trace does not use overwrote a register, and no option avoids that. It shows only under some
--- allocations of registers, so this asks for the option "fma", which is younger than the mend.
build.miscompiles = build.has_jit and jit.arch == "arm64" and not pcall(jit.opt.start, "-fma")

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
