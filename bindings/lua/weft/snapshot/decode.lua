-- Makes Lua values from the nodes of a save. Only what is asked for is made, so the classes of an
-- object that is dropped need not exist.

local C = require("weft.core")
local errors = require("weft.errors")
local format = require("weft.snapshot.format")
local names = require("weft.snapshot.names")
local types = require("weft.data.types")

local type = type

local function lacks(text, ...)
  errors.raise(C.WEFT_ERROR_LAYOUT, "the save has " .. text, ...)
end

--- Returns a function that gives an item's value. With `true` it makes a table's contents anew,
--- although `made` has a table for that node.
---@param state weft.WorldState
---@param made table<weft.Node, any> what stands for some nodes already. It adds the others
---@return fun(item: any, is_contents: boolean?): any
local function decoder(state, made)
  local find_class, nodes, tables = names.finder(state.loader), {}, {}
  local makers = {}

  function makers.table(node)
    nodes[#nodes + 1], tables[#tables + 1] = node, {}
    return tables[#tables]
  end

  function makers.class(node)
    return find_class(node)
      or lacks("the class %s, which no loaded module holds", errors.show(names.text(node)))
  end

  function makers.type(node)
    local id = C.weft_type_find(state.pointer, node[1])
    if id == 0 then
      lacks("the handle of %s, which this world does not declare", errors.show(node[1]))
    end
    return types.by_id(state, id).handle
  end

  function makers.state(node)
    return state.tables[node[1]]
      or lacks("a reference to the state %s, which this world lacks", errors.show(node[1]))
  end

  -- The caller loads those that are kept, before it asks for what refers to them.
  function makers.converted()
    return nil
  end

  function makers.label()
    format.expect(false)
  end

  local function value_of(item)
    if type(item) ~= "table" then
      return item
    elseif type(made[item]) == "nil" then
      made[item] = makers[item.kind](item)
    end
    return made[item]
  end

  return function(item, is_contents)
    local result = is_contents and makers.table(item) or value_of(item)
    while nodes[1] do
      local node, made_table = table.remove(nodes), table.remove(tables)
      for index = 2, node.n, 2 do
        local key = value_of(node[index])
        if type(key) ~= "nil" then
          made_table[key] = value_of(node[index + 1])
        end
      end
      debug.setmetatable(made_table, value_of(node[1]))
    end
    return result
  end
end

jit.off(true, true)

return decoder
