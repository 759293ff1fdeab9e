-- The table that --stats prints.

local function milliseconds(seconds)
  return ("%.3f"):format(seconds * 1000)
end

local function count(number)
  return ("%.0f"):format(number)
end

-- In characters, for names in UTF-8.
local function width_of(text)
  return select(2, text:gsub("[^\128-\191]", ""))
end

local LEFT_ALIGNED = 2

local function align(rows)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for column, text in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, width_of(text))
    end
  end
  for index, row in ipairs(rows) do
    for column, text in ipairs(row) do
      local padding = (" "):rep(widths[column] - width_of(text))
      row[column] = column <= LEFT_ALIGNED and text .. padding or padding .. text
    end
    lines[index] = table.concat(row, "  ")
  end
  return lines
end

local function system_rows(systems)
  local rows = {
    {
      "system",
      "phase",
      "ms",
      "busy ms",
      "runs",
      "skips",
      "entities",
      "units",
      "skipped commands",
      "lost events",
    },
  }
  for _, system in ipairs(systems) do
    local runs = math.max(system.runs, 1)
    rows[#rows + 1] = {
      system.name,
      system.phase and system.phase ~= "" and system.phase or "-",
      milliseconds(system.seconds),
      milliseconds(system.busy_seconds),
      count(system.runs),
      count(system.skips),
      count(system.entities / runs),
      count(system.units / runs),
      count(system.skipped_commands),
      count(system.lost_events),
    }
  end
  return rows
end

---@param stats table from schedule:stats()
---@return string
return function(stats)
  local lines, shares = align(system_rows(stats.systems)), {}
  for index, share in ipairs(stats.threads) do
    shares[index] = ("%.0f%%"):format(share * 100)
  end
  lines[#lines + 1] = ("\n%s ticks of %s ms: playback %s, rebinning %s, serial %s"):format(
    count(stats.ticks),
    milliseconds(stats.seconds),
    milliseconds(stats.playback_seconds),
    milliseconds(stats.rebin_seconds),
    milliseconds(stats.serial_seconds)
  )
  lines[#lines + 1] = ("critical path, %s ms: %s"):format(
    milliseconds(stats.critical_seconds),
    stats.critical_path[1] and table.concat(stats.critical_path, " -> ") or "none"
  )
  lines[#lines + 1] = "thread use, the owner first: " .. table.concat(shares, " ")
  return table.concat(lines, "\n") .. "\n"
end
