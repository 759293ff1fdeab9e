-- A tentacle: a tapering tube around a chain of bones.

local cos, floor, sin = math.cos, math.floor, math.sin

local RINGS, AROUND, BONES = 72, 72, 9
local BONE_LENGTH, SPACING, ROW_HEIGHT = 2, 5, 17

local model = { VERTICES = RINGS * AROUND, BONES = BONES }

local function per_row(meshes)
  return math.ceil(math.sqrt(meshes * 6.25))
end

---@param meshes integer
---@return number width
---@return number height
function model.bed_size(meshes)
  return (per_row(meshes) + 3) * SPACING, math.ceil(meshes / per_row(meshes)) * ROW_HEIGHT + 2
end

--- The rest pose stands upright on the origin.
---@param vertices any the buffer Rest
function model.shape(vertices)
  for i = 0, model.VERTICES - 1 do
    local height, angle = floor(i / AROUND) / RINGS, i % AROUND / AROUND * 2 * math.pi
    local vertex, along = vertices[i], height * (BONES - 1)
    vertex.x, vertex.z = cos(angle) * (1 - height), sin(angle) * (1 - height)
    vertex.y, vertex.bone, vertex.weight = along * BONE_LENGTH, floor(along), along % 1
  end
end

--- A bone's matrix turns the rest pose about the bone's joint, and takes that to where it is now.
---@param bones any the buffer Bones
---@param meshes integer
---@param time number
function model.pose(bones, meshes, time)
  local columns = per_row(meshes)
  for mesh = 0, meshes - 1 do
    local x, y, angle = (mesh % columns + 2) * SPACING, floor(mesh / columns) * ROW_HEIGHT + 1, 0
    for bone = 0, BONES - 1 do
      angle = angle + 0.06 * bone * sin(time * 2 + mesh * 0.35 - bone * 0.8)
      local m, c, s, joint =
        bones[mesh * BONES + bone].m, cos(angle), sin(angle), bone * BONE_LENGTH
      m[0], m[1], m[3] = c, -s, x + s * joint
      m[4], m[5], m[7] = s, c, y - c * joint
      m[10] = 1
      x, y = x - s * BONE_LENGTH, y + c * BONE_LENGTH
    end
  end
end

return model
