-- Ordinary game code must not be told that it is slow.

local support = require("tests.lua.support")
local weft = require("weft")

describe("there is no advice for a body that", function()
  it("makes Weft set something up, which takes closures", function()
    local world, schedule, Position = support.scene()
    local events = {}
    for index = 1, 600 do
      events[index] = world:event("Event" .. index, "float x;")
    end
    world:spawn_many(#events, { [Position] = {} }, function(index, _, row)
      row[Position].x = index + 1
    end)
    schedule:query_system("listen", {
      query = { weft.mut(Position) },
      reads = events,
      each = function(ctx, position)
        position.y = ctx:events(events[position.x]) and 1
      end,
    })
    support.run(schedule)
    assert.same({}, world:advice())
  end)
end)
