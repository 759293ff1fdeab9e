-- Reads the words after `--` on the command line.

local arguments = {}

--- `true` is a switch, a string names a text value, and a table describes a whole number.
---@alias examples.Option true|string|{ default: integer, min: integer, max: integer }

---@param known table<string, examples.Option>
---@param problem string
local function refuse(known, problem)
  local forms = {}
  for name, option in pairs(known) do
    local value = option == true and "" or " " .. (type(option) == "string" and option or "N")
    forms[#forms + 1] = "--" .. name .. value
  end
  table.sort(forms)
  error(("%s; the script's options are %s"):format(problem, table.concat(forms, ", ")), 0)
end

local function whole_number(known, name, word)
  local option, number = known[name], tonumber(word)
  if not (number and number % 1 == 0 and number >= option.min and number <= option.max) then
    local text = '--%s takes a whole number from %d to %d, not "%s"'
    refuse(known, text:format(name, option.min, option.max, word))
  end
  return number
end

---@param words string[]? the script's `args`
---@param known table<string, examples.Option>
---@return table<string, any> options by name
function arguments.parse(words, known)
  local options, index = {}, 1
  for name, option in pairs(known) do
    options[name] = type(option) == "table" and option.default or nil
  end
  while words and words[index] do
    local name, value = words[index]:match("^%-%-(.+)"), words[index + 1]
    if not known[name] then
      refuse(known, ('unknown option "%s"'):format(words[index]))
    elseif known[name] == true then
      options[name] = true
    elseif not value or value:find("^%-%-") then
      refuse(known, ("--%s needs a value"):format(name))
    else
      options[name] = type(known[name]) == "table" and whole_number(known, name, value) or value
      index = index + 1
    end
    index = index + 1
  end
  return options
end

return arguments
