-- The module, as the owner VM sees it.

local natives = require("weft.natives")
local token = require("weft.token")
local weft = require("weft.common")
local world = require("weft.world")

weft.world = world.new
weft.native = natives.load

function weft.token()
  return token.new()
end

return weft
