-- The limits of docs/limits.md, as a script meets them. LuaJIT has limits of its own, on stacks,
-- locals and upvalues, which must not come first.

local support = require("tests.lua.support")
local weft = require("weft")

local function list_of(count, make)
  local list = {}
  for i = 1, count do
    list[i] = make(i)
  end
  return list
end

describe("a script", function()
  local world, schedule, Position
  before_each(function()
    world, schedule, Position = support.scene()
  end)
  after_each(function()
    schedule:close()
    world:close()
  end)

  local function components(count)
    return list_of(count, function(i)
      return world:component("C" .. i, "int n;", { n = i })
    end)
  end

  local function spawn_with(types)
    local values = {}
    for _, component in ipairs(types) do
      values[component] = {}
    end
    return world:spawn(values), values
  end

  -- `try` must do its work at the limit, and be refused by that number one above it.
  local function reaches(limit, try)
    try(limit)
    local done, message = pcall(try, limit + 1)
    assert.is_false(done)
    support.contains(message, "limit", tostring(limit))
  end

  it("can have an enum with the most names", function()
    reaches(1024, function(count)
      local names = list_of(count, function(i)
        return "n" .. i
      end)
      local Kind =
        world:component("Kind" .. count, ("enum { %s } kind;"):format(table.concat(names, ",")))
      local e = world:spawn({ [Kind] = { kind = names[count] } })
      assert.equal(names[count], world:get(e, Kind).kind)
    end)
  end)

  it("can nest lists to the greatest depth", function()
    reaches(16, function(depth)
      local fields = ("WEFT_LIST_OF("):rep(depth - 1) .. "int" .. (")"):rep(depth - 1) .. " list;"
      local list = world:write(world:resource("Deep" .. depth, fields)).list
      for _ = 1, depth - 2 do
        list:resize(1)
        list = list[0]
      end
      list:push(7)
      assert.equal(7, list[0])
    end)
  end)

  it("puts 1,024 components on an entity", function()
    local types = components(1025)
    reaches(1024, function(count)
      local entity, values = spawn_with({ unpack(types, 1, count) })
      assert.equal(count, world:get(entity, types[count]).n)
      world:spawn_many(1, values)
      schedule:startup("spawn", function(ctx)
        ctx:spawn(values)
      end)
      support.run(schedule)
      assert.equal(3, world:query({ types[count] }):count())
    end)
  end)

  it("uses names of 127 bytes", function()
    reaches(127, function(length)
      local name = ("n"):rep(length)
      local Named = world:component(name, "int " .. name .. ";")
      assert.equal(7, world:get(world:spawn({ [Named] = { [name] = 7 } }), Named)[name])
    end)
  end)

  it("uses a struct of 1,024 fields", function()
    reaches(1024, function(count)
      local fields = list_of(count, function(i)
        return ("int f%d;"):format(i)
      end)
      local Wide = world:component("Wide" .. count, table.concat(fields))
      local entity = world:spawn({ [Wide] = { f1024 = 1 } })
      schedule:query_system("add", {
        query = { weft.mut(Wide) },
        parallel = true,
        each = function(_, wide)
          wide.f1 = wide.f1024 + 1
        end,
      })
      support.run(schedule)
      assert.equal(2, world:get(entity, Wide).f1)
    end)
  end)

  it("uses a struct of 65,536 bytes in 4 dimensions", function()
    reaches(65536, function(size)
      local Big = world:component("Big" .. size, ("uint8_t a[1][1][1][%d];"):format(size))
      local entity = world:spawn({ [Big] = {} })
      world:mut(entity, Big).a[0][0][0][size - 1] = 7
      assert.equal(7, world:get(entity, Big).a[0][0][0][size - 1])
    end)
  end)

  it("nests structs 16 deep", function()
    reaches(16, function(depth)
      local Level, value = world:component("Level1", "int n;"), { n = 7 }
      for level = 2, depth do
        Level, value = world:component("Level" .. level, Level.name .. " inner;"), { inner = value }
      end
      local row = world:get(world:spawn({ [Level] = value }), Level)
      for _ = 2, depth do
        row = row.inner
      end
      assert.equal(7, row.n)
    end)
  end)

  it("gives 32 terms to every kind of body", function()
    local types = components(33)
    local entity = spawn_with(types)
    local function each(...)
      local last = select(-1, ...)
      last.n = last.n + 1
    end
    local function batch(...)
      each(select(-1, ...)[0])
    end
    reaches(32, function(count)
      local terms = list_of(count, function(i)
        return weft.optional(weft.mut(types[i]))
      end)
      terms[1] = types[1]
      world:query(terms):each(each)
      world:query(terms):batch(batch)
      for _, parallel in ipairs({ false, true }) do
        local suffix = tostring(parallel)
        schedule:query_system("a" .. suffix, { query = terms, parallel = parallel, each = each })
        schedule:query_system("b" .. suffix, { query = terms, parallel = parallel, batch = batch })
      end
      support.run(schedule)
      assert.equal(count + 6, world:get(entity, types[count]).n)
    end)
  end)

  -- Has `enter(inner)` call itself until it is that deep.
  local function nest(depth, enter)
    local reached = 0
    local function inner()
      if reached < depth then
        reached = reached + 1
        enter(inner)
      end
    end
    inner()
    assert.equal(depth, reached)
  end

  it("nests 256 query loops", function()
    world:spawn({ [Position] = {} })
    reaches(256, function(depth)
      nest(depth, function(inner)
        world:query({ Position }):each(inner)
      end)
    end)
  end)

  it("nests 1,024 calls of spawn_many", function()
    reaches(1024, function(depth)
      nest(depth, function(inner)
        world:spawn_many(1, { [Position] = {} }, inner)
      end)
      assert.equal(depth, world:count())
    end)
  end)

  it("nests 8 for_each loops", function()
    reaches(8, function(depth)
      local function descend(ctx, left)
        if left > 0 then
          ctx:for_each(1, function(inner)
            descend(inner, left - 1)
          end)
        end
      end
      world:for_each(1, function(ctx)
        descend(ctx, depth - 1)
      end)
    end)
  end)

  it("chains 64 rounds of observers", function()
    local entity = world:spawn({ [Position] = {} })
    schedule:observe("set", Position, function()
      local left = world:get(entity, Position).x - 1
      if left > 0 then
        world:set(entity, Position, { x = left })
      end
    end)
    support.run(schedule)
    reaches(64, function(rounds)
      world:set(entity, Position, { x = 1 + rounds })
      assert.equal(1, world:get(entity, Position).x)
    end)
  end)

  it("names 256 phases", function()
    reaches(256, function(count)
      local ran = false
      schedule:phases(unpack(list_of(count, tostring)))
      schedule:system("last", {
        phase = tostring(count),
        run = function()
          ran = true
        end,
      })
      support.run(schedule)
      assert.is_true(ran)
    end)
  end)

  it("captures 1,000,000 table entries #slow", function()
    reaches(1000000, function(count)
      local numbers = list_of(count, tonumber)
      world:for_each(1, function()
        if numbers[count] ~= count then
          error("the last entry is missing")
        end
      end)
    end)
  end)

  it("captures a string of 64 MiB #slow", function()
    reaches(64 * 2 ^ 20, function(length)
      local text = ("x"):rep(length)
      world:for_each(1, function()
        if #text ~= length then
          error("the string was cut")
        end
      end)
    end)
  end)
end)

