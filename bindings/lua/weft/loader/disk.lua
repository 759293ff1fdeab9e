-- The real file system, for scripts that were given no `read` or `mtime`.

local ffi = require("ffi")

local disk = {}

-- Under names of their own, so that a script may declare the same functions in another way.
ffi.cdef([[
  int weft_loader_stat(const char *path, void *status) __asm__("stat");
  char *weft_loader_getcwd(char *buffer, size_t size) __asm__("getcwd");
]])

local function find(name)
  local found, symbol = pcall(function()
    return ffi.C[name]
  end)
  return found and symbol or nil
end

local stat, getcwd = find("weft_loader_stat"), find("weft_loader_getcwd")
local STATUS_SIZE, PATH_SIZE = 256, 4096
local status = ffi.new("uint64_t[?]", STATUS_SIZE / 8)

---@param path string
---@return boolean
function disk.is_absolute(path)
  return (path:find("^[/\\]") or path:find("^%a:")) ~= nil
end

--- A path that names the same file after the working folder changes.
---@param path string
---@return string
function disk.absolute(path)
  local folder = ffi.new("char[?]", PATH_SIZE)
  if disk.is_absolute(path) or not getcwd or getcwd(folder, PATH_SIZE) == nil then
    return path
  end
  return ffi.string(folder) .. "/" .. path
end

---@param path string
---@return string? text
---@return string? reason
function disk.read(path)
  local file, reason = io.open(path, "rb")
  if not file then
    return nil, (reason or ""):sub(#path + 3)
  end
  local text, failure = file:read("*a")
  file:close()
  return text, failure
end

--- A value that changes when the file does, or nil where the C library exports no `stat`.
--- It is the bytes of the whole `struct stat`, whose layout therefore need not be known.
---@type (fun(path: string): string|false)?
disk.stamp = stat
  and function(path)
    return stat(path, status) == 0 and ffi.string(status, STATUS_SIZE)
  end

return disk
