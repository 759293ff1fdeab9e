-- Cancellation tokens.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")

local token = {}

local methods = {}
local Token = {
  __index = methods,
  __tostring = function()
    return "a token"
  end,
}
errors.handles[Token] = true

--- The weft_token pointer of a handle, or nil for any other value.
---@param value any
---@return any
function token.pointer(value)
  return getmetatable(value) == Token and value["#token"].pointer or nil
end

local function pointer_of(value)
  return token.pointer(value) or errors.fail("this is a method of a token; call it with a colon")
end

function methods:cancel()
  C.weft_token_cancel(pointer_of(self))
end

function methods:cancelled()
  return (C.weft_token_cancelled(pointer_of(self)))
end

--- A handle for a token at an address, or for a new one.
---@param address? number
---@return table
function token.new(address)
  local memory = not address and ffi.new("weft_token[1]")
  local state = { pointer = ffi.cast("weft_token *", address or memory), memory = memory }
  return setmetatable({ ["#token"] = state }, Token)
end

return token
