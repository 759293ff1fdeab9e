-- What the specs need of the operating system, with paths in UTF-8. platform/posix.lua and
-- platform/windows.lua have the same functions.

return require(jit.os == "Windows" and "tests.lua.platform.windows" or "tests.lua.platform.posix")
