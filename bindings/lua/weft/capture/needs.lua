-- What a shipped value needs beside its contents: a function its code, upvalues, globals, modules
-- and the C types that it names; cdata the metatables of its types.
--
-- All of these but code and upvalues are slots of scopes. A function's environment is a scope, and
-- the others have roles:
--
--   beside     the game's modules, by name
--   loaded     other modules, by name
--   types      C types, by the name of a typedef or by their tag
--   metatypes  the metatables of C types, by the type's id
--   vm         "strings" is the strings' metatable, "globals" is _G, and "common" is what the
--              sender's option of that name gives

local builtins = require("weft.luajit.builtins")
local ctypes = require("weft.luajit.ctypes")
local dump = require("weft.luajit.dump")
local ffi = require("ffi")
local names = require("weft.capture.names")
local scan = require("weft.luajit.scan")
local variables = require("weft.capture.variables")
local wire = require("weft.capture.wire")

local needs = {}

local function scope_of(graph, identity)
  return graph.scopes[identity]
    or graph:create({
      operation = wire.SCOPE,
      data = type(identity) == "string" and identity or nil,
      slots = {},
    }, graph.scopes, identity)
end

---@param reader fun(argument: any, name: any): function called only if the slot is new
local function slot_of(graph, identity, name, reader, argument)
  local scope = scope_of(graph, identity)
  return scope.slots[name]
    or graph:create(
      { scope = scope, read = reader(argument, name), edges = { scope } },
      scope.slots,
      name
    )
end

local function constant(value)
  return function()
    return value
  end
end

local function string_metatable()
  return debug.getmetatable("")
end

local function metatype_reader(_, id)
  return function()
    return ctypes.metatable(id)
  end
end

--- Adds what any body can reach without naming it.
---@param graph weft.capture.Graph
function needs.of_every_body(graph)
  graph:reach(slot_of(graph, "vm", "strings", constant(string_metatable)), wire.STRINGS_BIT)
  if graph.common then
    graph:reach(slot_of(graph, "vm", "common", constant(graph.common)), wire.STRINGS_BIT)
  end
end

-- An assignment to a variable outside the function becomes a read of a global that raises.
local function code_of(graph, found)
  if graph.codes[found] then
    return graph.codes[found]
  end
  local edits = {}
  for _, assignment in ipairs(found.assignments) do
    local own = edits[assignment.prototype] or {}
    own[assignment.position] = wire.ASSIGNMENT_NAME:format(assignment.kind, assignment.name)
    edits[assignment.prototype] = own
  end
  local bytes = next(edits) and assert(dump.replace_with_globals(found.bytes, edits)) or found.bytes
  return graph:create({ operation = wire.CODE, scan = found, data = bytes }, graph.codes, found)
end

--- Makes the node of a Lua function, and ships the parts that it is made from.
---@param graph weft.capture.Graph
---@param fn function
---@param is_private? boolean its cells follow one closure after another, so nothing shares them
---@return table
function needs.new_function(graph, fn, is_private)
  local code, cells, environment = code_of(graph, scan(fn)), {}, getfenv(fn)
  for index = 1, #code.scan.upvalues do
    local home, identity = not is_private and graph.cells or nil, debug.upvalueid(fn, index)
    cells[index] = home and home[identity]
      or graph:create(
        { operation = wire.CELL, read = variables.upvalue(fn, index) },
        home,
        identity
      )
  end
  return {
    operation = wire.FUNCTION,
    object = fn,
    code = code,
    cells = cells,
    environment = environment,
    scope = scope_of(graph, environment),
    recurs = graph.is_recurring and not is_private,
  }
end

-- Workers read no files, so a module that a body requires is run here, and captured.
local function beside_reader(require_module, name)
  local ran, module = pcall(require_module, name, true)
  return function()
    if ran then
      return module or nil
    end
    return nil, tostring(module)
  end
end

