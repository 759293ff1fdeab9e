-- Raising at the user's line, and putting what LuaJIT raises into the user's terms.

local C = require("weft.core")
local ffi = require("ffi")
local instructions = require("weft.luajit.instructions")

local errors = {}

--- Whether a chunk is one of this module's files or generated functions.
---@param source string
---@return boolean
function errors.is_internal(source)
  return source:sub(1, 7) == "=[weft/"
end

--- Where the user's code is, as "file:line", or nil if none is on the stack.
---@param known? integer how many of the calling functions are surely Weft's, and need no look
---@return string?
function errors.caller(known)
  for level = 2 + (known or 0), 200 do
    local info = debug.getinfo(level, "Sl")
    if not info then
      break
    elseif info.currentline > 0 and not errors.is_internal(info.source) then
      return (info.source:match("^@(.*)") or info.short_src) .. ":" .. info.currentline
    end
  end
  return nil
end

local CHARACTERS = {
  "^[\194-\223][\128-\191]",
  "^\224[\160-\191][\128-\191]",
  "^\237[\128-\159][\128-\191]",
  "^[\225-\236\238\239][\128-\191][\128-\191]",
  "^\240[\144-\191][\128-\191][\128-\191]",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]",
  "^\244[\128-\143][\128-\191][\128-\191]",
}

local function mend_character(bytes)
  for _, pattern in ipairs(CHARACTERS) do
    local character = bytes:match(pattern)
    if character then
      return character .. ("?"):rep(#bytes - #character)
    end
  end
  return ("?"):rep(#bytes)
end

--- Replaces each byte that is part of no UTF-8 character by "?", as the core does in its messages.
---@param text string
---@return string
function errors.as_utf8(text)
  return (text:gsub("[\128-\255][\128-\191]*", mend_character))
end

--- The latest error that had a status, for a host that catches that very message.
errors.latest = { status = 0, message = "" }

--- Raises at the user's line.
---@param status integer? the weft_status that a C host should see
---@param format string
---@return any never
function errors.raise(status, format, ...)
  local caller = errors.caller()
  local message = errors.as_utf8((caller and caller .. ": " or "") .. format:format(...))
  if status then
    errors.latest = { status = status, message = message }
  end
  error(message, 0)
end

---@param format string
---@return any never
function errors.fail(format, ...)
  errors.raise(nil, format, ...)
end

--- The message of this thread's latest failed call to the core.
---@return string
function errors.last()
  return (ffi.string(C.weft_last_error()))
end

--- Raises the core's message unless the status is WEFT_OK.
---@param status integer
function errors.check(status)
  if status ~= 0 then
    errors.raise(status, "%s", errors.last())
  end
end

--- The metatable of each kind of handle. Its `tostring` names it.
---@type table<table, true>
errors.handles = {}

--- A value, as a message shows it.
---@param value any
---@return string
function errors.show(value)
  local kind = type(value)
  if kind == "string" then
    return '"' .. value:sub(1, 60):gsub("%c", "?") .. '"'
  elseif kind == "nil" or kind == "number" or kind == "boolean" then
    return tostring(value)
  elseif kind == "table" and errors.handles[getmetatable(value) or errors] then
    return tostring(value)
  end
  return kind == "cdata" and "cdata" or "a " .. kind
end

--- Raises for an argument of the wrong kind.
---@param what string
---@param wanted string
---@param value any
---@return any never
function errors.expected(what, wanted, value)
  errors.fail("%s must be %s, but is %s", what, wanted, errors.show(value))
end

local MENDS = {
  component = "use weft.mut(%s) in the query, or mut in place of get",
  relation = "use mut in place of get, with %s in the system's writes",
  resource = "use write(%s) in place of read",
  buffer = "use write(%s) in place of read",
  event = "an event cannot change; emit another %s",
  context = "a parallel body cannot write %s; write it in a hook",
}

local ANONYMOUS = "this code writes"

---@param root { name: string, kind: string }
---@return string
function errors.read_only(root)
  local mend = MENDS[root.kind]:format(root.name)
  return ("%s %s, which it only reads; %s"):format(ANONYMOUS, root.name, mend)
end

local function index(value, key)
  return value[key]
end

--- Rows and views answer some keys that no field can have. Other cdata raises.
---@param value any
---@param key "#shape"|"#writable"
---@return any answer nil unless the value is one of Weft's
function errors.ask(value, key)
  -- A C type converts to a number too. It would pass itself to the __index of its values.
  if type(value) ~= "cdata" or tonumber(value) then
    return nil
  end
  local known, answer = pcall(index, value, key)
  if known and (type(answer) == "table" or type(answer) == "boolean") then
    return answer
  end
  return nil
end

-- The FFI's own message names nothing. But the frame that failed is still there, and the stores on
-- its line tell which of its registers to look at.
local function explain_constant(message)
  local place = message:match("^(.*)attempt to write to constant location$")
  for level = 2, place and 6 or 0 do
    local info = debug.getinfo(level, "Slf")
    if info and info.currentline > 0 and not errors.is_internal(info.source) then
      for _, register in ipairs(instructions.stored_into(info.func, info.currentline)) do
        local _, row = debug.getlocal(level, register)
        if errors.ask(row, "#writable") == false then
          return place .. errors.read_only(row["#shape"].root)
        end
      end
      break
    end
  end
  return message
end

local function traceback()
  local lines = {}
  for line in debug.traceback("", 3):gmatch("[^\n]+") do
    if not line:find("^\t%[weft/") then
      lines[#lines + 1] = line
    end
  end
  return table.concat(lines, "\n")
end

local passing_error, passing_traceback

--- The handler for an error that is raised again after a clean-up. It keeps the first traceback.
---@param value any
---@return any
function errors.pass(value)
  if type(value) == "string" then
    value = explain_constant(value)
  end
  if not rawequal(value, passing_error) then
    passing_error, passing_traceback = value, traceback()
  end
  return value
end

--- The handler for a body: its message, a NUL and its traceback.
---@param value any
---@param title string? such as `system "move"`
---@param explain? fun(message: string): string
---@return string
function errors.report(value, title, explain)
  local trace = rawequal(value, passing_error) and passing_traceback or traceback()
  passing_error, passing_traceback = nil, nil
  local shown, message = pcall(tostring, value)
  if not shown or type(message) ~= "string" then
    message = "the body raised " .. errors.show(value)
  end
  message = explain_constant(message)
  message = explain and explain(message) or message
  local first, last = message:find(ANONYMOUS, 1, true)
  if first and title then
    message = message:sub(1, first - 1) .. title .. " writes" .. message:sub(last + 1)
  end
  return message:gsub("%z", "\\0") .. "\0" .. trace
end

-- After an overflow these run with the stack full, where no trace may begin: see luajit/events.lua.
for _, handler in ipairs({ explain_constant, traceback, errors.pass, errors.report }) do
  jit.off(handler)
end

return errors
