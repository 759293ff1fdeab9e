-- `weft diff`, and the words for a difference that `weft verify` shares with it.

local tools = require("weft.cli.snapshots")
local weft = require("weft")

local differences = {}

-- A save's text must not be able to steer the terminal.
local function printable(text)
  return (
    tools.as_utf8(text):gsub("%c", function(character)
      return ("\\%03d"):format(character:byte())
    end)
  )
end

local function number_text(value)
  local short = ("%.9g"):format(value)
  return value % 1 == 0 and math.abs(value) < 2 ^ 53 and ("%.0f"):format(value) or short
end

---@type table<string, fun(value: any): string> by the Lua type of a side
local TEXTS = {
  ["nil"] = function()
    return "absent"
  end,
  boolean = tostring,
  number = number_text,
  cdata = function(value)
    return (tostring(value):gsub("U?LL$", ""))
  end,
  string = function(value)
    return value:find("^<.*>$") and printable(value) or '"' .. printable(value) .. '"'
  end,
}

local PRESENCE = {
  entity = { [true] = "alive", [false] = "dead" },
  component = { [true] = "present", [false] = "absent" },
}

--- The values of a difference, as text.
---@param difference weft.Difference
---@return string before
---@return string after
function differences.sides(difference)
  local before, after, words = difference.before, difference.after, PRESENCE[difference.kind]
  if words then
    return words[before], words[after]
  end
  local first, second = TEXTS[type(before)](before), TEXTS[type(after)](after)
  if first == second and type(before) == "number" and type(after) == "number" then
    return ("%.17g"):format(before), ("%.17g"):format(after)
  end
  return first, second
end

--- Where a difference is, such as `entity 7, Position.x`.
---@param difference weft.Difference
---@return string
function differences.place(difference)
  local kind, field, index = difference.kind, difference.field, difference.index
  if kind == "course" then
    return index and ("%s of schedule %d"):format(field, index + 1) or tostring(field)
  end
  local path = (difference.type or "") .. (index and ("[%.0f]"):format(index) or "")
  if field then
    path = path .. ((path == "" or field:find("^[[<]")) and "" or ".") .. field
  end
  local owner = difference.entity and ("entity %.0f"):format(difference.entity)
  if owner then
    path = kind == "name" and "name" or path
    path = kind == "length" and "length of " .. path or path
    return printable(path == "" and owner or owner .. ", " .. path)
  end
  return printable(
    (kind == "state" and "state " or kind == "length" and "length of " or "") .. path
  )
end

---@param options weft.cli.Options
---@return integer status
function differences.command(options)
  local list = weft.diff(tools.load(options.operands[1]), tools.load(options.operands[2]))
  for _, difference in ipairs(list) do
    io.stdout:write(differences.place(difference), ": ")
    io.stdout:write(("%s -> %s\n"):format(differences.sides(difference)))
  end
  return list[1] and 1 or 0
end

return differences
