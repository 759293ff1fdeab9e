-- The skinning of native/skinning.c. The mode "serial" calls the same body in a plain loop.

local data = require("data")

local MESHES, BONES, INFLUENCES, MATRIX = 100, 32, 4, 12

return function(world, schedule, args)
  local count, serial = tonumber(args[1]), args[2] == "serial"
  local per_mesh = count / MESHES
  local Vertices = world:buffer("Vertices", "float x, y, z, weights[4]; uint8_t bones[4];", count)
  local Matrices = world:buffer("Matrices", "float", MESHES * BONES * MATRIX)
  local Skinned = world:buffer("Skinned", "float x, y, z;", count)

  schedule:startup("model", function(ctx)
    local random, vertices, matrices = data.generator(), ctx:write(Vertices), ctx:write(Matrices)
    for i = 0, #matrices - 1 do
      matrices[i] = random()
    end
    for i = 0, count - 1 do
      local vertex = vertices[i]
      vertex.x, vertex.y, vertex.z = random(), random(), random()
      for k = 0, INFLUENCES - 1 do
        vertex.weights[k], vertex.bones[k] = random() / 2, math.floor(random() * BONES)
      end
    end
  end)

  local function blend(m, first, vertex, k, x, y, z)
    local at, weight = first + vertex.bones[k] * MATRIX, vertex.weights[k]
    local vx, vy, vz = vertex.x, vertex.y, vertex.z
    return x + weight * (m[at] * vx + m[at + 1] * vy + m[at + 2] * vz + m[at + 3]),
      y + weight * (m[at + 4] * vx + m[at + 5] * vy + m[at + 6] * vz + m[at + 7]),
      z + weight * (m[at + 8] * vx + m[at + 9] * vy + m[at + 10] * vz + m[at + 11])
  end

  local function skin(ctx, mesh)
    local vertices, matrices, skinned = ctx:read(Vertices), ctx:read(Matrices), ctx:write(Skinned)
    local first = mesh * BONES * MATRIX
    for i = mesh * per_mesh, (mesh + 1) * per_mesh - 1 do
      local vertex, point = vertices[i], skinned[i]
      local x, y, z = blend(matrices, first, vertex, 0, 0, 0, 0)
      x, y, z = blend(matrices, first, vertex, 1, x, y, z)
      x, y, z = blend(matrices, first, vertex, 2, x, y, z)
      point.x, point.y, point.z = blend(matrices, first, vertex, 3, x, y, z)
    end
  end

  schedule:system("animate", {
    writes = { Matrices },
    run = function(ctx)
      local matrices = ctx:write(Matrices)
      for mesh = 0, MESHES - 1 do
        matrices[mesh * BONES * MATRIX + 3] = ctx.tick
      end
    end,
  })

  schedule:system("skin", {
    reads = { Vertices, Matrices },
    writes = { Skinned },
    run = function(ctx)
      if serial then
        for mesh = 0, MESHES - 1 do
          skin(ctx, mesh)
        end
      else
        ctx:for_each(MESHES, skin)
      end
    end,
  })
end
