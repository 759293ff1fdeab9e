-- Usage: luajit main.lua RESULTS DOCS
-- Puts the JSON of a benchmark run into DOCS/performance.md and DOCS/images/performance.svg.

package.path = (arg[0]:match("^(.*/)") or "") .. "?.lua;" .. package.path

local chart = require("chart")
local json = require("dkjson")
local markdown = require("markdown")

local START, STOP = "<!-- scripts/bench --docs writes from here -->\n", "<!-- to here -->\n"

local function fail(message)
  io.stderr:write("bench: ", message, "\n")
  os.exit(1)
end

local function open(path, mode)
  local file, problem = io.open(path, mode)
  return file or fail(problem)
end

local function read(path)
  local file = open(path, "rb")
  local text = file:read("*a")
  file:close()
  return text or fail("cannot read " .. path)
end

local function write(path, text)
  local file = open(path, "wb")
  if not (file:write(text) and file:close()) then
    fail("cannot write " .. path)
  end
end

local function load_results(path)
  local results = json.decode(read(path))
  if type(results) ~= "table" or type(results.rows) ~= "table" then
    fail(path .. " is not what scripts/bench --json writes")
  end
  for _, row in ipairs(results.rows) do
    if not markdown.VERDICTS[row.outcome] then
      fail(("row %s of %s is no measurement: it says %q"):format(row.id, path, row.outcome))
    end
  end
  return results
end

local results, page_path = load_results(arg[1]), arg[2] .. "/performance.md"
local page = read(page_path)
local _, start = page:find(START, 1, true)
local stop = start and page:find(STOP, start, true)
if not stop then
  fail(page_path .. " has lost the comments around its table")
end
write(arg[2] .. "/images/performance.svg", chart.render(results))
write(page_path, page:sub(1, start) .. markdown.render(results) .. page:sub(stop))
