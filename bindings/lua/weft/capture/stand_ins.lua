-- What a worker has in place of a value that cannot cross. It can be held, passed and compared, so
-- code that never uses it runs as it would in the owner. Any use is a fault.

local stand_ins = {}

local type = type

--- The types of the originals, for the stand-ins that are userdata.
---@type table<userdata, string>
local types = setmetatable({}, { __mode = "k" })

local EVENTS =
  "index newindex call len concat unm add sub mul div mod pow lt le tostring pairs ipairs"

--- Makes a stand-in.
---@param original_type string
---@param refuse fun(stand_in: any) raises
---@return any
function stand_ins.new(original_type, refuse)
  local stand_in
  local function use()
    refuse(stand_in)
  end
  if original_type == "function" then
    stand_in = use
  elseif original_type == "thread" then
    stand_in = coroutine.create(use)
  else
    -- Unlike a table, a userdata raises for `#`, rawget and the like too.
    stand_in = newproxy(true)
    for event in EVENTS:gmatch("%a+") do
      getmetatable(stand_in)["__" .. event] = use
    end
    types[stand_in] = original_type
  end
  return stand_in
end
jit.off(stand_ins.new, true)

--- `type`, as the owner VM would answer it.
---@param value any
---@return string
function stand_ins.type(value)
  local kind = type(value)
  return kind == "userdata" and types[value] or kind
end

local function check(value)
  if type(value) == "userdata" and types[value] then
    getmetatable(value).__call()
  end
end

--- Wraps a function that would take a stand-in for what it is, in its first two arguments. The FFI
--- takes any userdata for a pointer.
---@param fn function
---@return function
function stand_ins.guard(fn)
  return function(first, ...)
    check(first)
    check((...))
    return fn(first, ...)
  end
end

return stand_ins
