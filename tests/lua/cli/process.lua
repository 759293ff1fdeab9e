-- Runs the built `weft` command, and follows its output line by line.

local platform = require("tests.lua.platform")

local Process = {}
Process.__index = Process

--- Starts the command in a folder. `words` is shell text; standard error goes with the output.
--- `program` runs in its place.
function Process.start(folder, words, program)
  local build = assert(os.getenv("WEFT_BUILD_DIR"), "set WEFT_BUILD_DIR, or use scripts/test")
  local pipe, pid = platform.start(program or build .. "/bin/weft", words, folder.root)
  return setmetatable({ pipe = pipe, pid = pid, lines = {} }, Process)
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
    platform.signal(self.pid, name)
  end
end

--- Waits for the end, and returns the exit status and all the output.
function Process:finish()
  repeat
  until not self:next_line()
  if self.pipe then
    self.pipe:close()
    self.pipe = nil
  end
  return self.status, table.concat(self.lines, "\n")
end

function Process:kill()
  self:signal("KILL")
  self:finish()
end

return Process
