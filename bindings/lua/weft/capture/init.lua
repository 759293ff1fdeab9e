-- Moves closures from the owner VM to worker VMs, and keeps what they capture up to date.
--
-- One sender lives in the owner VM and one receiver in each worker VM. All that passes between
-- them is strings: a receiver applies either every delta in order, or a snapshot and then the
-- deltas that follow it. Deltas may be concatenated, and one that is already applied is skipped.
--
-- Code that builds or changes the graph is kept from the JIT. It would gain little, and LuaJIT of
-- 2022 miscompiles it: `#` goes stale in a loop that appends, and `next` may skip entries.

local capture = {}

---@param options weft.capture.SenderOptions
---@return weft.capture.Sender
function capture.sender(options)
  return require("weft.capture.sender").new(options)
end

---@param options weft.capture.ReceiverOptions
---@return weft.capture.Receiver
function capture.receiver(options)
  return require("weft.capture.receiver").new(options)
end

-- In a worker VM a captured table is a userdata to all but the shipped code. Whatever takes a table
-- from a body passes it, and each table inside it, through this, and only reads the result.
capture.unwrap = require("weft.capture.proxy").unwrap

return capture
