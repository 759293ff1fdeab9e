-- What the compiler knows of a Lua value. Each has a `kind`:
--
--   number, boolean   a node of the IR
--   int64, uint64     a 64-bit integer, with its node in `bits`
--   nil, string       a constant; a string has its `text`
--   table             one that the body makes. Its fields are nodes, so it never exists in memory
--   captured, function, builtin, handle      what the body captures (captures.lua)
--   ctx, row, view, iterator                 what Weft gives it (data/)
--   union             a list of { when, value }: lanes differ in which of these they have
--   list              the arguments or results of a call
--   unknown           anything else. Using it keeps the body from compiling, for its `reason`

local values = {}

---@class weft.compiler.Value
---@field kind string
---@field [any] any

---@type weft.compiler.Value
values.NIL = { kind = "nil" }
local NIL = values.NIL

local strings = setmetatable({}, { __mode = "v" })

--- The value for a constant of the program's text.
---@param ir weft.compiler.Ir
---@param constant number|boolean|string|nil
---@return weft.compiler.Value
function values.literal(ir, constant)
  if type(constant) == "string" then
    local value = strings[constant] or { kind = "string", text = constant }
    strings[constant] = value
    return value
  end
  if constant == nil then
    return NIL
  end
  return ir:constant(constant) --[[@as weft.compiler.Value]]
end

---@param ... weft.compiler.Value|weft.compiler.Node
---@return weft.compiler.Value
function values.list(...)
  return { kind = "list", ... }
end

---@param reason string
---@return weft.compiler.Value
function values.unknown(reason)
  return { kind = "unknown", reason = reason }
end

--- A union's alternatives, or the one that any other value has.
---@param ir weft.compiler.Ir
---@param value weft.compiler.Value
---@return { when: weft.compiler.Node, value: weft.compiler.Value }[]
function values.alternatives(ir, value)
  return value.kind == "union" and value or { { when = ir.TRUE, value = value } }
end

--- The value that has these alternatives.
---@param alternatives table
---@return weft.compiler.Value
function values.union(alternatives)
  alternatives.kind = "union"
  return #alternatives == 1 and alternatives[1].value or alternatives
end

--- The kinds whose values can differ from lane to lane without a union.
values.IN_LANES = { number = true, bits = true, boolean = true, int64 = true, uint64 = true }
local IN_LANES = values.IN_LANES

local function merge_alternatives(ir, condition, yes, no)
  local merged, by_class = {}, {}
  for _, item in ipairs(values.alternatives(ir, yes)) do
    local own = { when = ir:add("both", condition, item.when), value = item.value, was = item.when }
    merged[#merged + 1] = own
    by_class[IN_LANES[item.value.kind] and item.value.kind or item.value] = own
  end
  for _, item in ipairs(values.alternatives(ir, no)) do
    local own = by_class[IN_LANES[item.value.kind] and item.value.kind or item.value]
    if own then
      own.when = ir:add("select", condition, own.was, item.when)
      own.value = values.merge(ir, condition, own.value, item.value)
    else
      merged[#merged + 1] = { when = ir:add("except", item.when, condition), value = item.value }
    end
  end
  return values.union(merged)
end

--- The value that is `yes` in the lanes of a condition, and `no` in the others.
---@param ir weft.compiler.Ir
---@param condition weft.compiler.Node
---@param yes any
---@param no any
---@return any
function values.merge(ir, condition, yes, no)
  local kind = yes.kind
  if yes == no or condition == ir.TRUE then
    return yes
  elseif condition == ir.FALSE then
    return no
  elseif kind == "list" then
    local list = { kind = kind, is_ragged = #yes ~= #no or yes.is_ragged or no.is_ragged }
    for index = 1, math.max(#yes, #no) do
      list[index] = values.merge(ir, condition, yes[index] or NIL, no[index] or NIL)
    end
    return list
  elseif kind ~= no.kind or not IN_LANES[kind] then
    return merge_alternatives(ir, condition, yes, no)
  elseif yes.bits then
    return { kind = kind, bits = ir:add("select", condition, yes.bits, no.bits) }
  end
  return ir:add("select", condition, yes, no)
end

--- What is left of a value in the lanes where it has passed a test.
---@param ir weft.compiler.Ir
---@param value weft.compiler.Value
---@return weft.compiler.Value
function values.if_true(ir, value)
  if value.kind ~= "union" then
    return value
  end
  local left = {}
  for _, item in ipairs(value) do
    left[#left + 1] = item.value ~= NIL and item.value ~= ir.FALSE and item or nil
  end
  return left[1] and values.union(left) or value
end

local NAMES = {
  int64 = "a 64-bit integer",
  uint64 = "a 64-bit integer",
  captured = "a captured table",
  builtin = "a function",
  ctx = "ctx",
  iterator = "an iterator",
  union = "a value whose type varies",
}

--- A value's kind, as a message shows it.
---@param value weft.compiler.Value
---@return string
function values.describe(value)
  return value == NIL and "nil" or NAMES[value.kind] or "a " .. value.kind
end

jit.off(true, true)

return values
