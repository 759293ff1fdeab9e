-- Turns Lua values into the nodes of a save, or says which of them no save can hold.

local C = require("weft.core")
local classes = require("weft.loader.classes")
local copies = require("weft.snapshot.copies")
local errors = require("weft.errors")
local format = require("weft.snapshot.format")
local names = require("weft.snapshot.names")
local types = require("weft.data.types")

local getmetatable, next, rawget, type = debug.getmetatable, next, rawget, type

---@class weft.Converter
---@field name string of the object
---@field save fun(value: any): any
---@field load fun(saved: any): any

---@class weft.EncodeOptions
---@field loader? weft.loader.Scripts
---@field converters weft.Converter[] the last of a name counts
---@field is_live? boolean the copy has only roots, so the tables themselves are read
---@field label? fun(value: any, bytes: string?): string names what would otherwise be refused

--- Where a table or a key hangs, for a message.
---@class weft.Trail
---@field parent? weft.Trail
---@field key any or, without a parent, the name of the root
---@field entity? number
---@field step? "metatable"|"key"

---@class weft.Encoder: weft.EncodeOptions
---@field copy weft.Copy
---@field nodes table<any, weft.Node> by value
---@field converted table<any, weft.Node> by value, once the converters' results are encoded
---@field queue { node: weft.Node, value: table, trail: weft.Trail }[]
---@field name_of fun(class: table): weft.loader.ClassName?
local Encoder = {}
Encoder.__index = Encoder

