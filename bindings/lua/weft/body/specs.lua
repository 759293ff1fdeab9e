-- A worker body's weft.Spec as text, in which form it goes from the owner VM to the others.

local specs = {}

local NONE = -1

---@param spec weft.Spec
---@param capture integer the sender's id for its function
---@return string
function specs.write(spec, capture)
  local list = ""
  for _, argument in ipairs(spec.arguments or {}) do
    list = ("%s%d,%d%s%s;"):format(
      list,
      argument.type or NONE,
      argument.column or NONE,
      argument.writable and "w" or "",
      argument.optional and "o" or ""
    )
  end
  list = spec.arguments and list or "-"
  return ("%s %d %d %s %s"):format(spec.kind, capture, spec.context or NONE, list, spec.title)
end

local function number(text)
  local value = tonumber(text)
  return value ~= NONE and value or nil
end

local function read_arguments(text)
  local list = {}
  for type, column, writable, optional in text:gmatch("([-%d]+),([-%d]+)(w?)(o?);") do
    list[#list + 1] = {
      type = number(type),
      column = number(column),
      writable = writable ~= "",
      optional = optional ~= "" or nil,
    }
  end
  return list
end

-- Bodies with the same terms share their list, which nothing changes.
local lists = setmetatable({}, { __mode = "v" })

---@param text string from specs.write
---@return weft.Spec
function specs.read(text)
  local kind, capture, context, list, title = text:match("^(%S+) (%S+) (%S+) (%S*) (.*)")
  local arguments = lists[list] or (list ~= "-" and read_arguments(list)) or nil
  lists[list] = arguments
  return {
    kind = kind,
    title = title,
    capture = tonumber(capture),
    context = number(context),
    arguments = arguments,
  }
end

jit.off(true, true)

return specs
