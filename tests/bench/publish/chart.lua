-- The results as an SVG: a bar for each row, from its target to its figure, on a log scale.

local format = require("format")

local chart = {}

local WIDTH, TOP, LINE = 920, 78, 17
local PLOT_LEFT, PLOT_WIDTH = 390, 360
local OCTAVES = 3 -- on each side of the target
local TICKS = { "≤ 1/8", "1/4", "1/2", "target", "2", "4", "≥ 8" }
local COLORS = { met = "#2a7ab0", ["miss, within 1.25x"] = "#e6a23c", miss = "#c8402f" }
local LEGEND = {
  { "met", "met" },
  { "miss, within 1.25x", "within 1.25×" },
  { "miss", "miss" },
}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }

local function text(x, y, content, attributes)
  local escaped = content:gsub("[&<>]", ENTITIES)
  return ('<text x="%.1f" y="%.1f" %s>%s</text>'):format(x, y, attributes or "", escaped)
end

local function box(x, y, width, height, color)
  local template = '<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>'
  return template:format(x, y, width, height, color)
end

local function x_at(octave)
  return PLOT_LEFT + PLOT_WIDTH * (math.max(-1, math.min(1, octave / OCTAVES)) + 1) / 2
end

-- Zero against a target of zero is on the line, and anything more is off the scale.
local function x_of(value, target)
  return x_at(value == target and 0 or math.log(math.max(value, 0) / target, 2))
end

local function draw_frame(add, bottom)
  add(text(12, 24, "Each figure divided by its target", 'font-size="15" font-weight="bold"'))
  add(text(12, 43, "Left is better. The thin line is the spread.", 'fill="#666"'))
  for i, entry in ipairs(LEGEND) do
    local x = PLOT_LEFT + 30 + (i - 1) * 120
    add(box(x, 24, 10, 10, COLORS[entry[1]]))
    add(text(x + 15, 33, entry[2]))
  end
  for i, label in ipairs(TICKS) do
    local octave = i - 1 - OCTAVES
    add(box(x_at(octave) - 0.5, TOP - 4, 1, bottom - TOP + 8, octave == 0 and "#222" or "#ddd"))
    add(text(x_at(octave), TOP - 10, label, 'text-anchor="middle" fill="#666"'))
  end
  add(text(WIDTH - 12, TOP - 10, "figure", 'text-anchor="end" fill="#666"'))
end

local function draw_row(add, row, top)
  local base = top + LINE - 5
  local threads = row.threads > 1 and (", %d threads"):format(row.threads) or ""
  add(text(12, base, row.id, 'fill="#666"'))
  add(text(44, base, row.work .. threads))
  local figure = row.figure and format.figure(row, row.figure) or "skipped"
  add(text(WIDTH - 12, base, figure, 'text-anchor="end"'))
  if row.figure then
    local x, center = x_of(row.figure, row.target), x_at(0)
    local left, right = math.min(x, center - 2), math.max(x, center + 2)
    add(box(left, top + 3, right - left, LINE - 6, COLORS[row.outcome]))
    local low, high = x_of(row.low, row.target), x_of(row.high, row.target)
    add(box(low, top + LINE / 2 - 0.5, high - low, 1, "#222"))
  end
end

function chart.render(results)
  local bottom, parts = TOP + #results.rows * LINE, {}
  local function add(part)
    parts[#parts + 1] = part
  end
  local size = ('width="%d" height="%d"'):format(WIDTH, bottom + 14)
  local style = 'font-family="sans-serif" font-size="12" fill="#222"'
  add(('<svg xmlns="http://www.w3.org/2000/svg" %s %s>'):format(size, style))
  add(('<rect %s fill="white"/>'):format(size))
  for i = 1, #results.rows, 2 do
    add(box(0, TOP + (i - 1) * LINE, WIDTH, LINE, "#f5f5f5"))
  end
  draw_frame(add, bottom)
  for i, row in ipairs(results.rows) do
    draw_row(add, row, TOP + (i - 1) * LINE)
  end
  add("</svg>\n")
  return table.concat(parts, "\n")
end

return chart
