-- posix.lua says what each function does.

local ffi = require("ffi")

ffi.cdef([[
  typedef struct { uint32_t size; void *descriptor; int inherits; } spec_attributes;
  typedef struct {
    uint32_t size; void *names[3]; uint32_t window[7], flags; uint16_t unused[2];
    void *reserved, *input, *output, *errors;
  } spec_startup;
  typedef struct { void *process, *thread; uint32_t id, thread_id; } spec_process;

  int MultiByteToWideChar(unsigned, uint32_t, const char *, int, wchar_t *, int);
  int CreateDirectoryW(const wchar_t *, void *);
  int MoveFileExW(const wchar_t *, const wchar_t *, uint32_t);
  void *CreateFileW(const wchar_t *, uint32_t, uint32_t, void *, uint32_t, uint32_t, void *);
  int ReadFile(void *, void *, uint32_t, uint32_t *, void *);
  int WriteFile(void *, const void *, uint32_t, uint32_t *, void *);
  int CloseHandle(void *);
  int CreatePipe(void **, void **, spec_attributes *, uint32_t);
  int CreateProcessW(const wchar_t *, wchar_t *, void *, void *, int, uint32_t, void *,
                     const wchar_t *, spec_startup *, spec_process *);
  uint32_t GetCurrentProcessId(void);
  uint32_t WaitForSingleObject(void *, uint32_t);
  int GetExitCodeProcess(void *, uint32_t *);
  int TerminateProcess(void *, unsigned);
  void *CreateRemoteThread(void *, void *, size_t, void *, uintptr_t, uint32_t, uint32_t *);
  uint32_t CtrlRoutine(void *);
  void Sleep(uint32_t);
]])

local C = ffi.C
local windows = {}

local UTF_8, FOREVER, REPLACE_EXISTING, USE_STANDARD_HANDLES = 65001, 0xffffffff, 1, 0x100
local READ, WRITE, SHARE_ALL, CREATE_ALWAYS, OPEN_EXISTING = 0x80000000, 0x40000000, 7, 2, 3
local CONSOLE_EVENTS = { INT = 0, TERM = 1 } -- Ctrl-C and Ctrl-Break
local INHERITED = ffi.new("spec_attributes", ffi.sizeof("spec_attributes"), nil, 1)

local function wide(text)
  local buffer = ffi.new("wchar_t[?]", #text + 1)
  assert(C.MultiByteToWideChar(UTF_8, 0, text, -1, buffer, #text + 1) > 0)
  return buffer
end

-- As much of a Lua file as the specs use. One with a `process` is the pipe from that.
local File = {}
File.__index = File

function File:fill()
  local block, count = ffi.new("char[4096]"), ffi.new("uint32_t[1]")
  if C.ReadFile(self.handle, block, 4096, count, nil) ~= 0 and count[0] > 0 then
    self.text = self.text .. ffi.string(block, count[0])
  elseif self.process then
    C.WaitForSingleObject(self.process, FOREVER)
    C.GetExitCodeProcess(self.process, count)
    self.text, self.has_ended = self.text .. "exit " .. count[0] .. "\n", true
  else
    self.has_ended = true
  end
  self.text = self.process and self.text:gsub("\r\n", "\n") or self.text
end

function File:read(format)
  while not self.has_ended and (format == "*a" or not self.text:find("\n")) do
    self:fill()
  end
  local part, rest = self.text:match(format == "*a" and "^(.*)()" or "^([^\n]*)\n()")
  self.text = rest and self.text:sub(rest) or ""
  return part
end

function File:write(text)
  return C.WriteFile(self.handle, text, #text, ffi.new("uint32_t[1]"), nil) ~= 0
end

function File:close()
  if self.process then
    C.CloseHandle(self.process)
  end
  return C.CloseHandle(self.handle) ~= 0
end

function windows.open(path, mode, attributes)
  local writes = mode:find("w")
  local access, creation = writes and WRITE or READ, writes and CREATE_ALWAYS or OPEN_EXISTING
  local handle = C.CreateFileW(wide(path), access, SHARE_ALL, attributes, creation, 0, nil)
  if ffi.cast("intptr_t", handle) == -1 then
    return nil, "cannot open " .. path
  end
  return setmetatable({ handle = handle, text = "" }, File)
end

-- Windows replaces no file while it is being read, so this tries again, as editors do.
function windows.rename(from, to)
  for _ = 1, 1000 do
    if C.MoveFileExW(wide(from), wide(to), REPLACE_EXISTING) ~= 0 then
      return true
    end
    C.Sleep(5)
  end
  return nil, "cannot replace " .. to
end

function windows.make_folder(path)
  for after in (path .. "/"):gmatch("()/") do
    C.CreateDirectoryW(wide(path:sub(1, after - 1)), nil)
  end
end

function windows.remove_folder(path)
  os.execute(('rmdir /s /q "%s"'):format((path:gsub("/", "\\"))))
end

local paths_given = 0

function windows.temporary_path()
  local folder = assert(os.getenv("TEMP")):gsub("\\", "/")
  paths_given = paths_given + 1
  return ("%s/w%x_%x_%d"):format(folder, C.GetCurrentProcessId(), os.time() % 2 ^ 20, paths_given)
end

-- Of the shell's grammar this knows words, quotes and >FILE.
local function split(text)
  local words, word, quote = {}, nil, nil
  for character in (text .. " "):gmatch(".") do
    if character == quote or (not quote and character:find("['\"]")) then
      word, quote = word or "", not quote and character or nil
    elseif character == " " and not quote then
      words[#words + 1], word = word, nil
    else
      word = (word or "") .. character
    end
  end
  return words
end

function windows.start(program, words, folder)
  local ends, line = ffi.new("void *[2]"), { '"' .. program .. '"' }
  assert(C.CreatePipe(ends, ends + 1, INHERITED, 0) ~= 0)
  local startup, child = ffi.new("spec_startup"), ffi.new("spec_process")
  startup.size, startup.flags = ffi.sizeof(startup), USE_STANDARD_HANDLES
  startup.output, startup.errors = ends[1], ends[1]
  for _, word in ipairs(split(words)) do
    if word:find("^>") then
      startup.output = assert(windows.open(folder .. "/" .. word:sub(2), "wb", INHERITED)).handle
    else
      line[#line + 1] = '"' .. word:gsub('"', '\\"') .. '"'
    end
  end
  local command = wide(table.concat(line, " "))
  local started = C.CreateProcessW(nil, command, nil, nil, 1, 0, nil, wide(folder), startup, child)
  assert(started ~= 0, "cannot start " .. program)
  if startup.output ~= ends[1] then
    C.CloseHandle(startup.output)
  end
  C.CloseHandle(ends[1])
  C.CloseHandle(child.thread)
  return setmetatable({ handle = ends[0], process = child.process, text = "" }, File), child.process
end

-- A console delivers Ctrl-C by starting a thread at CtrlRoutine. The specs have no console, so they
-- do that themselves.
function windows.signal(process, name)
  if name == "KILL" then
    C.TerminateProcess(process, 137)
  else
    local routine = ffi.cast("void *", C.CtrlRoutine)
    local thread = C.CreateRemoteThread(process, nil, 0, routine, CONSOLE_EVENTS[name], 0, nil)
    -- So that the spec's next step comes after the program has seen it.
    C.WaitForSingleObject(thread, FOREVER)
    C.CloseHandle(thread)
  end
end

return windows
