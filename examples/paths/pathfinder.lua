-- Gathers requests for paths during a tick, and solves them together on all threads.
-- Reading an answer before that solves its request at once.

local maze = require("maze")

local search = maze.search

-- An answer is the first stretch of the way. A walker that gets to its end asks again.
local STRETCH = 24
local WAY = ("int16_t length, tiles[%d];"):format(STRETCH)
-- Searches differ much in length, so threads claim them singly.
local ONE_AT_A_TIME = { chunk = 1 }

---@class paths.Pathfinder
---@field access weft.Type[] what a system that calls the methods lists in its `writes`
---@field private Requests weft.Type
---@field private Queue weft.Type
---@field private solve fun(ctx: weft.Context, ticket: integer)
local Pathfinder = { WAY = WAY }
Pathfinder.__index = Pathfinder

---@param world weft.World
---@param Open weft.Type the maze's buffer, which those systems list in `reads`
---@param capacity integer the most requests in a tick
---@return paths.Pathfinder
function Pathfinder.new(world, Open, capacity)
  local Requests = world:buffer("Requests", "int16_t start, goal; bool solved; " .. WAY, capacity)
  local Queue = world:resource("Queue", "int32_t count;")

  -- The answer depends only on the request. The scratch memory is the thread's own, and is wiped.
  local function solve(ctx, ticket)
    local request = ctx:write(Requests)[ticket]
    if request.solved then
      return
    end
    local toward = search(ctx.scratch, ctx:read(Open), request.start, request.goal)
    local tile, length = request.start, 0
    while tile ~= request.goal and length < STRETCH do
      tile = toward[tile]
      request.tiles[length], length = tile, length + 1
    end
    request.length, request.solved = length, true
  end

  local self = { access = { Requests, Queue }, Requests = Requests, Queue = Queue, solve = solve }
  return setmetatable(self, Pathfinder)
end

---@param ctx weft.Context
---@param start integer
---@param goal integer
---@return integer ticket good until the first request of the next batch
function Pathfinder:request(ctx, start, goal)
  local queue = ctx:write(self.Queue)
  local ticket = queue.count
  local request = ctx:write(self.Requests)[ticket]
  request.start, request.goal, request.solved = start, goal, false
  queue.count = ticket + 1
  return ticket
end

---@param ctx weft.Context
---@param ticket integer
---@return { length: integer, tiles: integer[] } way
function Pathfinder:answer(ctx, ticket)
  self.solve(ctx, ticket)
  return ctx:read(self.Requests)[ticket]
end

--- Solves what has not been read yet, and starts the next batch.
---@param ctx weft.Context
function Pathfinder:solve_all(ctx)
  ctx:for_each(ctx:read(self.Queue).count, self.solve, ONE_AT_A_TIME)
  ctx:write(self.Queue).count = 0
end

return Pathfinder
