local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local expect = support.expect
local faults, mut, raises = support.faults, weft.mut, support.raises

describe("ctx", function()
  local world, schedule, Position, Velocity, entity
  before_each(function()
    world, schedule, Position, Velocity = support.scene({ threads = 2 })
    entity = world:spawn({ [Position] = { x = 1 }, [Velocity] = { x = 2 } })
  end)

  local function add_each(each, options)
    options = options or {}
    options.query, options.parallel, options.each = options.query or { Position }, true, each
    schedule:query_system("body", options)
  end

  it("gets rows, and nil for the dead and the absent", function()
    local bare, dead = world:spawn(), world:spawn()
    world:destroy(dead)
    world:set_parent(bare, entity)
    add_each(function(ctx, position)
      position.y = ctx:get(entity, Velocity).x
      expect(ctx:get(bare, Velocity) == nil and ctx:get(dead, Velocity) == nil)
      expect(ctx:has(entity, Velocity) and ctx:alive(bare) and not ctx:alive(dead))
      expect(ctx:parent(bare) == entity and ctx:children(entity)[1] == bare)
    end, { query = { mut(Position) }, reads = { Velocity } })
    support.run(schedule)
    assert.equal(2, world:get(entity, Position).y)
  end)

  it("names the system and the declaration that is missing", function()
    local Heat, Hit = world:buffer("Heat", "float", 1), world:event("Hit", "int n;")
    local calls = {
      { "get", entity, Velocity },
      { "mut", entity, Position },
      { "read", Heat },
      { "write", Heat },
      { "emit", Hit },
      { "events", Hit },
    }
    add_each(function(ctx)
      local call = calls[ctx.tick + 1]
      ctx[call[1]](ctx, call[2], call[3])
    end)
    for _, call in ipairs(calls) do
      faults(schedule, "context_spec.lua:", 'system "body"', call[#call].name)
      schedule:reset()
    end
  end)

  it("keeps a parallel body from other rows of what it writes", function()
    add_each(function(ctx)
      ctx:get(entity, Position)
    end, { query = { mut(Position) } })
    faults(schedule, "context_spec.lua:", "checkerboard")
  end)

  it("limits the world's own calls in a shared owner body", function()
    local results = {}
    schedule:system("owner", {
      reads = { Position },
      run = function()
        results = {
          world:get(entity, Position).x,
          world:query({ Position }):count(),
          (pcall(world.get, world, entity, Velocity)),
          (pcall(world.spawn, world)),
        }
      end,
    })
    support.run(schedule)
    assert.same({ 1, 1, false, false }, results)
  end)

  it("expires with its body, also one that failed", function()
    local Heat, kept, view = world:buffer("Heat", "float", 1), nil, nil
    schedule:system("keep", {
      run = function(ctx)
        kept, view = ctx, ctx:read(Heat)
        expect(ctx.tick == 0)
      end,
    })
    for _ = 1, 2 do
      schedule:run(1)
      world:resize(Heat, 100000)
      for _, use in ipairs({
        function()
          return kept.dt
        end,
        function()
          kept:spawn()
        end,
        function()
          kept:read(Heat)
        end,
        function()
          return view[0]
        end,
      }) do
        raises(use, "after its body returned")
      end
    end
  end)

  it("stays expired once its schedule is closed and that memory is used again", function()
    local kept, query = {}, world:query({ Position })
    world:spawn({ [Position] = {} })
    for index = 1, 50 do
      schedule:query_system("keep " .. index, {
        query = { Position },
        neighbors = 4,
        batch = function(ctx)
          kept[index] = ctx
          ctx:neighbors(query)
        end,
      })
    end
    support.run(schedule)
    schedule:close()
    collectgarbage()
    collectgarbage()
    local filler = {}
    for index = 1, 20000 do
      filler[index] = ffi.new("uint8_t[?]", 16 + index % 200, 0x41)
    end
    for _, ctx in ipairs(kept) do
      raises(function()
        return ctx.tick
      end, "after its body returned")
      raises(function()
        ctx:neighbors(query)
      end, "after its body returned")
    end
    assert.equal(20000, #filler)
  end)

  it("suggests a field, and cannot be written", function()
    add_each(function(ctx)
      ctx.last = ctx.tick == 0 and ctx.chunk_idx
    end)
    faults(schedule, 'did you mean "chunk_index"')
    schedule:reset()
    faults(schedule, "ctx.scratch")
  end)

  it("keeps scratch for a system and thread", function()
    local counts = {}
    for index = 1, 2 do
      schedule:system("count" .. index, {
        run = function(ctx)
          ctx.scratch.count = (ctx.scratch.count or 0) + index
          counts[index] = ctx.scratch.count
        end,
      })
    end
    support.run(schedule, 3)
    assert.same({ 3, 6 }, counts)
  end)

  it("has buffer views that follow a swap and a resize", function()
    local Front, Back = world:buffer("Front", "int", 1), world:buffer("Back", "int", 2)
    local seen
    schedule:system("flip", {
      run = function(ctx)
        local front, back = ctx:read(Front), ctx:write(Back)
        back[1] = 5
        ctx:swap(Front, Back)
        world:resize(Back, 100000)
        back[99999] = 6
        seen = { front[1], #front, #back }
      end,
    })
    support.run(schedule)
    assert.same({ 5, 2, 100000 }, seen)
  end)

  it("gives an exclusive body rows that follow their entity", function()
    local message
    schedule:system("churn", {
      run = function(ctx)
        local position = ctx:mut(entity, Position)
        world:remove(entity, Velocity)
        world:spawn_many(5000, { [Position] = {} })
        position.y = position.x + 1
        expect(world:get(entity, Position).y == 2)
        world:destroy(entity)
        message = select(
          2,
          pcall(function()
            return position.x
          end)
        )
      end,
    })
    support.run(schedule)
    support.contains(message, "not alive")
  end)

  it("draws math.random from the unit's stream in a worker", function()
    local function draws(use_math)
      local other = weft.world({ seed = 5 })
      local Out, steps = other:buffer("Out", "double", 2), other:schedule()
      steps:chunked_system("draw", {
        chunks = 2,
        writes = { Out },
        execute = function(ctx)
          ctx:write(Out)[ctx.chunk_index] = use_math and math.random(1e9) or ctx:random(1e9)
        end,
      })
      support.run(steps)
      return { other:read(Out)[0], other:read(Out)[1] }
    end
    assert.same(draws(false), draws(true))
    assert.not_equal(unpack(draws(true)))
  end)

  it("gives a body with loops the right rows, however its loops compile", function()
    for size = 1, 24 do
      local values = { [Position] = {}, [Velocity] = size % 3 > 0, [world:tag("T" .. size)] = true }
      world:spawn_many(size % 6 == 0 and 300 or size % 5 + 1, values, function(i, _, row)
        row[Position].x = (size + i) % 4 * (size % 3)
      end)
    end
    add_each(function(_, position, velocity)
      for _ = 1, position.x do
        position.y = position.y + 1
      end
      if velocity then
        velocity.y = velocity.y + position.x
      end
    end, { query = { mut(Position), weft.optional(mut(Velocity)) } })
    support.run(schedule, 300)
    world:query({ Position, weft.optional(Velocity) }):each(function(position, velocity)
      expect(position.y == 300 * position.x and (velocity or position).y == position.y)
    end)
  end)

  describe("with checks", function()
    it("makes a read term deeply const, in compiled code too", function()
      local Path = world:component("Path", "Position points[2]; float length;")
      world:spawn_many(1000, { [Path] = {} }, function(i, _, row)
        row[Path].length = i
      end)
      add_each(function(ctx, path)
        if path.length < 999 then
          return
        elseif ctx.tick == 0 then
          path.length = 0
        elseif ctx.tick == 1 then
          path.points[1].x = 1
        elseif ctx.tick == 2 then
          path.points[1] = { x = 1 }
        end
        path.points = {}
      end, { query = { Path } })
      for _ = 1, 4 do
        faults(schedule, "context_spec.lua:", 'system "body" writes Path,', "use weft.mut(Path)")
        schedule:reset()
      end
    end)

    it("names the component for an unknown field", function()
      add_each(function(_, position)
        return position.xx
      end)
      faults(schedule, "context_spec.lua:", 'Position has no field "xx"; did you mean "x"')
    end)

    for _, index in ipairs({ -1, 1, 0 / 0, 2 ^ 32 }) do
      it("refuses index " .. index .. " into a column, a buffer and an array field", function()
        local One, Cell = world:buffer("One", "float", 1), world:component("Cell", "int n[1];")
        world:spawn({ [Cell] = {} })
        schedule:query_system("body", {
          query = { mut(Cell), weft.Entity },
          writes = { One },
          batch = function(ctx, _, cells, entities)
            local array = ({ cells, entities, ctx:write(One), cells[0].n })[ctx.tick + 1]
            for step = 1, 300 do
              expect(array[step < 300 and 0 or index])
            end
          end,
        })
        for _ = 1, 4 do
          faults(schedule, "context_spec.lua:", "out of bounds")
          schedule:reset()
        end
      end)
    end

    it("notices a forgotten index", function()
      schedule:query_system("body", {
        query = { mut(Position) },
        batch = function(_, _, position)
          position.x = 5
        end,
      })
      faults(schedule, "context_spec.lua:", "[i].x")
      assert.equal(1, world:get(entity, Position).x)
    end)
  end)

  it("without checks gives raw columns, and buffers with a length", function()
    world, schedule, Position = support.scene({ checks = false })
    local Heat, seen = world:buffer("Heat", "float", 3), nil
    world:spawn({ [Position] = { y = 4 } })
    schedule:query_system("raw", {
      query = { Position },
      reads = { Heat },
      batch = function(ctx, _, position)
        seen = { ffi.cast("const float *", position + 0)[1], #ctx:read(Heat) }
      end,
    })
    support.run(schedule)
    assert.same({ 4, 3 }, seen)
  end)
end)
