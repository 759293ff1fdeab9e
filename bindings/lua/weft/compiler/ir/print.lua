-- The IR as text, for people.

local function show_halves(halves)
  local parts = {}
  for index, half in ipairs(halves) do
    parts[index] = ("%x"):format(half % 2 ^ 32)
  end
  return "[" .. table.concat(parts, " ") .. "]"
end

local function name_of(node)
  if node.op == "frame" then
    return "frame"
  elseif node.halves then
    return show_halves(node.halves)
  end
  return node.op == "constant" and tostring(node.value) or "%" .. node.id
end

local function names_of(nodes)
  local names = {}
  for index, node in ipairs(nodes) do
    names[index] = name_of(node)
  end
  return table.concat(names, ", ")
end

local function detail_of(detail)
  if type(detail) ~= "table" then
    return detail and " (" .. detail .. ")" or ""
  elseif detail.offset then
    return (" (%d bytes at %d)"):format(detail.size, detail.offset)
  end
  return " (" .. (detail.name or #detail .. " writes") .. ")"
end

local function definition(node, text)
  if node.kind == "none" then
    return text
  end
  local is_uniform = node.is_uniform and node.kind ~= "word"
  return ("%%%d: %s%s = %s"):format(node.id, is_uniform and "uniform " or "", node.kind, text)
end

local function add_lines(lines, title, line)
  local indent = "  "
  lines[#lines + 1] = title .. ":"
  for _, node in ipairs(line) do
    if node.op == "enter" then
      lines[#lines + 1], indent = indent .. "repeat", indent .. "  "
      for _, phi in ipairs(node.phis) do
        local text = ("first %s, then %s"):format(name_of(phi[1]), name_of(phi.next))
        lines[#lines + 1] = indent .. definition(phi, text)
      end
    elseif node.op == "again" then
      indent = indent:sub(3)
      local counter = node[2] and (" and %s < %s"):format(name_of(node[2]), name_of(node[3])) or ""
      lines[#lines + 1] = ("%swhile any %s%s"):format(indent, name_of(node[1]), counter)
    else
      local text = node.op .. " " .. names_of(node) .. detail_of(node.detail)
      lines[#lines + 1] = indent .. definition(node, text)
    end
  end
end

---@param setup weft.compiler.Node[]
---@param unit weft.compiler.Node[]
---@return string
return function(setup, unit)
  local lines = {}
  add_lines(lines, "setup", setup)
  add_lines(lines, "unit", unit)
  return table.concat(lines, "\n") .. "\n"
end
