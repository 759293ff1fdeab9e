-- scripts/test-cross also runs this with a LuaJIT of 2022 for arm64, which loses the loop's state.

local support = require("tests.lua.support")

describe("a loop that does not use its control variable", function()
  it("is right on every LuaJIT, and Weft says if it had to switch the JIT off", function()
    local world, schedule, Position = support.scene()
    world:grid({ position = Position, cell_size = 4, columns = 4, rows = 4 })
    for index = 1, 60 do
      world:spawn({ [Position] = { x = index % 16, y = index / 4 - 0.25 } })
    end
    local all, hits = world:query({ Position }), 0
    schedule:query_system("look", {
      query = { Position },
      each = function(ctx, position)
        for _ in ctx:within(all, position.x, position.y, 30) do
          hits = hits + 1
        end
      end,
    })
    support.run(schedule)
    assert.equal(60 * 60, hits)

    local is_faulty = jit.arch == "arm64" and not pcall(jit.opt.start, "-fma")
    assert.equal(support.compiles and not is_faulty, (jit.status()))
    assert.equal(is_faulty, table.concat(world:advice()):find("was switched off") ~= nil)
  end)
end)
