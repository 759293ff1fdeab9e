-- A handle's `fields`.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local plain = require("weft.data.plain")

local fields = {}

local function element_of(layout, name_of)
  local list = fields.of_layout(layout, name_of)
  return layout.bare and list[1]
    or { name = "value", count = 1, type = name_of(layout) or "struct", fields = list }
end

--- The fields of a layout, each as `{ name, type, count }`. A nested struct has `fields` too, an
--- enum `names`, and a list its `element`.
---@param layout any a weft_layout pointer
---@param name_of fun(nested: any): string? gives the name under which a layout was declared
---@return table[]
function fields.of_layout(layout, name_of)
  local list = {}
  for index = 1, layout.field_count do
    local from = layout.fields[index - 1]
    local field = { name = ffi.string(from.name), count = from.count }
    if from.scalar == C.WEFT_STRUCT then
      field.type = name_of(from.nested) or "struct"
      field.fields = fields.of_layout(from.nested, name_of)
    else
      field.type = plain.NAMES[from.scalar]
    end
    if from.scalar == C.WEFT_ENUM then
      field.names = {}
      for number = 1, from.nested.name_count do
        field.names[number] = ffi.string(from.nested.names[number - 1])
      end
    elseif from.scalar == C.WEFT_LIST then
      field.element = element_of(from.nested, name_of)
    end
    list[index] = field
  end
  return list
end

--- The fields of a type, as it was last declared.
---@param world any a weft_world
---@param id integer
---@return table[]
function fields.of_type(world, id)
  ---@type any
  local info = ffi.new("weft_type_info")
  local function layout_of(other)
    errors.check(C.weft_type_describe(world, other, info))
    return info.layout
  end
  local function name_of(nested)
    for other = 1, C.weft_type_count(world) do
      if layout_of(other) == nested then
        return ffi.string(info.name)
      end
    end
  end
  local layout = layout_of(id)
  return layout ~= nil and info.kind ~= C.WEFT_KIND_OBJECT and fields.of_layout(layout, name_of)
    or {}
end

jit.off(true, true)

return fields
