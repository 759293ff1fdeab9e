-- One player's machine. It does not wait for the other's input, but guesses that the keys stay as
-- they were. When a guess turns out wrong, it goes back to that tick and plays the rest again.

-- The most ticks that a peer runs on guesses, and so the number of snapshots that it keeps.
local WINDOW = 12

--- Each packet repeats all the input that is not acknowledged, so a lost one needs no resending.
---@class rollback.Packet
---@field first integer the tick of `inputs[1]`
---@field inputs integer[]
---@field received integer how many ticks of the other's input the sender has

---@class rollback.Peer
---@field game rollback.Game
---@field tick integer the next to run, from 1
---@field rollbacks integer
---@field replayed integer ticks
---@field private side 1|2
---@field private own integer[] by tick, as are the next two
---@field private remote integer[] as far as it has arrived
---@field private guesses integer[] what each tick took for the remote input
---@field private acknowledged integer
---@field private snapshots table<integer, weft.Snapshot> from before each recent tick
local Peer = {}
Peer.__index = Peer

---@param game rollback.Game
---@param side 1|2
---@return rollback.Peer
function Peer.new(game, side)
  local self = { game = game, side = side, tick = 1, acknowledged = 0, rollbacks = 0, replayed = 0 }
  self.own, self.remote, self.guesses, self.snapshots = {}, {}, {}, {}
  return setmetatable(self, Peer)
end

---@private
function Peer:run(tick)
  -- Overwriting an old snapshot copies only what has changed, and allocates nothing.
  local slot = tick % WINDOW
  self.snapshots[slot] = self.game.world:snapshot(self.snapshots[slot])
  local own, remote = self.own[tick], self.remote[tick] or self.remote[#self.remote] or 0
  self.guesses[tick] = remote
  if self.side == 1 then
    self.game:step(own, remote)
  else
    self.game:step(remote, own)
  end
end

--- Takes in the other's input, and mends the ticks that guessed it wrong.
---@param packets rollback.Packet[]
function Peer:receive(packets)
  local first_wrong
  for _, packet in ipairs(packets) do
    self.acknowledged = math.max(self.acknowledged, packet.received)
    for tick = #self.remote + 1, packet.first + #packet.inputs - 1 do
      self.remote[tick] = packet.inputs[tick - packet.first + 1]
      if tick < self.tick and self.remote[tick] ~= self.guesses[tick] then
        first_wrong = first_wrong or tick
      end
    end
  end
  if first_wrong then
    self.game.world:restore(self.snapshots[first_wrong % WINDOW])
    for tick = first_wrong, self.tick - 1 do
      self:run(tick)
    end
    self.rollbacks, self.replayed = self.rollbacks + 1, self.replayed + self.tick - first_wrong
  end
end

--- Runs the next tick, unless that would overwrite a snapshot that may still be needed.
---@param input integer
function Peer:advance(input)
  if self.tick - #self.remote <= WINDOW then
    self.own[self.tick] = input
    self:run(self.tick)
    self.tick = self.tick + 1
  end
end

---@return rollback.Packet
function Peer:packet()
  local first = self.acknowledged + 1
  return { first = first, inputs = { unpack(self.own, first, #self.own) }, received = #self.remote }
end

--- Whether it has run that many ticks, and none of them on a guess.
---@param ticks integer
---@return boolean
function Peer:has_settled(ticks)
  return self.tick > ticks and #self.remote >= ticks
end

return Peer
