-- Runs the built `weft` command, and follows its output line by line.

local Folder = require("tests.lua.loader.folder")
local ffi = require("ffi")

ffi.cdef("int kill(int pid, int signal);")

local Process = {}
Process.__index = Process

local SIGNALS = { INT = 2, KILL = 9, TERM = 15 }
-- Only a wait that would never end meets it.
local WATCHDOG_SECONDS = 120

local function program()
  local build = assert(os.getenv("WEFT_BUILD_DIR"), "set WEFT_BUILD_DIR, or use scripts/test")
  return Folder.quote(build .. "/bin/weft")
end

--- Starts the command in a folder. `words` is shell text; standard error goes with the output.
function Process.start(folder, words)
  local inner = ("echo $$; exec 2>&1 %s %s"):format(program(), words)
  local command = ("exec 2>&1; cd %s && timeout -s KILL %d sh -c %s; echo exit $?"):format(
    Folder.quote(folder.root),
    WATCHDOG_SECONDS,
    Folder.quote(inner)
  )
  local pipe = assert(io.popen(command))
  return setmetatable({ pipe = pipe, pid = assert(tonumber(pipe:read())), lines = {} }, Process)
end

function Process:next_line()
  local line = not self.status and self.pipe:read() or nil
  self.status = self.status or tonumber((line or "exit -1"):match("^exit (%-?%d+)$"))
  if not self.status then
    self.lines[#self.lines + 1] = line
    return line
  end
end

--- Reads up to the next line that matches, and returns the match.
function Process:await(pattern)
  for line in self.next_line, self do
    if line:find(pattern) then
      return line:match(pattern)
    end
  end
  error(("the command ended before %q:\n%s"):format(pattern, table.concat(self.lines, "\n")), 2)
end

function Process:signal(name)
  if not self.status then
    ffi.C.kill(self.pid, SIGNALS[name])
  end
end

--- Waits for the end, and returns the exit status and all the output.
function Process:finish()
  repeat
  until not self:next_line()
  if io.type(self.pipe) == "file" then
    self.pipe:close()
  end
  return self.status, table.concat(self.lines, "\n")
end

function Process:kill()
  self:signal("KILL")
  self:finish()
end

return Process
