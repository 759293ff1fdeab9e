-- One watched file. Only its text counts as a change; a time stamp just spares reading it.

local disk = require("weft.loader.disk")

--- Where files come from: a script's folder and its `read` and `mtime`, or else the disk.
---@class weft.loader.Origin: weft.loader.Options
---@field folder string the start of the script's path, up to its last separator
---@field location string the folder, wherever the working folder goes

---@class weft.loader.File
---@field path string as messages show it
---@field text string? as it was last loaded; nil if it could not be read
---@field private location string as the disk knows it
---@field private origin weft.loader.Origin
---@field private stamp any
---@field private stamped_at integer when `stamp` was first seen
---@field private settled boolean the text was compared after the stamp had grown old
local File = {}
File.__index = File

-- A second save may get the stamp of the first, on a file system that counts up to two seconds.
local SETTLE_SECONDS = 3

---@param origin weft.loader.Origin
---@param path string
---@return weft.loader.File
function File.new(origin, path)
  local location = disk.absolute(path)
  if location ~= path and path:sub(1, #origin.folder) == origin.folder then
    location = origin.location .. path:sub(#origin.folder + 1)
  end
  return setmetatable({ origin = origin, path = path, location = location }, File)
end

--- A file on disk, whichever script asks. A relative path starts at the present working folder.
---@param path string
---@return weft.loader.File
function File.on_disk(path)
  return File.new({ folder = "", location = "" }, disk.absolute(path))
end

---@private
---@return string? text
---@return string? reason
function File:read()
  local read = self.origin.read
  if not read then
    return disk.read(self.location)
  end
  local returned, text, reason = pcall(read, self.path)
  if returned and type(text) == "string" then
    return text
  end
  return nil, tostring(not returned and text or reason or "`read` gave no text")
end

---@private
---@return any stamp nil if there is none to go by
function File:look()
  local origin = self.origin
  if origin.mtime then
    local returned, stamp = pcall(origin.mtime, self.path)
    return returned and stamp or nil
  elseif not origin.read then
    return disk.stamp(self.location)
  end
  return nil
end

--- Reads the text that later changes are measured against.
---@return string? text
---@return string? reason
function File:load()
  local text, reason = self:read()
  self.text, self.settled = text, false
  return text, reason
end

--- A file that is missing has not changed yet: an editor may be about to write it.
---@param now integer os.time()
---@return boolean
function File:changed(now)
  local stamp = self:look()
  if stamp == nil or stamp ~= self.stamp then
    self.stamp, self.stamped_at, self.settled = stamp, now, false
  elseif self.settled then
    return false
  end
  local text = self:read()
  if text and text ~= self.text then
    return true
  end
  self.settled = math.abs(now - self.stamped_at) >= SETTLE_SECONDS
  return false
end

return File
