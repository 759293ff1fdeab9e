-- Calls from machine code to the services of src/compiler/services.c. Each has a weft_lua_site in
-- the frame, which says what is wanted and keeps what the service needs between calls.

local C = require("weft.core")
local ffi = require("ffi")

local sites = {}

local SITE = ffi.typeof("weft_lua_site *")

--- A site, as a call's detail.
---@param t weft.compiler.Trace
---@param service string the end of a WEFT_LUA_ constant's name
---@param fill? fun(site: any, frame: any)
---@return { site: integer, name: string }
function sites.new(t, service, fill)
  local offset = t.ir:reserve(assert(ffi.sizeof("weft_lua_site")))
  table.insert(t.ir.fillers, function(frame)
    ---@type any
    local site = ffi.cast(SITE, frame + offset)
    site.service = C["WEFT_LUA_" .. service]
    if fill then
      fill(site, frame)
    end
  end)
  return { site = offset, name = service:lower() }
end

--- What a shared call asks for.
---@class weft.compiler.Request
---@field service string
---@field kind string of the result
---@field type? integer
---@field target? any a pointer
---@field columns? integer
---@field is_per_unit? boolean
---@field cannot_fail? boolean

--- Adds a call that gives the same each time, so that it is made as seldom as possible.
---@param t weft.compiler.Trace
---@param request weft.compiler.Request
---@param mask weft.compiler.Node
---@param ... weft.compiler.Node
---@return weft.compiler.Node
function sites.ask(t, request, mask, ...)
  local key = request.service .. tostring(request.type) .. tostring(request.target)
  t.sites[key] = t.sites[key]
    or sites.new(t, request.service, function(site)
      site.type, site.columns, site.target = request.type or 0, request.columns or 0, request.target
    end)
  local node = { mask, ... }
  node.op, node.kind, node.detail = "call", request.kind, t.sites[key]
  node.is_effect = not request.cannot_fail
  return t.ir:share(key, node, request.is_per_unit and sites.per_unit(t) or nil)
end

--- The same for a service that works on each lane of the present path.
---@param t weft.compiler.Trace
---@param request weft.compiler.Request
---@param a weft.compiler.Node
---@param ... weft.compiler.Node
---@return weft.compiler.Node
function sites.ask_lanes(t, request, a, ...)
  local is_uniform = request.cannot_fail and a.is_uniform and (... or a).is_uniform
  local mask = is_uniform and t.ir.TRUE or t:mask()
  return sites.ask(t, request, mask, t.ir:add("lane_bits", mask), a, ...)
end

--- Adds a call that is made where it stands, unless the mask is empty.
---@param t weft.compiler.Trace
---@param site table
---@param mask weft.compiler.Node
---@param ... weft.compiler.Node
---@return weft.compiler.Node
function sites.call(t, site, mask, ...)
  return t.ir:effect({ op = "call", detail = site, mask, ... })
end

--- What keeps a load or a call out of `setup`.
---@param t weft.compiler.Trace
---@return { block: weft.compiler.Block, id: integer }
function sites.per_unit(t)
  return { block = t.ir.unit, id = 0 }
end

--- Loads a member of a C struct as a word.
---@param t weft.compiler.Trace
---@param address weft.compiler.Node
---@param struct string
---@param member string
---@param size integer negative for a signed one
---@param after? table
---@return weft.compiler.Node
function sites.member(t, address, struct, member, size, after)
  local access =
    { offset = ffi.offsetof(struct, member), size = math.abs(size), is_signed = size < 0 }
  return t.ir:load("load_word", access, after, address)
end

--- Stores a word in the frame's weft_lua_kernel.
---@param t weft.compiler.Trace
---@param member string
---@param word weft.compiler.Node
function sites.tell(t, member, word)
  local access = { offset = ffi.offsetof("weft_lua_kernel", member), size = 8 }
  t.ir:effect({ t.ir.frame, word, op = "store_word", detail = access })
end

jit.off(true, true)

return sites
