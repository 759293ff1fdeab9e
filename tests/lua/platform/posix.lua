local ffi = require("ffi")

ffi.cdef("int kill(int pid, int signal);")

local posix = { open = io.open, rename = os.rename }

local SIGNALS = { INT = 2, KILL = 9, TERM = 15 }
-- Only a wait that would never end meets it.
local WATCHDOG_SECONDS = 300

function posix.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

local function shell(command)
  local status = os.execute(command)
  assert(status == 0 or status == true, command)
end

--- Also makes those above it.
function posix.make_folder(path)
  shell("mkdir -p " .. posix.quote(path))
end

function posix.remove_folder(path)
  shell("rm -rf " .. posix.quote(path))
end

--- A path that nothing has.
function posix.temporary_path()
  local path = os.tmpname()
  assert(os.remove(path))
  return path
end

--- Shell text that runs a program of the target, which may take an emulator.
function posix.command(program)
  return (os.getenv("WEFT_TEST_EMULATOR") or "") .. " " .. posix.quote(program)
end

--- Starts a program in a folder. `words` is shell text. Returns a pipe with its standard output and
--- standard error, and after those "exit STATUS"; and its process id.
function posix.start(program, words, folder)
  local inner = ("echo $$; exec 2>&1 %s %s"):format(posix.command(program), words)
  local command = ("exec 2>&1; cd %s && timeout -s KILL %d sh -c %s; echo exit $?"):format(
    posix.quote(folder),
    WATCHDOG_SECONDS,
    posix.quote(inner)
  )
  local pipe = assert(io.popen(command))
  return pipe, assert(tonumber(pipe:read()))
end

--- `name` is INT, TERM or KILL.
function posix.signal(pid, name)
  ffi.C.kill(pid, SIGNALS[name])
end

return posix
