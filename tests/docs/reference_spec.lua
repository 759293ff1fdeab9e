-- Holds the Lua reference and the annotations to the module's real calls, options and fields.

local pages = require("tests.docs.pages")
local support = require("tests.lua.support")
local weft = require("weft")

local internal = debug.getregistry()["weft.loaded"]
local arguments = internal["weft.arguments"]
local has_inspector = internal["weft.glue"].http_open ~= nil

local ANNOTATIONS = pages.read("bindings/lua/meta/weft.lua")
local REFERENCE = pages.under(
  "docs/lua",
  { "docs/lua.md", "docs/fields.md", "docs/inspector.md", "docs/relations.md" }
)

local function keys_of(...)
  local keys = {}
  for _, source in ipairs({ ... }) do
    for key in pairs(source) do
      keys[key] = true
    end
  end
  return keys
end

-- What a pattern finds in the first column of the reference's tables, or of those with one heading.
local function documented(pattern, only_heading)
  local found = {}
  for _, page in ipairs(REFERENCE) do
    for heading, cells in pages.tables(page) do
      if heading == (only_heading or heading) then
        for name in table.concat(cells):gmatch(pattern) do
          found[name] = true
        end
      end
    end
  end
  return found
end

-- The fields of an annotated class, with those that it inherits.
local function annotated_fields(class)
  local parent, lines = ANNOTATIONS:match("@class " .. class .. "%f[:\n]:? ?(%S*)(\n.-)\n\n")
  local fields = parent ~= "" and annotated_fields(parent) or {}
  for name in lines:gmatch("@field ([%a_]+)") do
    fields[name] = true
  end
  return fields
end

-- The methods of each annotated class, as the module has them.
local function real_methods()
  local world, schedule = support.scene()
  local classes = {}
  local function add(class, methods)
    classes[class] = {}
    for name, value in pairs(methods) do
      classes[class][name] = type(value) == "function" or nil
    end
  end
  for class, handle in pairs({
    World = world,
    Schedule = schedule,
    Token = weft.token(),
    Snapshot = world:snapshot(),
    Query = world:query({}),
    Reader = world:reader(world:event("Ping", "int n;")),
  }) do
    add(class, getmetatable(handle).__index)
  end
  if has_inspector then
    local inspector = world:inspect()
    add("Inspector", getmetatable(inspector).__index)
    inspector:close()
  else
    support.contains(select(2, pcall(world.inspect, world)), "built without the inspector")
    add("Inspector", { next_tick = print, serve = print, close = print })
  end
  local list = world:write(world:resource("Lists", "int list[];")).list
  add("List", { push = list.push, pop = list.pop, resize = list.resize })
  schedule:chunked_system("look", {
    chunks = 1,
    prepare = function(ctx, plan)
      add("Context", ctx)
      add("Plan", getmetatable(plan).__index)
    end,
    execute = function() end,
  })
  support.run(schedule)
  return classes
end

-- The keys that a call accepts in the table that `call` is given to pass to it.
local function real_options(call)
  local check, given, accepted = arguments.options, {}, nil
  arguments.options = function(value, known, owner)
    accepted = rawequal(value, given) and known or accepted
    return check(value, known, owner)
  end
  local world, schedule = support.scene()
  local _, message = pcall(call, given, world, schedule)
  arguments.options = check
  return keys_of((assert(accepted, message)))
end

