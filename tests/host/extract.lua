-- Usage: luajit extract.lua PAGE LANGUAGE OUTPUT
-- Joins the fenced blocks of one language from a Markdown page.

local page = assert(io.open(arg[1], "rb"))
local output = assert(io.open(arg[3], "wb"))
for block in page:read("*a"):gmatch("\n```" .. arg[2] .. "\n(.-\n)```") do
  assert(output:write(block))
end
assert(output:close())
