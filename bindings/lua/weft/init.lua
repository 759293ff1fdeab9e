-- The module, as the owner VM sees it.

local lifetime = require("weft.lifetime")
local natives = require("weft.natives")
local token = require("weft.token")
local weft = require("weft.common")

weft.world = lifetime.new_world
weft.native = natives.load
weft.snapshot = require("weft.snapshot.record").from_bytes
weft.diff = require("weft.snapshot.diff").all

function weft.token()
  return token.new()
end

return weft
