-- A scratch folder for specs that save scripts as an editor would.

local platform = require("tests.lua.platform")

local Folder = { quote = require("tests.lua.platform.posix").quote }
Folder.__index = Folder

function Folder.new()
  local root = platform.temporary_path()
  platform.make_folder(root)
  return setmetatable({ root = root }, Folder)
end

function Folder:path(name)
  return self.root .. "/" .. name
end

--- Writes in place, and returns the path.
function Folder:write(name, text)
  local path = self:path(name)
  if name:find("/") then
    platform.make_folder(path:match("^(.*)/"))
  end
  local file = assert(platform.open(path, "wb"))
  assert(file:write(text))
  assert(file:close())
  return path
end

--- Writes beside the file and renames over it, so that no reader sees a part.
function Folder:replace(name, text)
  assert(platform.rename(self:write(name .. "~", text), self:path(name)))
  return self:path(name)
end

function Folder:read(name)
  local file = assert(platform.open(self:path(name), "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

function Folder:remove()
  platform.remove_folder(self.root)
end

return Folder
