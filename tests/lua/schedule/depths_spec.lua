local support = require("tests.lua.support")
local weft = require("weft")

local BODIES = {
  each = function(_, own, above)
    own.x = (above and above.x or 0) + 1
  end,
  batch = function(_, count, own, above)
    for index = 0, count - 1 do
      own[index].x = (above[index] and above[index].x or 0) + 1
    end
  end,
}

-- Each entity hangs from a later one, so row order is the wrong order. Returns the depths.
local function plant(world, Position, attach)
  local draw, entities, depths = support.random(5), {}, {}
  for index = 1, 3000 do
    entities[index] = world:spawn({ [Position] = {} })
  end
  for index = #entities, 1, -1 do
    local above = entities[index + draw(400)]
    depths[entities[index]] = (depths[above] or 0) + 1
    if above then
      attach(entities[index], above)
    end
  end
  return depths
end

describe("parent_first", function()
  for kind, body in pairs(BODIES) do
    for _, by_link in ipairs({ false, true }) do
      local way = by_link and "a relation" or "the hierarchy"
      it(("carries values down %s in one tick, in %s"):format(way, kind), function()
        local hashes = {}
        for threads = 1, 3 do
          local world, schedule, Position = support.scene({ threads = threads })
          local Rides = by_link and world:relation("Rides") or nil
          local depths = plant(world, Position, function(entity, above)
            if by_link then
              return world:link(entity, Rides, above)
            end
            world:set_parent(entity, above)
          end)
          schedule:query_system("descend", {
            query = { weft.mut(Position), weft.up(Position, Rides) },
            parallel = true,
            parent_first = true,
            [kind] = body,
          })
          support.run(schedule)
          for entity, depth in pairs(depths) do
            assert(world:get(entity, Position).x == depth, entity)
          end
          hashes[threads] = world:hash()
        end
        assert.same({ hashes[1], hashes[1], hashes[1] }, hashes)
      end)
    end
  end

  it("is needed by a parallel system that writes what it reads from above", function()
    local _, schedule, Position = support.scene()
    local query = { weft.mut(Position), weft.up(Position) }
    local done, message = pcall(function()
      schedule:query_system("race", { query = query, parallel = true, each = BODIES.each })
      schedule:build()
    end)
    assert.is_false(done)
    support.contains(message, "parent_first")
  end)
end)

describe("weft.up", function()
  local world, Position, query
  before_each(function()
    local _
    world, _, Position = support.scene()
    local parent = world:spawn({ [Position] = { x = 1 } })
    world:set_parent(world:spawn({ [Position] = { x = 2 } }), parent)
    query = world:query({ Position, weft.up(Position) })
  end)

  it("gives the parent's row or nil, in each kind of iteration", function()
    local seen = {}
    local function note(own, above)
      seen[#seen + 1] = own.x .. ":" .. (above and above.x or "none")
    end
    query:each(note)
    for own, above in query:iter() do
      note(own, above)
    end
    query:sorted(Position, "x", note)
    assert.equal(("1:none 2:1"):rep(3, " "), table.concat(seen, " "))
  end)

  it("cannot be written, and is refused where it cannot be served", function()
    assert.has_error(function()
      query:each(function(_, above)
        (above or {}).x = 5
      end)
    end)
    support.raises(function()
      query:parallel_each(function() end)
    end, "parallel loop")
  end)
end)
