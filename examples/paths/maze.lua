-- A maze in a buffer, and the search through it. A tile's number is y * WIDTH + x.

local ffi = require("ffi")

local WIDTH, HEIGHT = 97, 55

local maze = { WIDTH = WIDTH, HEIGHT = HEIGHT, TILES = WIDTH * HEIGHT }

--- One of the tiles that are always open: those whose x and y are both odd.
---@param source weft.World|weft.Context of random numbers
---@return integer
function maze.random_room(source)
  return (source:random((HEIGHT - 1) / 2) * 2 - 1) * WIDTH + source:random((WIDTH - 1) / 2) * 2 - 1
end

--- Each room opens to the north or the west, which connects them all, and some do both.
---@param world weft.World
---@param open any a buffer of bool
function maze.dig(world, open)
  for y = 1, HEIGHT - 2, 2 do
    for x = 1, WIDTH - 2, 2 do
      local room, draw = y * WIDTH + x, world:random()
      open[room] = true
      open[room - WIDTH] = y > 1 and (draw < 0.65 or x == 1)
      open[room - 1] = x > 1 and (draw > 0.35 or y == 1)
    end
  end
end

--- Queues a tile if it is open and new, and returns the queue's length.
local function reach(open, toward, queue, length, tile, from)
  if toward[tile] == 0 and open[tile] then
    toward[tile], queue[length] = from, tile
    return length + 1
  end
  return length
end

--- A breadth-first search from the goal, until it meets the start.
---@param scratch table keeps the search's memory from call to call
---@param open any
---@param start integer
---@param goal integer
---@return ffi.cdata* toward for each tile on the way, the next one; it lasts until the next search
function maze.search(scratch, open, start, goal)
  if not scratch.queue then
    scratch.queue = ffi.new("int16_t[?]", maze.TILES)
    scratch.toward = ffi.new("int16_t[?]", maze.TILES)
  end
  local queue, toward, length = scratch.queue, scratch.toward, 1
  ffi.fill(toward, maze.TILES * 2)
  queue[0], toward[goal] = goal, goal
  for head = 0, maze.TILES - 1 do
    if head == length or toward[start] ~= 0 then
      break
    end
    local tile = queue[head]
    length = reach(open, toward, queue, length, tile - 1, tile)
    length = reach(open, toward, queue, length, tile + 1, tile)
    length = reach(open, toward, queue, length, tile - WIDTH, tile)
    length = reach(open, toward, queue, length, tile + WIDTH, tile)
  end
  return toward
end

return maze
