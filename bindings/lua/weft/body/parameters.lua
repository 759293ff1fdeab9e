-- Lua does not mind a function whose parameters are not those that it is called with, so that
-- mistake shows up as some other error. This tells when it may be the cause.

local instructions = require("weft.luajit.instructions")

local parameters = {}

local function takes_ctx_for_a_row(message, info)
  local key = message:match('ctx has no field "(.-)"') or message:match("ctx%.(%S+) cannot be set")
  return key and info and info.shape and info.shape.by_name[key]
end

--- The message, with what `fn` is called with if its parameters look to blame.
---@param message string
---@param realm weft.Realm
---@param fn function
---@param leading string[] the arguments before those of the terms
---@param list weft.Argument[]
---@return string
function parameters.explain(message, realm, fn, leading, list)
  local names, taken = { unpack(leading) }, instructions.count_parameters(fn)
  for _, argument in ipairs(list) do
    names[#names + 1] = argument.type and realm.infos[argument.type].name or "entity"
  end
  local hint = ("the body is called with (%s)"):format(table.concat(names, ", "))
  if taken > #names and message:find("a nil value", 1, true) then
    return ("%s; %s, but takes %d parameters; tags and filters give none"):format(
      message,
      hint,
      taken
    )
  elseif taken < #names and takes_ctx_for_a_row(message, list[1] and realm.infos[list[1].type]) then
    return ("%s; %s, so its first parameter is ctx"):format(message:match("^[^;]*"), hint)
  end
  return message
end

jit.off(true, true)

return parameters
