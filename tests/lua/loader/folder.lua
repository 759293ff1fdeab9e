-- A scratch folder for specs that save scripts as an editor would.

local Folder = {}
Folder.__index = Folder

function Folder.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

local function shell(command)
  local status = os.execute(command)
  assert(status == 0 or status == true, command)
end

function Folder.new()
  local root = os.tmpname()
  assert(os.remove(root))
  shell("mkdir " .. Folder.quote(root))
  return setmetatable({ root = root }, Folder)
end

function Folder:path(name)
  return self.root .. "/" .. name
end

--- Writes in place, and returns the path.
function Folder:write(name, text)
  local path = self:path(name)
  if name:find("/") then
    shell("mkdir -p " .. Folder.quote(path:match("^.*/")))
  end
  local file = assert(io.open(path, "wb"))
  assert(file:write(text))
  assert(file:close())
  return path
end

--- Writes beside the file and renames over it, so that no reader sees a part.
function Folder:replace(name, text)
  assert(os.rename(self:write(name .. "~", text), self:path(name)))
  return self:path(name)
end

function Folder:read(name)
  local file = assert(io.open(self:path(name), "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

function Folder:remove()
  shell("rm -rf " .. Folder.quote(self.root))
end

return Folder
