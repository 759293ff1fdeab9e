-- Splits Lua source into its tokens. The source is known to compile.

---@class weft.cli.Token
---@field text string as it is written
---@field line integer

local function end_of_brackets(source, at)
  local level = source:match("^%[(=*)%[", at)
  return level and select(2, source:find("]" .. level .. "]", at, true))
end

local function end_of_string(source, at)
  local stops = "[\\" .. source:sub(at, at) .. "]"
  at = source:find(stops, at + 1)
  while source:sub(at, at) == "\\" do
    at = source:find(stops, at + 2)
  end
  return at
end

local function end_of(source, at, pattern)
  return (select(2, source:find(pattern, at)))
end

local function end_of_token(source, at)
  if source:find("^['\"]", at) then
    return end_of_string(source, at)
  end
  return end_of_brackets(source, at)
    or end_of(source, at, "^%.?%d[%d.]*[eE][+-]%d+")
    or end_of(source, at, "^%.?%d[%w.]*")
    or end_of(source, at, "^[%w_\128-\255]+")
    or end_of(source, at, "^%.+")
    or end_of(source, at, "^[=~<>]=")
    or at
end

---@param source string
---@return weft.cli.Token[]
return function(source)
  source = source:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"):gsub("^#[^\n]*", "")
  local tokens, at, line = {}, 1, 1
  while at <= #source do
    local last = end_of(source, at, "^%s+")
    if source:find("^%-%-", at) then
      last = end_of_brackets(source, at + 2) or end_of(source, at, "^[^\n]*")
    elseif not last then
      last = end_of_token(source, at)
      tokens[#tokens + 1] = { text = source:sub(at, last), line = line }
    end
    at, line = last + 1, line + select(2, source:sub(at, last):gsub("\n", ""))
  end
  return tokens
end
