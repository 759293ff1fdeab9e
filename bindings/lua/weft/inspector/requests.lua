-- What the routes share: reading a request's parameters, and finding what they name.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local types = require("weft.data.types")

local requests = {}

--- A whole number that is not negative, which a query gives as text.
---@param given table
---@param key string
---@param default? integer
---@param most? integer
---@return integer
function requests.count(given, key, default, most)
  local value = given[key] == nil and default or given[key]
  return arguments.integer(tonumber(value) or value, key, 0, most or 0x20000000000000)
end

--- Every declaration, also the tag of disabled entities.
---@param self weft.InspectorState
---@return weft.TypeInfo[]
function requests.types(self)
  local list = {}
  for id = 1, C.weft_type_count(self.state.pointer) do
    list[id] = types.by_id(self.state, id)
  end
  return list
end

--- The declaration that the page shows under a name.
---@param self weft.InspectorState
---@param name any
---@return weft.TypeInfo
function requests.type(self, name)
  local known = {}
  for _, info in ipairs(requests.types(self)) do
    known[errors.as_utf8(info.name)] = info
  end
  local info = known[arguments.text(name, "the name of a type")]
  return info or errors.fail("there is no type %s%s", name, arguments.suggest(name, known))
end

--- Calls `fn` with a query that also matches disabled entities, and returns what that does. The
--- world would keep one from world:query for good.
---@param self weft.InspectorState
---@param terms table[] the fields of each weft_term
---@param fn fun(query: any): ...
---@return any, any, any
function requests.with_query(self, terms, fn)
  local disabled = C.weft_type_find(self.state.pointer, types.Disabled.name)
  for _, term in ipairs(terms) do
    disabled = term.type == disabled and 0 or disabled
  end
  terms[#terms + 1] = disabled ~= 0 and { type = disabled, optional = true } or nil
  ---@type any, any
  local made, array = ffi.new("weft_query *[1]"), ffi.new("weft_term[?]", #terms)
  for index, term in ipairs(terms) do
    local item = array[index - 1]
    item.type, item.access, item.optional =
      term.type, term.access or C.WEFT_READ, term.optional or false
  end
  errors.check(C.weft_query_create(self.state.pointer, array, #terms, made))
  local is_done, first, second, third = pcall(fn, made[0])
  C.weft_query_close(made[0])
  return is_done and first or error(first, 0), second, third
end

jit.off(true, true)

return requests