local function path_of(trail)
  local backwards, parts, in_class = {}, {}, false
  while trail.parent do
    in_class = in_class or trail.step == "metatable"
    backwards[#backwards + 1] = trail.step and "<" .. trail.step .. ">" or names.key_text(trail.key)
    trail = trail.parent
  end
  for index = #backwards, 1, -1 do
    parts[#parts + 1] = backwards[index]
  end
  return trail.key .. table.concat(parts), trail, in_class
end

local function refuse(value, trail)
  local path, root, in_class = path_of(trail)
  local owner, mend = ('the state "%s"'):format(root.key), "leave it out with world:exclude"
  if root.entity then
    owner = ("the object %s of entity %.0f"):format(root.key, root.entity)
    mend = "convert it with the save and load of world:object"
  end
  if in_class then
    mend = "a class is saved by its name, so put it in a module"
  end
  local is_library = type(value) == "table" and not errors.handles[getmetatable(value) or errors]
  local what = is_library and "a table of Lua's own" or errors.show(value)
  errors.raise(C.WEFT_ERROR_ARGUMENT, "cannot save %s: %s is %s; %s", owner, path, what, mend)
end

function Encoder:table_node(value, trail)
  local node = { kind = "table", n = 0 }
  self.nodes[value] = node
  table.insert(self.queue, { node = node, value = value, trail = trail })
  return node
end

-- Returns nil for a table that goes by value.
function Encoder:named_node(value, is_metatable)
  if self.copy.excluded[value] then
    return { self.copy.excluded[value], kind = "state", n = 1 }
  elseif types.is_handle(value) then
    return { value.name, kind = "type", n = 1 }
  end
  local name = (is_metatable or classes.looks_like_one(value)) and self.name_of(value) --[[@as any]]
  if name then
    name.kind, name.n = "class", #name
  end
  return name or nil
end

-- The value is the `step` of the table at `parent`, or else is under its `key`.
function Encoder:item(value, parent, key, step)
  local kind = type(value)
  if kind == "nil" or kind == "boolean" or kind == "number" or kind == "string" then
    return value
  elseif kind == "cdata" and format.is_integer(value) then
    return value
  end
  ---@type weft.Node?
  local node = step ~= "metatable" and self.converted[value] or self.nodes[value]
  if node then
    return node
  end
  local trail = step == "root" and parent or { parent = parent, key = key, step = step }
  node = kind == "table" and self:named_node(value, step == "metatable") or nil
  if
    not node
    and kind == "table"
    and not (classes.is_foreign(value) or classes.is_library(value))
  then
    return self:table_node(value, trail)
  elseif not node and not self.label then
    refuse(value, trail)
  end
  self.nodes[value] = node or { self.label(value, self.copy.blobs[value]), kind = "label", n = 1 }
  return self.nodes[value]
end

-- Equal tables give equal bytes, as far as their keys have an order.
local function sorted_keys(contents)
  local numbers, strings, others = {}, {}, {}
  for key in next, contents do
    local kind = type(key)
    local list = kind == "number" and numbers or kind == "string" and strings or others
    list[#list + 1] = kind ~= "boolean" and key or nil
  end
  table.sort(numbers)
  table.sort(strings)
  for _, key in ipairs({ false, true }) do
    if type(rawget(contents, key)) ~= "nil" then
      strings[#strings + 1] = key
    end
  end
  return { numbers, strings, others }
end

function Encoder:drain()
  local queue, at = self.queue, 1
  while queue[at] do
    local node, trail = queue[at].node, queue[at].trail
    local contents, count = self.copy.shadows[queue[at].value] or queue[at].value, 1
    node[1] = self:item(getmetatable(contents), trail, nil, "metatable")
    for _, keys in ipairs(sorted_keys(contents)) do
      for index = 1, #keys do
        local key = keys[index]
        node[count + 1] = self:item(key, trail, nil, "key")
        node[count + 2], count = self:item(rawget(contents, key), trail, key), count + 2
      end
    end
    node.n, at = count, at + 1
  end
  self.queue = {}
end

local function root_trails(snapshot)
  local objects, count = format.objects(snapshot)
  local trails, type_names = {}, {}
  for index = 1, count do
    local id = objects[index - 1].type
    type_names[id] = type_names[id] or format.type_name(snapshot, id)
    trails[index] = { key = type_names[id], entity = tonumber(objects[index - 1].entity) }
  end
  return trails
end

local REFERENCES =
  { table = true, userdata = true, cdata = true, thread = true, ["function"] = true }

local function keep(value)
  return value
end

-- What `save` returns is encoded first and as it is, so that `load` gets it whole. Any other
-- reference to a converted value then means what `load` makes.
function Encoder:convert(list, trails)
  local by_name, converted = {}, {}
  for _, converter in ipairs(self.converters) do
    by_name[converter.name] = converter
  end
  local as_it_was = self.is_live and keep or copies.cloner(self.copy, {}, keep)
  for index, trail in ipairs(trails) do
    local converter, value = by_name[trail.key], self.copy.objects[index]
    if converter and type(value) ~= "nil" then
      list[index] = converted[value]
      if not list[index] then
        local saved = converter.save(as_it_was(value))
        if type(saved) == "nil" then
          errors.fail("the save function of the object %s returned nothing", trail.key)
        end
        list[index] = { trail.key, self:item(saved, trail, nil, "root"), kind = "converted", n = 2 }
        self:drain()
        if REFERENCES[type(value)] then
          converted[value] = list[index]
        end
      end
    end
  end
  self.converted = converted
end

--- The nodes of a copy's values.
---@param snapshot any the weft_snapshot that the copy belongs to
---@param copy weft.Copy
---@param options weft.EncodeOptions
---@return weft.Graph
local function encode(snapshot, copy, options)
  local self = { copy = copy, nodes = {}, converted = {}, queue = {}, label = options.label }
  self.converters, self.is_live = options.converters, options.is_live
  self.name_of = names.namer(options.loader)
  setmetatable(self, Encoder)

  local trails, states = root_trails(snapshot), { kind = "list", n = 0 }
  local objects = { kind = "list", n = #trails }
  for _, name in ipairs(sorted_keys(copy.tables)[2]) do
    local root = copy.tables[name]
    states[states.n + 1], states.n = name, states.n + 2
    states[states.n] = self.nodes[root] or self:table_node(root, { key = name })
  end
  local roots = self.queue
  self.queue = {}
  self:convert(objects, trails)
  self.queue = roots
  for index, trail in ipairs(trails) do
    objects[index] = objects[index] or self:item(copy.objects[index], trail, nil, "root")
  end
  self:drain()
  return { objects = objects, states = states }
end

jit.off(true, true)

return encode
