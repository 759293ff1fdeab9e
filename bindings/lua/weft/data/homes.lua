-- How a row finds its world.
--
-- A row is only an address, and its FFI type serves every world of the VM. But strings and lists
-- need their world's memory, and methods belong to one world. So the shapes that have any of those
-- are made for a home, which one realm has at a time. The FFI never frees a type, so a later realm
-- takes over a home that is free, with all its shapes.

local errors = require("weft.errors")

local homes = {}

--- It is weak, since shapes last for good and a world must not.
---@class weft.Home
---@field number integer
---@field realm? weft.Realm

---@type weft.Home[]
local all = {}
local WEAK = { __mode = "v" }

---@param realm weft.Realm
---@return weft.Home
function homes.of(realm)
  local number = 0
  while not realm.home do
    number = number + 1
    local home = all[number] or setmetatable({ number = number }, WEAK)
    if not (home.realm and home.realm.pointer) then
      all[number], home.realm, realm.home = home, realm, home
    end
  end
  return realm.home
end
jit.off(homes.of)

--- The weft_world that values of a shape are in.
---@param shape weft.Shape
---@return any
function homes.world(shape)
  local realm = shape.root.home.realm
  return realm and realm.pointer or errors.fail("the world of this %s is closed", shape.label)
end

return homes
