-- How the table and the chart write numbers.

local format = {}

-- Three digits, and no exponent.
function format.number(value)
  return (math.abs(value) < 100 and "%.3g" or "%.0f"):format(value)
end

-- A row's figure or target.
function format.figure(row, value)
  return format.number(value) .. (row.ratio and "×" or " " .. row.unit)
end

return format
