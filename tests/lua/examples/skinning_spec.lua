local support = require("tests.lua.examples.support")

local VERTICES, RING = 5184, 72

describe("skinning", function()
  for _, words in ipairs({ "--meshes 9", "--meshes 9 --native" }) do
    it("has one hash on 1, 2 and 8 threads with " .. words, function()
      support.one_hash("skinning", 2, words)
    end)
  end

  it("gives the same vertices in Lua and in C, with a body that compiles", function()
    local world, schedule = support.play("skinning", 3, "--meshes 3")
    local native_world = support.play("skinning", 3, "--meshes 3 --native")
    local points, count = world:pointer(world:find("Skin"))
    local native, furthest = native_world:read(native_world:find("Skin")), 0
    assert.equal(3 * VERTICES, count)
    for i = 0, count - 1 do
      for _, axis in ipairs({ "x", "y", "z" }) do
        furthest = math.max(furthest, math.abs(points[i][axis] - native[i][axis]))
      end
    end
    assert.near(0, furthest, 1e-4)
    support.no_advice(world, schedule)
  end)

  it("bends each mesh without tearing it, and keeps its foot in place", function()
    local world = support.play("skinning", 1, "--meshes 2")
    local points = world:read(world:find("Skin"))
    for mesh = 0, 1 do
      local foot, sway = points[mesh * VERTICES], 0
      assert.same({ 11 + 5 * mesh, 1, 0 }, { foot.x, foot.y, foot.z })
      for i = mesh * VERTICES + RING, (mesh + 1) * VERTICES - 1, RING do
        local dx, dy = points[i].x - points[i - RING].x, points[i].y - points[i - RING].y
        assert.near(16 / RING, math.sqrt(dx * dx + dy * dy), 0.1)
        sway = math.max(sway, math.abs(dx))
      end
      assert.is_true(sway > 0.05)
    end
  end)

  it("is in the PNG file, also with the native body found from another folder #posix", function()
    local picture, output = support.picture("skinning", "--ticks 1 -- --meshes 4 --native")
    support.contains(output, "4 meshes of 5184 vertices")
    assert.is_true(support.bright_share(picture) > 0.01)
  end)
end)
