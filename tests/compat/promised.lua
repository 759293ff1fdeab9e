-- Usage: luajit promised.lua RELEASE.xml LIBRARY.xml
--
-- Prints abidw's description of a library without the parts that a later release may change, so
-- that any difference which abidiff then finds is a break. abidiff's suppressions are too coarse:
-- one that lets a struct use its reserved words hides the struct's other changes too.

-- Only Weft allocates these, so they may grow at the end.
local MAY_GROW = { weft_context = true, weft_context_calls = true, weft_layout = true }

local STRUCT = "(<class%-decl name='([%w_]+)' size%-in%-bits='(%d+)'([^>]*[^/])>)(.-)</class%-decl>"
local MEMBER = "(<data%-member [^>]*layout%-offset%-in%-bits='(%d+)'>(.-)</data%-member>)"

local function read(path)
  local file = assert(io.open(path))
  local text = file:read("*a")
  file:close()
  return text
end

-- For each of the release's structs that has room for new fields, the bit at which that starts.
local room = {}
for _, name, size, _, members in read(arg[1]):gmatch(STRUCT) do
  room[name] = MAY_GROW[name] and tonumber(size) or nil
  for _, offset, field in members:gmatch(MEMBER) do
    if field:find("<var-decl name='reserved'", 1, true) then
      room[name] = tonumber(offset)
    end
  end
end

local function promised_part(opening, name, size, attributes, members)
  if not attributes:find("filepath='[^']*/include/weft/") then
    -- Programs see at most the name of a struct that no public header defines.
    local text = "<class-decl name='%s' is-struct='yes' is-declaration-only='yes' id='%s'/>"
    return text:format(name, attributes:match(" id='([^']*)'"))
  elseif not room[name] then
    return nil
  end
  if MAY_GROW[name] and tonumber(size) > room[name] then
    opening = opening:gsub("size%-in%-bits='%d+'", "size-in-bits='" .. room[name] .. "'")
  end
  members = members:gsub(MEMBER, function(member, offset)
    return tonumber(offset) < room[name] and member or ""
  end)
  return opening .. members .. "</class-decl>"
end

io.write((read(arg[2]):gsub(STRUCT, promised_part)))
