-- Reads the project's Markdown pages.

local lfs = require("lfs")

local pages = {}

--- The text of a file, by its path from the repository's root.
function pages.read(path)
  local file = assert(io.open(path))
  local text = file:read("*a")
  file:close()
  return text
end

--- The paths of the pages in a folder and below it, sorted.
function pages.under(folder, found)
  found = found or {}
  for name in lfs.dir(folder) do
    local path = folder .. "/" .. name
    if name:find("%.md$") then
      found[#found + 1] = path
    elseif not name:find("^%.") and lfs.symlinkattributes(path, "mode") == "directory" then
      pages.under(path, found)
    end
  end
  table.sort(found)
  return found
end

--- Iterates over a page's blocks of code: the words after the opening fence, and the text.
function pages.blocks(path)
  return pages.read(path):gmatch("\n```([%a ]+)\n(.-\n)```")
end

--- A page without its blocks of code.
function pages.prose(path)
  return (pages.read(path):gsub("\n```.-\n```", "\n"))
end

--- Iterates over a page's tables: the first heading, and a list of the first cell of each row.
function pages.tables(path)
  local text = pages.prose(path):gsub("\n\n", "\n\n\n") .. "\n"
  local tables = text:gmatch("\n|([^|\n]*)|[^\n]*\n|%-[^\n]*(\n.-)\n\n")
  return function()
    local heading, rows = tables()
    local cells = {}
    for cell in (rows or ""):gmatch("\n|([^|]*)") do
      cells[#cells + 1] = cell
    end
    return heading and heading:match("^ *(.-) *$"), cells
  end
end

return pages
