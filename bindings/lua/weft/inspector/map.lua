-- The map's route. Its answer is a line of JSON and then arrays, which are too long to be text.

local C = require("weft.core")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local json = require("weft.inspector.json")
local requests = require("weft.inspector.requests")
local types = require("weft.data.types")

local MOST_POINTS, MOST_CELLS = 20000, 2 ^ 18
local POINT_DOUBLES = 4
local FAR = 1e300

---@type table<string, weft.Route>
local routes = {}

local function axis_of(info, name)
  local field = info.kind == "component" and info.shape.by_name[name]
  return field and field.shape.accepts == "number" and field.index - 1 or nil
end

-- The grid's position, or without a grid the first component that has an x and a y.
local function position_of(self, grid)
  if grid.position ~= 0 then
    local info = types.by_id(self.state, grid.position)
    local x, y = ffi.string(grid.axes[0]), ffi.string(grid.axes[1])
    return info, axis_of(info, x ~= "" and x or "x"), axis_of(info, y ~= "" and y or "y")
  end
  for _, info in ipairs(requests.types(self)) do
    if axis_of(info, "x") and axis_of(info, "y") then
      return info, axis_of(info, "x"), axis_of(info, "y")
    end
  end
  return errors.fail("the world has no grid, and no component with an x and a y")
end

local function area_of(given)
  ---@type any
  local area = ffi.new("weft_area")
  for key, default in pairs({ x0 = -FAR, y0 = -FAR, x1 = FAR, y1 = FAR }) do
    local value = tonumber(given[key] or default)
    area[key] = value == value and value or errors.expected(key, "a number", given[key])
  end
  return area
end

local function survey(self, grid, area)
  local function cell(value, origin, count)
    return math.max(0, math.min(math.floor((value - origin) / grid.cell_size), count - 1))
  end
  local x0, x1 =
    cell(area.x0, grid.origin_x, grid.columns), cell(area.x1, grid.origin_x, grid.columns)
  local y0, y1 = cell(area.y0, grid.origin_y, grid.rows), cell(area.y1, grid.origin_y, grid.rows)
  local count = (x1 - x0 + 1) * (y1 - y0 + 1)
  if count > MOST_CELLS or x1 < x0 or y1 < y0 then
    return nil, ""
  end
  local cells, range = ffi.new("uint8_t[?]", count), { x0 = x0, y0 = y0, x1 = x1, y1 = y1 }
  errors.check(C.weft_grid_survey(self.state.pointer, ffi.new("weft_cell_range", range), cells))
  return range, ffi.string(cells, count)
end

-- One entry for each archetype among the points, which come grouped by it.
local function legend(self, points, count)
  local list, last = {}, nil
  for index = 0, count - 1 do
    local archetype = points[index * POINT_DOUBLES + 3]
    if archetype ~= last then
      local names = self.world:components(points[index * POINT_DOUBLES])
      for place, handle in ipairs(names) do
        names[place] = errors.as_utf8(handle.name)
      end
      list[#list + 1], last = { index = archetype, components = names, count = 0 }, archetype
    end
    list[#list].count = list[#list].count + 1
  end
  return list
end

routes["GET /api/map"] = function(self, given)
  ---@type any, any
  local grid, points = ffi.new("weft_grid_desc"), ffi.new("double[?]", MOST_POINTS * POINT_DOUBLES)
  errors.check(C.weft_grid_describe(self.state.pointer, grid))
  local area, info, x, y = area_of(given), position_of(self, grid)
  local status, count, total = requests.with_query(self, { { type = info.id } }, function(query)
    return glue.sample_positions(query, info.layout, x, y, area, points, MOST_POINTS)
  end)
  errors.check(status)
  glue.mark_archetypes(self.state.pointer, points, count)
  local head, cells = { position = json.value(info.name), count = count, total = total }, ""
  head.archetypes = legend(self, points, count)
  if grid.position ~= 0 then
    head.grid = { cell_size = grid.cell_size, columns = grid.columns, rows = grid.rows }
    head.grid.x, head.grid.y = grid.origin_x, grid.origin_y
    head.cells, cells = survey(self, grid, area)
  end
  return json.encode(head) .. "\n" .. ffi.string(points, count * POINT_DOUBLES * 8) .. cells
end

jit.off(true, true)

return routes
