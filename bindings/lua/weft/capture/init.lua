-- Moves closures from the owner VM to worker VMs, and keeps what they capture up to date.
--
-- One sender lives in the owner VM and one receiver in each worker VM. All that passes between
-- them is strings: a receiver applies either every delta in order, or a snapshot and then the
-- deltas that follow it. Deltas may be concatenated, and one that is already applied is skipped.
--
-- A worker has plain copies, so they act as the originals do. Both sides watch their tables: the
-- sender to find what to send, and the receiver to catch a body that changed its copy.
--
-- Code that builds or changes the graph is kept from the JIT, which would gain little there.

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

return capture
