-- Each boid is a streak, coloured by its course.

local STREAK = 6 -- points
local PICTURE_WIDTH = 1024

local picture = {}

local function brightness(along)
  return 0.04 + (0.5 + 0.6 * along) * (0.5 + 0.6 * along)
end

---@param world weft.World
---@param sky boids.Sky
---@return examples.Scene
function picture.scene(world, sky)
  local boids = world:query({ sky.Position, sky.Velocity })

  local function paint(image, scale)
    image:fill(scale, function()
      return 0.002, 0.003, 0.007
    end)
    local glow = 0.8 * math.min(scale * scale, 4)
    boids:each(function(position, velocity)
      local dx, dy = velocity.x, velocity.y
      local red = brightness(dx)
      local green, blue = brightness(0.87 * dy - 0.5 * dx), brightness(-0.87 * dy - 0.5 * dx)
      for back = 0, STREAK - 1 do
        local x, y, light = position.x - dx * back, position.y - dy * back, glow / (1 + back)
        image:add(x * scale, y * scale, red * light, green * light, blue * light)
      end
    end)
  end

  local function describe()
    local agreement = 100 * world:read(sky.Census).agreement / math.max(boids:count(), 1)
    return ("%d boids, %.0f%% aligned with their neighbours"):format(boids:count(), agreement)
  end

  local zoom = PICTURE_WIDTH / sky.width
  return { width = sky.width, height = sky.height, zoom = zoom, paint = paint, describe = describe }
end

return picture
