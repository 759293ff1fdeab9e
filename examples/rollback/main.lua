-- Rollback networking. Two peers play survivors over a link with delay, jitter and loss, each in a
-- world of its own. Both end with the hash of a third world, which had all input on time.
--
--   weft run examples/rollback/main.lua [-- --length N --enemies N --delay N --jitter N --loss N]

local Game = require("game")
local Link = require("link")
local Peer = require("peer")
local arguments = require("../common/arguments")

local OPTIONS = {
  length = { default = 600, min = 1, max = 1000000 }, -- of the match, in ticks
  enemies = { default = 1000, min = 0, max = 1000000 },
  delay = { default = 4, min = 0, max = 600 },
  jitter = { default = 3, min = 0, max = 600 },
  loss = { default = 10, min = 0, max = 90 },
}

--- What a player presses in each tick: a direction, which changes about five times a second.
---@param dice weft.Context
---@param length integer
---@return integer[]
local function keys_of_a_player(dice, length)
  local keys = {}
  for tick = 1, length do
    keys[tick] = dice:random(8) > 1 and keys[tick - 1] or dice:random(-1, 1)
  end
  return keys
end

---@param peers rollback.Peer[]
---@param links rollback.Link[] by the side that receives
---@param keys integer[][] by side
local function play(peers, links, keys)
  local frame, length = 0, #keys[1]
  while not (peers[1]:has_settled(length) and peers[2]:has_settled(length)) do
    frame = frame + 1
    for side, peer in ipairs(peers) do
      peer:receive(links[side]:receive(frame))
      if peer.tick <= length then
        peer:advance(keys[side][peer.tick])
      end
      links[3 - side]:send(frame, peer:packet())
    end
  end
end

local PEER = "peer %d:  %s, after %d rollbacks of %d ticks in all; %d packets to it were lost"

---@param world weft.World
---@param schedule weft.Schedule
---@param args string[]
return function(world, schedule, args)
  local options = arguments.parse(args, OPTIONS)

  -- This world only lends its seed and its number of threads. The whole match is its first tick.
  schedule:startup("match", function(ctx)
    local keys, peers, links = {}, {}, {}
    for side = 1, 2 do
      keys[side], links[side] = keys_of_a_player(ctx, options.length), Link.new(options, ctx)
      peers[side] = Peer.new(Game.new(options.enemies, side == 1 and 1 or ctx.thread_count), side)
    end
    play(peers, links, keys)

    local game = Game.new(options.enemies, 1)
    for tick = 1, options.length do
      game:step(keys[1][tick], keys[2][tick])
    end
    local expected = game:finish()
    print("no link: " .. expected)
    for side, peer in ipairs(peers) do
      local hash = peer.game:finish()
      print(PEER:format(side, hash, peer.rollbacks, peer.replayed, links[side].lost))
      assert(hash == expected, "the peer has gone another way")
    end
  end)

  schedule:system("quit", {
    run = function()
      world:quit()
    end,
  })
end