-- A call of a method with some arguments, and then the options.
local function with_options(title, ...)
  local receiver, method = title:match("^(%a+):(.*)$")
  local list = { ... }
  return function(given, world, schedule)
    local object = receiver == "world" and world or schedule
    list[#list + 1] = given
    object[method](object, unpack(list))
  end
end

local function documented_options(title)
  return documented("`([%a_]+)`", ("Option of `%s`"):format(title))
end

describe("the Lua reference and the annotations", function()
  it("have every name of the module, and no other", function()
    assert.same(keys_of(weft), documented("`weft%.([%a_]+)"))
    local annotated = annotated_fields("weft")
    for name in ANNOTATIONS:gmatch("\nfunction weft%.([%a_]+)") do
      annotated[name] = true
    end
    assert.same(keys_of(weft), annotated)
  end)

  it("have every method, and no other", function()
    local real, annotated = real_methods(), {}
    for class, name in ANNOTATIONS:gmatch("\nfunction (%u%a+):([%a_]+)") do
      annotated[class] = keys_of(annotated[class] or {}, { [name] = true })
    end
    assert.same(real, annotated)
    for class, methods in pairs(real) do
      local receiver = class == "Context" and "ctx" or class:lower()
      assert.same(methods, documented("`" .. receiver .. ":([%a_]+)%("))
    end
  end)

  -- A call, the annotations' class for its options, and the arguments before them.
  for _, case in ipairs({
    { "weft.world", "weft.WorldOptions", call = weft.world },
    { "world:object", nil, "Name" },
    { "world:event", nil, "Name", "int n;" },
    { "world:relation", "weft.RelationOptions", "Name" },
    { "world:prefab", "weft.PrefabOptions", "Name" },
    { "world:grid", "weft.GridOptions" },
    { "world:for_each", "weft.ForEachOptions", 0, function() end },
    { "world:load", "weft.LoadOptions", "absent.lua" },
    { "world:restore", "weft.RestoreOptions", weft.world():snapshot() },
    { "schedule:dormancy" },
    { "schedule:run", nil, 1 },
    {
      "checkerboard",
      call = function(given, _, schedule)
        schedule:query_system("name", { query = {}, each = print, checkerboard = given })
      end,
    },
    has_inspector and { "world:inspect", "weft.InspectOptions" } or nil,
  }) do
    local title, class = case[1], case[2]
    it("have the options of " .. title, function()
      local real = real_options(case.call or with_options(title, case[3], case[4]))
      assert.same(real, documented_options(title))
      if class then
        assert.same(real, annotated_fields(class))
      end
    end)
  end

  -- Each kind knows the options of the others too, in order to say why it refuses them.
  it("have the options of systems", function()
    local real, all = {}, {}
    for title, class in pairs({
      ["schedule:system"] = "weft.CallbackOptions",
      ["schedule:query_system"] = "weft.QueryOptions",
      ["schedule:chunked_system"] = "weft.ChunkedOptions",
    }) do
      local options =
        keys_of(documented_options(title), documented("`([%a_]+)`", "Option of every system"))
      assert.same(annotated_fields(class), options)
      real, all = keys_of(real, real_options(with_options(title, "name"))), keys_of(all, options)
    end
    assert.same(real, all)
  end)

  it("have the fields of a context", function()
    local fields = documented("`ctx%.([%a_]+)`")
    assert.same(annotated_fields("weft.Context"), fields)
    local world, schedule, Position = support.scene()
    local Input = world:context("Input", "int keys;")
    world:grid({ position = Position, cell_size = 1, columns = 1, rows = 1 })
    world:spawn({ [Position] = {} })
    local real = {}
    schedule:query_system("look", {
      query = { Position },
      context = Input,
      each = function(ctx)
        for name in pairs(fields) do
          real[name] = type(ctx[name]) ~= "nil"
        end
      end,
    })
    schedule:bind(Input)
    support.run(schedule)
    assert.same(fields, real)
  end)

  it("have the fields of the statistics", function()
    local _, schedule = support.scene()
    schedule:system("rest", { run = function() end })
    support.run(schedule)
    local stats = schedule:stats()
    assert.same(keys_of(stats), annotated_fields("weft.Stats"))
    assert.same(keys_of(stats.systems.rest), annotated_fields("weft.SystemStats"))
    local section = pages.prose("docs/lua/tools.md"):match("## Statistics.*")
    for name in pairs(keys_of(stats, stats.systems.rest)) do
      support.contains(section, "`" .. name .. "`")
    end
  end)
end)

-- A page's examples continue one another. A block that is marked "lua host" is a whole program.
describe("the examples", function()
  for _, page in ipairs(pages.under("docs/lua", { "docs/coming-from.md" })) do
    it("of " .. page .. " run", function()
      local pieces = { "local weft, world, schedule, Position, Velocity = ..." }
      for kind, text in pages.blocks(page) do
        pieces[#pieces + 1] = kind == "lua" and text or nil
      end
      assert.is_true(#pieces > 1)
      local world, schedule, Position, Velocity = support.scene()
      local examples = assert(loadstring(table.concat(pieces, "\n"), "=" .. page))
      examples(weft, world, schedule, Position, Velocity)
      support.run(schedule, 2)
    end)
  end
end)
