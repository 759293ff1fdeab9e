local support = require("tests.lua.support")
local weft = require("weft")

local function on_collection(fn)
  getmetatable(newproxy(true)).__gc = fn
end

describe("a call from a finalizer", function()
  local world, schedule, Block, Thing, Ping, pause
  before_each(function()
    world, schedule = support.scene()
    Block = world:component("Block", "double a[4]; double id;")
    Thing, Ping = world:object("Thing"), world:event("Ping", "double a[2];", { capacity = 64 })
    pause = collectgarbage("setpause", 100)
  end)
  after_each(function()
    collectgarbage("setpause", pause)
  end)

  -- Each round leaves a finalizer that moves rows and uses all the memory that calls share.
  local function disturbed(round, also)
    local served, is_over = 0, false
    for i = 1, 30000 do
      local victim = world:spawn({ [Block] = { id = -1 }, [Thing] = "victim" })
      if also then
        world:set(victim, also, {})
      end
      on_collection(function()
        if not is_over then
          world:set(victim, Block, { a = { -1, -1, -1, -1 } })
          world:mut(victim, Block).a = { -2, -2, -2, world:get(victim, Block).id }
          world:emit(Ping, { a = { -1, -1 } })
          world:destroy(victim)
          served = served + 1
        end
      end)
      round(i)
    end
    is_over = true
    assert.is_true(served > 1000)
  end

  local function expect_block(entity, i)
    local block = world:get(entity, Block)
    support.expect(block.a[0] == i and block.a[3] == i and block.id == i, "a write went astray")
  end

  it("leaves a write through a view right", function()
    disturbed(function(i)
      local entity = world:spawn({ [Block] = {}, [Thing] = i })
      local view = world:mut(entity, Block)
      view.a, view.id = { i, i, i, i }, i
      expect_block(entity, i)
      support.expect(world:get(entity, Thing) == i, "another entity's object was read")
      world:destroy(entity)
    end)
  end)

  it("leaves fields of many kinds right while their code is being traced", function()
    world:struct("Point", "float x, y;")
    local Mixed = world:component("Mixed", "float f[3]; string text; Point at; int list[];")
    local function write_and_read(block, mixed, kind, i)
      if kind == 0 then
        block.id = i
        return block.id
      elseif kind == 1 then
        block.a = { i, i, i, i }
        return block.a[3]
      elseif kind == 2 then
        mixed.f = { i, i, i }
        return mixed.f[2]
      elseif kind == 3 then
        mixed.text = tostring(i)
        return tonumber(mixed.text)
      elseif kind == 4 then
        mixed.at = { x = i, y = i }
        return mixed.at.y
      end
      mixed.list:push(i)
      return mixed.list[0]
    end
    disturbed(function(i)
      if i % 2000 == 0 then
        jit.flush()
      end
      local entity = world:spawn({ [Block] = {}, [Mixed] = {}, [Thing] = i })
      local block, mixed = world:mut(entity, Block), world:mut(entity, Mixed)
      support.expect(write_and_read(block, mixed, i % 6, i) == i, "a write went astray")
      world:destroy(entity)
    end, Mixed)
  end)

  it("leaves spawn, spawn_many and set their own values", function()
    disturbed(function(i)
      local entity = world:spawn({ [Thing] = i, [Block] = { a = { i, i, i, i }, id = i } })
      expect_block(entity, i)
      support.expect(world:get(entity, Thing) == i, "an object was lost")
      world:set(entity, Block, { a = { -i, -i, -i, -i }, id = -i })
      expect_block(entity, -i)
      world:destroy(entity)
      world:spawn_many(1, { [Block] = { a = { i, i, i, i }, id = i } }, function(_, made)
        entity = made
      end)
      expect_block(entity, i)
      world:destroy(entity)
    end)
  end)

  it("leaves commands and events their own values", function()
    local reader, sent, received = world:reader(Ping), 0, 0
    schedule:system("all", {
      run = function(ctx)
        disturbed(function(i)
          ctx:spawn({ [Block] = { a = { i, i, i, i }, id = i } })
          world:emit(Ping, { a = { i, i } })
          sent = sent + 1
          for event in reader:read() do
            support.expect(event.a[0] == event.a[1], "an event was mixed with another")
            received = received + 1
          end
        end)
      end,
    })
    support.run(schedule)
    local spawned = 0
    world:query({ weft.Entity, Block, weft.without(Thing) }):each(function(entity, block)
      expect_block(entity, block.id)
      spawned = spawned + 1
    end)
    assert.equal(sent, spawned)
    assert.is_true(received + reader:lost() > sent)
  end)

  it("does not hang in a loop over a table that was compiled for other types", function()
    local output, passed = support.process([[
      require("weft").world()
      local code = "local n = 0 for _, v in pairs(...) do n = n + (v and 1 or 0) end return n"
      local count, numbers = loadstring(code, "=[weft/count]"), {}
      for i = 1, 100 do numbers["key" .. i] = i end
      for _, rounds in ipairs({ 3, 5000 }) do
        for _ = 1, rounds do count(numbers) end
        getmetatable(newproxy(true)).__gc = function() io.write(count({ [{}] = {} })) end
        collectgarbage()
      end]])
    assert.same({ "11", true }, { output, passed })
  end)

  it("may close another world, but not the one whose call it interrupts", function()
    local other, results = weft.world(), {}
    local fields = setmetatable({}, {
      __index = function()
        if not results[1] then
          on_collection(function()
            results[1] = select(2, pcall(schedule.close, schedule))
            results[2] = pcall(other.close, other)
          end)
          collectgarbage()
        end
      end,
    })
    world:spawn({ [Block] = fields })
    support.contains(results[1], "cannot close a schedule", "__gc")
    assert.is_true(results[2])
  end)
end)

describe("a call from the __index of values", function()
  local world, Position
  before_each(function()
    world = weft.world()
    Position = world:component("Position", "float x, y;")
  end)

  it("may read the world", function()
    local parent = world:spawn({ [Position] = { x = 1, y = 2 } })
    local inherited = setmetatable({}, { __index = world:get(parent, Position) })
    local child = world:get(world:spawn({ [Position] = inherited }), Position)
    assert.same({ 1, 2 }, { child.x, child.y })
  end)

  it("may change it once, as a lazy field does", function()
    local lazy = setmetatable({ x = 1 }, {
      __index = function(self, key)
        self[key] = world:spawn({ [Position] = { x = 7, y = 7 } })
        return self[key]
      end,
    })
    local made = world:get(world:spawn({ [Position] = lazy }), Position)
    assert.same({ 1, lazy.y, 2 }, { made.x, made.y, world:count() })
  end)

  it("is an error if it changes the world every time", function()
    local restless = setmetatable({ x = 1 }, {
      __index = function()
        return world:spawn({ [Position] = { x = 7 } })
      end,
    })
    support.raises(function()
      world:spawn({ [Position] = restless })
    end, "each time that they are read")
  end)

  it("cannot close or reload the world", function()
    for _, method in ipairs({ "close", "reload" }) do
      support.raises(function()
        local function hostile()
          world[method](world)
        end
        world:spawn({ [Position] = setmetatable({}, { __index = hostile }) })
      end, "cannot " .. method, "__index")
    end
    assert.equal(0, world:count())
  end)
end)
