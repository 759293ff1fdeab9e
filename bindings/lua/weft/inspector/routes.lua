-- From a request that was admitted to its answer. A route takes the inspector and the request's
-- parameters, and returns a table for JSON, or bytes. What it raises becomes the answer's error.

local errors = require("weft.errors")
local json = require("weft.inspector.json")
local page = require("weft.inspector.page")

---@alias weft.Route fun(self: weft.InspectorState, given: table): table|string|nil

---@type table<string, weft.Route> by method and path
local routes = {}
for _, part in ipairs({
  require("weft.inspector.entities"),
  require("weft.inspector.data"),
  require("weft.inspector.map"),
  require("weft.inspector.schedules"),
  (require("weft.inspector.time")),
}) do
  for name, route in pairs(part) do
    routes[name] = route
  end
end

local JSON = "application/json"
local MEDIA = { html = "text/html", css = "text/css", js = "text/javascript" }

local function refuse(status, message)
  return status, JSON, json.encode({ error = errors.as_utf8(message) })
end

local function parse(body)
  local is_parsed, given, stop = pcall(json.decode, body == "" and "{}" or body)
  local is_object = is_parsed and body:find("^%s*[{]") and type(given) == "table"
  return body == "" and given or is_object and not body:find("%S", stop) and given or nil
end

-- An error names the line of the host that called the inspector, which has no part in it.
local function without_place(message)
  local place = (errors.caller() or "") .. ": "
  return message:sub(1, #place) == place and message:sub(#place + 1) or message
end

local function run(route, self, given)
  local result = route(self, given) or setmetatable({}, { __jsontype = "object" })
  if type(result) == "string" then
    return "application/octet-stream", result
  end
  return JSON, json.encode(result)
end

jit.off(true, true)

---@param self weft.InspectorState
---@param method string
---@param path string
---@param query table<string, string>
---@param body string
---@return integer status
---@return string media_type
---@return string body
return function(self, method, path, query, body)
  self.is_watched = true
  local file = path == "/" and "index.html" or path:match("^/" .. self.token .. "/(.*)")
  if method == "GET" and page[file] then
    local text = path == "/" and page[file]:gsub("TOKEN", self.token) or page[file]
    return 200, MEDIA[file:match("%w+$")] .. "; charset=utf-8", text
  end
  local route = routes[method .. " " .. path]
  if not route then
    return refuse(404, ("there is no route %s %s"):format(method, path))
  end
  local given = method == "GET" and query or parse(body)
  if not given then
    return refuse(400, "the body must be a JSON object")
  end
  local is_done, media, text = pcall(run, route, self, given)
  if not is_done then
    return refuse(400, without_place(tostring(media)))
  end
  return 200, media, text
end
