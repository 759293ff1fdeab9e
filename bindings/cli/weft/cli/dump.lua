-- `weft dump`: a save as JSON, with an entity to a line.

local json = require("dkjson")
local tools = require("weft.cli.snapshots")

-- Deeper tables go into the list of tables, so that no reader of the JSON runs out of stack.
local MOST_DEPTH = 32

local Digits = {
  __tojson = function(self)
    return self[1]
  end,
}

local function digits(text)
  return setmetatable({ text }, Digits)
end

-- The library writes 14 digits, which is too many for a float and too few for a double.
local function number(value, is_float)
  local text, is_finite = tools.digits(value, is_float)
  return is_finite and digits(text) or text
end

---@type table<string, fun(value: any): any> by the Lua type of a field's value
local CONVERTERS = {
  number = number,
  string = tools.as_utf8,
  cdata = function(value)
    return digits(tostring(value):match("^%-?%d+"))
  end,
}

local function convert(value)
  if type(value) == "table" and not getmetatable(value) then
    for index, item in ipairs(value) do
      value[index] = convert(item)
    end
  elseif CONVERTERS[type(value)] then
    return CONVERTERS[type(value)](value)
  end
  return value
end

local function object(values, names)
  for name, value in pairs(values) do
    values[name] = convert(value)
  end
  return setmetatable(values, { __jsontype = "object", __jsonorder = names })
end

---@type weft.PlainStyle
local STYLE = {
  struct = object,
  float = function(value)
    return number(value, true)
  end,
  opaque = tools.hex,
}

local function count_references(graph)
  local counts, queue = {}, { graph.objects, graph.states }
  for _, node in ipairs(queue) do
    for index = 1, node.n do
      local item = node[index]
      if type(item) == "table" then
        counts[item] = (counts[item] or 0) + 1
        queue[#queue + 1] = counts[item] == 1 and item or nil
      end
    end
  end
  return counts
end

local function shape_of(node)
  local is_list, is_object = node.n > 1, true
  for index = 2, node.n, 2 do
    local key = node[index]
    is_list = is_list and key == index / 2
    is_object = is_object
      and type(key) == "string"
      and key == tools.as_utf8(key)
      and not key:find("^%$")
  end
  return is_list and "list" or is_object and "object" or "pairs"
end

--- Lua values. A table that is simple and is held in one place is written there. Any other is
--- `{ "$table": n }`, for item n of a list at the end.
---@class weft.cli.Values
---@field counts table<weft.Node, integer>
---@field numbers table<weft.Node, integer>
---@field listed weft.Node[]
local Values = {}
Values.__index = Values

function Values:contents(node, shape, depth)
  local values, names = {}, {}
  for index = 2, node.n, 2 do
    local key, value = node[index], self:of(node[index + 1], depth + 1)
    if shape == "object" then
      names[#names + 1], values[key] = key, value
    else
      values[#values + 1] = shape == "pairs" and { self:of(key, depth + 1), value } or value
    end
  end
  return shape == "object" and object(values, names)
    or setmetatable(values, { __jsontype = "array" })
end

function Values:of(item, depth)
  if type(item) ~= "table" then
    return type(item) == "nil" and json.null or convert(item)
  elseif item.kind == "converted" and self.counts[item] == 1 and depth < MOST_DEPTH then
    return self:of(item[2], depth + 1)
  elseif item.kind ~= "table" and item.kind ~= "converted" then
    return object({
      ["$" .. item.kind] = item.kind == "class" and tools.class_name(item) or item[1],
    })
  end
  local is_simple = item.kind == "table" and not item[1] and self.counts[item] == 1
  local shape = is_simple and depth < MOST_DEPTH and shape_of(item)
  if shape and shape ~= "pairs" then
    return self:contents(item, shape, depth)
  elseif not self.numbers[item] then
    self.numbers[item], self.listed[#self.listed + 1] = #self.listed, item
  end
  return object({ ["$table"] = self.numbers[item] })
end

function Values:listing(node)
  if node.kind == "converted" then
    return object({ saved = self:of(node[2], 0) })
  end
  local shape = shape_of(node)
  local listing = { metatable = node[1] and self:of(node[1], 0) }
  listing[shape == "pairs" and shape or "fields"] = self:contents(node, shape, 0)
  return object(listing, { "metatable" })
end

-- Writes one member of the document, whose items `fill` hands to its argument.
local function section(name, brackets, fill)
  local separator = "\n  "
  io.stdout:write(",\n", json.quotestring(name), ": ", brackets:sub(1, 1))
  fill(function(value, key)
    local label = key and json.quotestring(tools.as_utf8(key)) .. ": " or ""
    io.stdout:write(separator, label, json.encode(convert(value)))
    separator = ",\n  "
  end)
  io.stdout:write(separator == "\n  " and "" or "\n", brackets:sub(2))
end

local function fields_of(list)
  for _, field in ipairs(list) do
    field.fields = field.fields and fields_of(field.fields)
    field.element = field.element and fields_of({ field.element })[1]
    object(field, { "name", "type", "count", "fields", "names", "element" })
  end
  return list
end

local function write_entities(contents, values, add)
  contents:each_entity(STYLE, function(entity, parent, types, items)
    local components, names = {}, {}
    for index, declared in ipairs(types) do
      names[index] = tools.as_utf8(declared.name)
      components[names[index]] = items[index]
      if declared.kind == "object" then
        components[names[index]] = values:of(items[index], 0)
      end
    end
    local line =
      { id = entity, name = contents:name(entity), parent = parent ~= 0 and parent or nil }
    line.components = object(components, names)
    add(object(line, { "id", "name", "parent", "components" }))
  end)
end

local SHARED = {
  resource = function(list)
    return list[1]
  end,
  buffer = function(list)
    return list
  end,
  event = function(list, first)
    return object({ first = first, values = list }, { "first", "values" })
  end,
}

---@param options weft.cli.Options
---@return integer status
return function(options)
  local contents = tools.contents(tools.load(options.operands[1]))
  local values = { counts = count_references(contents.graph), numbers = {}, listed = {} }
  setmetatable(values, Values)
  io.stdout:write('{\n"seed": ', json.encode(convert(contents.seed)))
  io.stdout:write(',\n"ticks": ', json.encode(convert(contents.ticks)))
  section("types", "[]", function(add)
    for _, declared in ipairs(contents.types) do
      local line =
        { name = declared.name, kind = declared.kind, fields = fields_of(declared.fields) }
      add(object(line, { "name", "kind", "fields" }))
    end
  end)
  section("entities", "[]", function(add)
    write_entities(contents, values, add)
  end)
  for _, kind in ipairs({ "resource", "buffer", "event" }) do
    section(kind .. "s", "{}", function(add)
      for id, declared in ipairs(contents.types) do
        if declared.kind == kind then
          local list, first = contents:values(id, STYLE)
          add(list and SHARED[kind](list, first) or json.null, declared.name)
        end
      end
    end)
  end
  section("states", "{}", function(add)
    local states = contents.graph.states
    for index = 1, states.n, 2 do
      add(values:of(states[index + 1], 0), states[index])
    end
  end)
  section("tables", "[]", function(add)
    for _, node in ipairs(values.listed) do
      add(values:listing(node))
    end
  end)
  io.stdout:write("\n}\n")
  return 0
end