describe("a process #threads", function()
  local function run_on_threads(threads, preamble)
    local output, passed = support.process((preamble .. [[
      local world = require("weft").world({ threads = %d, share_always = true })
      local Done, schedule = world:buffer("Done", "int", 4096), world:schedule()
      schedule:chunked_system("all", { chunks = 4096, writes = { Done }, execute = function(ctx)
        ctx:write(Done)[ctx.chunk_index] = ctx.thread_count
      end })
      assert(schedule:run(1))
      io.write(world:read(Done)[4095])]]):format(threads))
    assert.is_true(passed, output)
    assert.equal(tostring(threads), output)
  end

  it("runs Lua on 256 threads #slow", function()
    run_on_threads(256, "")
  end)

  -- A sanitizer reserves terabytes for itself.
  if jit.os == "Linux" and not os.getenv("ASAN_OPTIONS") then
    it("runs Lua on 16 threads in 256 MB of address space #desktop", function()
      run_on_threads(
        16,
        [[local ffi, RLIMIT_AS = require("ffi"), 9
          ffi.cdef("int setrlimit(int, const unsigned long *);")
          assert(ffi.C.setrlimit(RLIMIT_AS, ffi.new("unsigned long[2]", 256 * 2 ^ 20)) == 0)]]
      )
    end)
  end
end)
