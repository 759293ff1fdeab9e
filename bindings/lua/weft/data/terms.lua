-- Query terms, and what a list of them means to the core and to a body.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local types = require("weft.data.types")

local terms = {}

---@class weft.TermInfo
---@field access "read"|"mut"|"with"|"without"|"any"|"up"|"entity"
---@field optional? boolean
---@field [integer] table the handles

--- One argument of a body. All is plain data, so that it can go to a worker VM.
---@class weft.Argument
---@field type? integer nil for weft.Entity
---@field column? integer
---@field writable boolean
---@field optional? boolean
---@field above? integer for weft.up, the relation or 0. The column then holds addresses of rows

local Term = {
  __tostring = function(term)
    local names = {}
    for index, handle in ipairs(term) do
      names[index] = handle.name
    end
    local text = table.concat(names, ", ")
    text = term.access == "read" and text or ("weft.%s(%s)"):format(term.access, text)
    text = term.access == "entity" and "weft.Entity" or text
    return term.optional and "weft.optional(" .. text .. ")" or text
  end,
}
errors.handles[Term] = true

---@param value any
---@return boolean
function terms.is_term(value)
  return getmetatable(value) == Term
end

---@param term weft.TermInfo
---@return weft.TermInfo
function terms.new(term)
  return setmetatable(term, Term)
end

local function component(value, name)
  if not (types.is_handle(value) and types.OF.held[value.kind]) then
    errors.expected("the argument of weft." .. name, "a component", value)
  end
  return value
end

local function single(access)
  return function(handle, extra)
    if extra then
      errors.fail("weft.%s takes one component; make a term for each", access)
    elseif component(handle, access).kind == "tag" and access == "mut" then
      errors.fail("%s is a tag, which has no data for weft.mut", handle.name)
    elseif handle.kind == "relation" and access == "mut" then
      errors.fail("%s is a relation; write a link's fields with link or mut", handle.name)
    end
    return terms.new({ handle, access = access })
  end
end

--- The module's part that makes terms.
terms.public = {
  Entity = terms.new({ access = "entity" }),
  mut = single("mut"),
  with = single("with"),
  without = single("without"),
}

function terms.public.up(handle, relation)
  if not (types.is_handle(handle) and handle.kind == "component") then
    errors.expected("the first argument of weft.up", "a component with fields", handle)
  elseif
    type(relation) ~= "nil" and not (types.is_handle(relation) and relation.kind == "relation")
  then
    errors.expected("the second argument of weft.up", "a relation", relation)
  end
  return terms.new({ handle, relation, access = "up" })
end

function terms.public.optional(term)
  if terms.is_term(term) and term.access == "up" then
    return term
  elseif terms.is_term(term) and (term.access == "mut" or term.access == "read") then
    return terms.new({ term[1], access = term.access, optional = true })
  end
  return terms.new({ component(term, "optional"), access = "read", optional = true })
end

function terms.public.any(...)
  local term = { access = "any" }
  for index = 1, math.max(1, select("#", ...)) do
    term[index] = component((select(index, ...)), "any")
  end
  return terms.new(term)
end

local ACCESS = {
  read = C.WEFT_READ,
  mut = C.WEFT_WRITE,
  with = C.WEFT_WITH,
  without = C.WEFT_WITHOUT,
  any = C.WEFT_ANY,
  -- It gives the body nothing, but lets it read the fields of the links.
  linked = C.WEFT_READ,
}

local PLAIN_ACCESS = { tag = "with", relation = "linked" }

local function as_term(value, index, what)
  if types.is_handle(value) then
    return { value, access = PLAIN_ACCESS[value.kind] or "read" }
  elseif not terms.is_term(value) then
    errors.expected(("term %d of %s"):format(index, what), "a component or a term", value)
  end
  return value
end

--- Splits terms into the initialisers of weft_term and the body's arguments.
---@param realm weft.Realm
---@param list any
---@param what string
---@return table[] items
---@return weft.Argument[] arguments
function terms.compile(realm, list, what)
  local items, given, groups = {}, {}, 0
  for index, value in ipairs(arguments.list(list, what)) do
    local term = as_term(value, index, what)
    local access = term.access
    for _, handle in ipairs(access ~= "up" and term or {}) do
      items[#items + 1] = {
        type = types.info(realm, handle, types.OF.held).id,
        access = ACCESS[access],
        optional = term.optional,
        group = access == "any" and groups or 0,
      }
    end
    if access == "any" then
      groups = groups + 1
    elseif access == "up" then
      local id = types.info(realm, term[1], types.OF.entity).id
      local relation = term[2] and types.info(realm, term[2], types.OF.relation).id or 0
      items[#items + 1] = { type = id, access = C.WEFT_UP, relation = relation }
      given[#given + 1] =
        { type = id, column = #items - 1, writable = false, optional = true, above = relation }
    elseif access == "entity" then
      given[#given + 1] = { writable = false }
    elseif access == "read" or access == "mut" then
      given[#given + 1] = {
        type = items[#items].type,
        column = #items - 1,
        writable = access == "mut",
        optional = term.optional,
      }
    end
  end
  if #items > C.WEFT_MAX_TERMS or #given > C.WEFT_MAX_TERMS + 1 then
    errors.fail("%s has more than the limit of %d terms", what, C.WEFT_MAX_TERMS)
  end
  return items, given
end

return terms
