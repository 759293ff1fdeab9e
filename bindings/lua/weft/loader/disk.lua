-- The real file system, for scripts that were given no `read` or `mtime`.

local C = require("weft.core")
local ffi = require("ffi")

local disk = {}

---@param path string
---@return boolean
function disk.is_absolute(path)
  return (path:find("^[/\\]") or path:find("^%a:")) ~= nil
end

--- A path that names the same file after the working folder changes.
---@param path string
---@return string
function disk.absolute(path)
  local folder = ffi.new("char[?]", C.WEFT_LUA_LONGEST_PATH)
  if disk.is_absolute(path) or not C.weft_lua_working_folder(folder) then
    return path
  end
  return ffi.string(folder) .. "/" .. path
end

---@param path string
---@return string? text
---@return string? reason
function disk.read(path)
  ---@type any
  local buffer = ffi.new("weft_lua_text")
  local reason = C.weft_lua_file_read(path, buffer)
  local text = reason == nil
    and (buffer.length > 0 and ffi.string(buffer.data, buffer.length) or "")
  C.weft_lua_text_free(buffer)
  return text or nil, not text and ffi.string(reason) or nil
end

local stamp = ffi.new("weft_lua_stamp")

--- A value that changes when the file does, or false if there is no such file.
---@param path string
---@return string|false
function disk.stamp(path)
  return C.weft_lua_file_stamp(path, stamp) and ffi.string(stamp, ffi.sizeof(stamp))
end

return disk
