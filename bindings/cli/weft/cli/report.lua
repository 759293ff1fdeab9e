--- Writes a message to standard error, in order with what the script has printed.
---@param message any
return function(message)
  io.stdout:flush()
  io.stderr:write("weft: " .. tostring(message) .. "\n")
end
