-- The results as a Markdown table, under a line that says where they were measured.

local format = require("format")

local markdown = {}

-- The outcomes that may be published.
markdown.VERDICTS = {
  met = "met",
  ["miss, within 1.25x"] = "miss, within 1.25×",
  miss = "**miss**",
  skipped = "skipped",
}

local function reading(row, value)
  return value and format.number(value) .. " " .. row.unit or ""
end

local function ticks(row)
  return row.tick and format.number(row.tick) .. " / " .. format.number(row.tick_99) .. " ms" or ""
end

local function line(row)
  local cells = {
    row.id,
    row.work,
    row.threads,
    row.against or "",
    reading(row, row.weft),
    reading(row, row.baseline),
    ticks(row),
    row.figure and format.figure(row, row.figure) or "",
    row.rounds > 1 and format.number(row.low) .. " to " .. format.number(row.high) or "",
    format.figure(row, row.target),
    markdown.VERDICTS[row.outcome] .. (row.note and ": " .. row.note or ""),
  }
  return "| " .. table.concat(cells, " | ") .. " |"
end

function markdown.render(results)
  local met = 0
  for _, row in ipairs(results.rows) do
    met = met + (row.outcome == "met" and 1 or 0)
  end
  local lines = {
    "",
    ("Measured on %s with %d cores; %s."):format(
      results.processor,
      results.cores,
      results.software
    ),
    ("%d of %d targets are met."):format(met, #results.rows),
    "",
    "| Row | Work | Threads | Against | Weft | Baseline | Tick, median / 99% "
      .. "| Figure | Spread | Target | Verdict |",
    "|---|---|--:|---|--:|--:|--:|--:|--:|--:|---|",
  }
  for _, row in ipairs(results.rows) do
    lines[#lines + 1] = line(row)
  end
  return table.concat(lines, "\n") .. "\n\n"
end

return markdown
