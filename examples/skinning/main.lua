-- Skins a bed of swaying tentacles with for_each: each mesh is one item, and no entity is needed.
--
--   weft run examples/skinning/main.lua [-- --meshes N --native --png FILE]

local arguments = require("../common/arguments")
local display = require("../common/display")
local model = require("model")
local weft = require("weft")

local OPTIONS = { meshes = { default = 100, min = 1, max = 2000 }, native = true, png = "FILE" }
local VERTICES, BONES = model.VERTICES, model.BONES

--- One coordinate of a point, moved by the row that starts at `row` in two bones, and mixed.
local function blend(a, b, row, x, y, z, weight)
  local by_a = a[row] * x + a[row + 1] * y + a[row + 2] * z + a[row + 3]
  local by_b = b[row] * x + b[row + 1] * y + b[row + 2] * z + b[row + 3]
  return by_a + (by_b - by_a) * weight
end

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)
  local meshes = options.meshes

  -- A vertex follows `bone` and the next one, which has `weight`.
  local Rest = world:buffer("Rest", "float x, y, z, weight; int32_t bone;", VERTICES)
  local Bones = world:buffer("Bones", "float m[12];", meshes * BONES) -- 3 x 4, row by row
  local Skin = world:buffer("Skin", "float x, y, z;", meshes * VERTICES)

  -- Each item writes only its own mesh. skin.c is the same in C.
  local function skin(ctx, mesh)
    local rest, bones, skinned = ctx:read(Rest), ctx:read(Bones), ctx:write(Skin)
    for i = 0, VERTICES - 1 do
      local vertex, out = rest[i], skinned[mesh * VERTICES + i]
      local a, b = bones[mesh * BONES + vertex.bone].m, bones[mesh * BONES + vertex.bone + 1].m
      local x, y, z, weight = vertex.x, vertex.y, vertex.z, vertex.weight
      out.x = blend(a, b, 0, x, y, z, weight)
      out.y = blend(a, b, 4, x, y, z, weight)
      out.z = blend(a, b, 8, x, y, z, weight)
    end
  end
  local body = options.native and weft.native("weft_examples", "skinning_skin") or skin

  schedule:startup("model", function(ctx)
    model.shape(ctx:write(Rest))
  end)

  display.start_clock(world, schedule)
  schedule:system("animate", {
    reads = { Rest },
    writes = { Bones, Skin },
    run = function(ctx)
      model.pose(ctx:write(Bones), meshes, ctx.tick * ctx.dt)
      ctx:for_each(meshes, body)
    end,
  })

  local width, height = model.bed_size(meshes)
  display.show(world, schedule, {
    width = width,
    height = height,
    zoom = 1024 / width,
    paint = function(image, scale)
      local points, count = world:pointer(Skin)
      local glow = 0.002 * scale * scale
      for i = 0, count - 1 do
        local point, tip = points[i], i % VERTICES / VERTICES
        local light = glow * (1.1 - tip) * (1.1 + point.z)
        image:add(point.x * scale, (height - point.y) * scale, light * tip * 3, light, light)
      end
    end,
    describe = function()
      local points, count = world:pointer(Skin)
      local x, y = 0, 0
      for i = 0, count - 1 do
        x, y = x + points[i].x, y + points[i].y
      end
      local text = "%d meshes of %d vertices, centred on (%.3f, %.3f)"
      return text:format(meshes, VERTICES, x / count, y / count)
    end,
  }, options.png)
end
