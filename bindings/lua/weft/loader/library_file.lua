-- A watched shared library. It has changed only once it is whole, and its linker has fallen silent.

local C = require("weft.core")
local File = require("weft.loader.file")
local libraries = require("weft.libraries")

---@class weft.loader.LibraryFile: weft.loader.File
---@field private candidate? string new bytes, which may not be the last
---@field private seen_at number when they were first read
local LibraryFile = setmetatable({}, File)
LibraryFile.__index = LibraryFile

local QUIET_SECONDS = 0.1

---@param path string
---@return weft.loader.LibraryFile
function LibraryFile.new(path)
  return setmetatable(File.on_disk(path), LibraryFile) --[[@as weft.loader.LibraryFile]]
end

---@param now integer os.time()
---@return boolean
function LibraryFile:changed(now)
  ---@diagnostic disable-next-line: invisible
  local bytes = File.changed(self, now) and self:read() or nil
  if bytes ~= self.candidate then
    self.candidate, self.seen_at = bytes, C.weft_clock_seconds()
  end
  return bytes ~= nil
    and C.weft_clock_seconds() - self.seen_at >= QUIET_SECONDS
    and not libraries.is_unfinished(bytes)
end

return LibraryFile
