-- What a newcomer gets wrong first, and what they are told.

local support = require("tests.lua.support")
local weft = require("weft")

describe("a newcomer", function()
  local world, schedule, Position, Frozen, entity

  before_each(function()
    world, schedule, Position = support.scene()
    Frozen = world:tag("Frozen")
    entity = world:spawn({ [Position] = { x = 0.1, y = 2 }, [Frozen] = true })
  end)

  for _, parallel in ipairs({ false, true }) do
    local function add(each)
      local query = { Frozen, weft.mut(Position) }
      schedule:query_system("body", { query = query, parallel = parallel, each = each })
    end

    describe(parallel and "in a worker body" or "in an owner body", function()
      it("leaves out ctx", function()
        add(function(position)
          position.x = position.y
        end)
        support.faults(schedule, 'ctx has no field "y"; the body is called with (ctx, Position)')
      end)

      it("expects an argument for a tag", function()
        add(function(_, _, position)
          position.x = 1
        end)
        support.faults(schedule, "called with (ctx, Position), but takes 3", "tags and filters")
      end)

      it("gets no such hint when the parameters are right", function()
        add(function(_, position)
          position.x = ({}).missing.x
        end)
        assert.is_nil(support.faults(schedule, "a nil value").errors[1].message:find("called with"))
      end)

      it("takes a row for its entity", function()
        add(function(ctx, position)
          ctx:destroy(position)
        end)
        support.faults(schedule, "a row of Position, not an entity", "weft.Entity")
      end)

      it("prints a row", function()
        add(function(_, position)
          error(tostring(position))
        end)
        support.faults(schedule, "Position { x = 0.1, y = 2 }")
      end)
    end)
  end

  it("expects ctx in the owner's query loop", function()
    support.raises(function()
      world:query({ Position }):each(function(_, position)
        return position.x
      end)
    end, "called with (Position), but takes 2")
  end)

  it("prints a view, also one with parts, and one that is gone", function()
    local Unit = world:component("Unit", "Position at; char name[8]; bool seen[2]; int path[9];")
    world:set(entity, Unit, { name = "orc", seen = { true }, path = { 7 } })
    local view = world:get(entity, Unit)
    local text = 'Unit { at = { x = 0, y = 0 }, name = "orc", seen = { true, false }, '
    assert.equal(text .. "path = { 7, 0, 0, 0, 0, 0, 0, 0, ... } }", tostring(view))
    world:destroy(entity)
    assert.equal("Unit", tostring(view))
  end)

  it("spawns without brackets, or from several tables", function()
    for _, values in ipairs({ { Position = {} }, { Position, Frozen } }) do
      support.raises(function()
        world:spawn(values)
      end, "components in brackets")
    end
    support.raises(function()
      world:spawn({ [Position] = {} }, { [Frozen] = true })
    end, "in one table")
    assert.equal(1, world:count())
  end)

  it("takes a handle for its data", function()
    local Score = world:resource("Score", "int points;")
    support.raises(function()
      Score.points = 1
    end, "use read(Score) or write(Score)")
    support.raises(function()
      return Position.x
    end, "get(entity, Position)")
  end)

  it("gives a system the body of another kind", function()
    support.raises(function()
      schedule:system("move", { query = { Position }, each = print })
    end, '"each", which is for schedule:query_system', "its own body is run")
  end)
end)

describe("a message", function()
  it("is UTF-8, also where it quotes a part of a text or stray bytes", function()
    local world = weft.world()
    support.raises(function()
      world:destroy("a" .. ("€"):rep(30))
    end, '"a' .. ("€"):rep(19) .. '??"')
    local _, edit = support.load(world, "return function() end")
    edit([[error("é \233 \237\160\128 🎮\128", 0)]])
    support.contains(select(2, world:reload()), "é ? ??? 🎮?")
  end)

  it("offers no name that is far from the given one", function()
    local world, _, Position = support.scene()
    local _, message = pcall(world.spawn, world, { [Position] = { velocity = 1 } })
    assert.matches('has no field "velocity"$', message)
  end)
end)
