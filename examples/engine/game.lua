-- The rules of the game. Change them and save while it runs.

local weft = require("weft")

local SPEED, WIDTH, HEIGHT = 90, 800, 600

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[] the path of the native library
return function(world, schedule, args)
  local Transform, Sprite = world:find("Transform"), world:find("Sprite")

  schedule:query_system("spin", {
    query = { weft.mut(Transform) },
    parallel = true,
    native = weft.native(args[1], "spin"),
  })

  -- Each sprite flies along its first axis, and the small ones are the fast ones.
  schedule:query_system("fly", {
    query = { weft.mut(Transform), Sprite },
    parallel = true,
    each = function(ctx, transform, sprite)
      local axis, at = transform.matrix[0], transform.matrix[3]
      local step = SPEED * ctx.dt * 16 / sprite.size
      at[0] = (at[0] + axis[0] * step) % WIDTH
      at[1] = (at[1] + axis[1] * step) % HEIGHT
    end,
  })
end