-- Libraries of many files require their parts inside functions, so as not to load them all. Other
-- modules are not run on a guess, as the code that names them may never run.
local function is_part_of_library(name, file)
  local library = name:match("^([%w_]+)%.")
  return library and package.loaded[name] == nil and file:find("[/\\]" .. library .. "[/\\]")
end

local function add_modules(graph, node, require_module, use)
  for name in pairs(use.arguments or {}) do
    local beside = names.requires[require_module]
      and slot_of(graph, "beside", name, beside_reader, require_module)
    local module, failure
    if beside then
      module, failure = beside.read()
      node.failure = node.failure or failure
    end
    if not (module or failure) and is_part_of_library(name, node.code.scan.file) then
      pcall(require_module, name)
    end
    local slot = (module or failure) and beside
      or slot_of(graph, "loaded", name, variables.slot, package.loaded)
    table.insert(node.edges, slot)
    table.insert(node.edges, beside or nil)
    -- Any body can ask for it by a name that it computes.
    graph:reach(slot, -1)
  end
end

local TAGGED = { struct = true, union = true, enum = true }

local function add_named_types(graph, node, text)
  local previous
  for word in (text:find("^[%w_%s*&%[%]?]+$") and text or ""):gmatch("[%a_][%w_]*") do
    local name = TAGGED[previous] and previous .. " " .. word or word
    local is_type, ctype = pcall(ffi.typeof, name)
    if is_type and not TAGGED[word] then
      table.insert(node.edges, slot_of(graph, "types", name, constant, ctype))
    end
    previous = word
  end
end

local function is_of_ffi(value)
  if type(value) == "function" then
    for _, member in pairs(ffi) do
      if rawequal(member, value) then
        return true
      end
    end
  end
  return rawequal(value, ffi)
end

local function add_function_edges(graph, node)
  local found, edges, values, uses = node.code.scan, { node.code, node.scope }, {}, {}
  node.edges = edges
  for index, use in ipairs(found.upvalues) do
    uses[use], edges[#edges + 1] = node.cells[index], node.cells[index]
  end
  for _, use in ipairs(found.globals) do
    edges[#edges + 1] = slot_of(graph, node.environment, use.name, variables.slot, node.environment)
    uses[use] = edges[#edges]
  end
  local uses_ffi = found.strings.ffi
  for use, variable in pairs(uses) do
    local value = variable.read()
    if type(value) == "string" and #value < 256 then
      values[value] = true
    elseif use.arguments and type(value) == "function" then
      if names.requires[value] or rawequal(value, rawget(_G, "require")) then
        add_modules(graph, node, value, use)
      end
    end
    uses_ffi = uses_ffi or is_of_ffi(value)
  end
  for text, is_value in pairs(found.strings) do
    graph:mention(text)
    values[text] = is_value or values[text]
  end
  for text in pairs(uses_ffi and values or {}) do
    add_named_types(graph, node, text)
  end
end

local function add_metatypes(graph, edges, description)
  if
    description.offsets
    or description.text:find("^complex")
    or description.text:find("vector")
  then
    edges[#edges + 1] = slot_of(graph, "metatypes", description.id, metatype_reader)
  end
  for _, part in ipairs(description.parts) do
    add_metatypes(graph, edges, part)
  end
end

-- What these compile has _G for its environment.
local LOADERS = {}
for _, loader in ipairs({ load, loadstring, loadfile, dofile }) do
  LOADERS[builtins.key(loader) or loader] = true
end

--- Finds what a node needs, and has it reached by the node's bodies.
---@param graph weft.capture.Graph
---@param node weft.capture.Node
function needs.add_edges(graph, node)
  if node.operation == wire.FUNCTION then
    add_function_edges(graph, node)
  elseif node.operation == wire.CDATA then
    node.edges = {}
    add_metatypes(graph, node.edges, node.data.type)
  elseif node.operation == wire.NATIVE and LOADERS[node.data.key] then
    node.edges = { slot_of(graph, "vm", "globals", constant, _G) }
  end
  for _, edge in ipairs(node.edges or {}) do
    graph:reach(edge, node.mask)
  end
end

jit.off(true, true)

return needs
