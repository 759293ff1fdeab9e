-- Every link between the pages leads to a file that exists, and to a heading that it has.

local lfs = require("lfs")
local pages = require("tests.docs.pages")

local function has_heading(path, anchor)
  for heading in ("\n" .. pages.prose(path)):gmatch("\n#+ ([^\n]+)") do
    if heading:lower():gsub("[^%w\128-\255 _-]", ""):gsub(" ", "-") == anchor then
      return true
    end
  end
  return false
end

local function leads_somewhere(page, link)
  local file, anchor = link:match("^([^#]*)#?(.*)$")
  local path = file == "" and page or page:gsub("[^/]*$", "") .. file
  return lfs.attributes(path) and (anchor == "" or has_heading(path, anchor))
end

describe("the links", function()
  for _, page in ipairs(pages.under("docs", pages.under("examples", { "README.md" }))) do
    it("of " .. page .. " lead somewhere", function()
      local broken = {}
      for link in pages.prose(page):gsub("`[^`\n]*`", ""):gmatch("%]%(([^)]+)%)") do
        if not link:find("^%a+:") and not leads_somewhere(page, link) then
          broken[#broken + 1] = link
        end
      end
      assert.same({}, broken)
    end)
  end

  it("of the README, or of the Lua reference, reach every page", function()
    local lists = pages.read("README.md") .. pages.read("docs/lua.md"):gsub("%]%(", "](docs/")
    for _, page in ipairs(pages.under("docs")) do
      assert(lists:find("](" .. page .. ")", 1, true), "no link leads to " .. page)
    end
  end)
end)
