-- Joins a sender in this VM to receivers in real VMs of their own, without the engine.

package.path = "bindings/lua/?.lua;bindings/lua/?/init.lua;" .. package.path

local capture = require("weft.capture")
local ffi = require("ffi")

local support = { compiles = os.getenv("WEFT_TEST_JIT") ~= "off" }

if not support.compiles then
  jit.off()
end

ffi.cdef([[
  void *luaL_newstate(void);
  void luaL_openlibs(void *);
  void lua_close(void *);
  int luaL_loadstring(void *, const char *);
  void lua_pushlstring(void *, const char *, size_t);
  int lua_pcall(void *, int, int, int);
  const char *lua_tolstring(void *, int, size_t *);
  void lua_settop(void *, int);
]])
local C = ffi.C

local START = [[
  package.path = ...
  receiver = require("weft.capture").receiver({
    decode = function(text) return { handle = text } end,
    random = function(m, n) return ("random(%s, %s)"):format(m, n) end,
  })
  function show(...)
    local words = {}
    for index = 1, select("#", ...) do words[index] = tostring((select(index, ...))) end
    return table.concat(words, " ")
  end
]]

local Worker = {}
Worker.__index = Worker

--- Runs source in the worker with one string argument, and returns its one result as a string.
function Worker:execute(source, argument)
  local state, length = self.state, ffi.new("size_t[1]")
  assert(C.luaL_loadstring(state, source) == 0, source)
  C.lua_pushlstring(state, argument or "", #(argument or ""))
  local failed = C.lua_pcall(state, 1, 1, 0) ~= 0
  local text = C.lua_tolstring(state, -1, length)
  text = text ~= nil and ffi.string(text, length[0]) or nil
  C.lua_settop(state, 0)
  return failed and error(text, 0) or text
end

function Worker:apply(delta)
  self:execute("receiver:apply(...)", delta)
end

--- Calls a body, and returns its results joined by spaces.
function Worker:call(id, arguments)
  return self:execute(("return show(receiver:get(%d)(%s))"):format(id, arguments or ""))
end

function Worker:kilobytes()
  return tonumber(self:execute("collectgarbage() collectgarbage() return collectgarbage('count')"))
end

function support.worker()
  local worker = setmetatable({ state = ffi.gc(C.luaL_newstate(), C.lua_close) }, Worker)
  C.luaL_openlibs(worker.state)
  worker:execute(support.compiles and "" or "jit.off()")
  worker:execute(START, package.path)
  return worker
end

--- A table with `handle` stands for one of Weft's handles, and one with `world` for the world.
function support.sender()
  return capture.sender({
    encode = function(value)
      if type(value) == "table" and rawget(value, "world") then
        return false, "use ctx"
      end
      return type(value) == "table" and rawget(value, "handle") or nil
    end,
  })
end

--- Runs source as the file game.lua, with globals of its own.
function support.script(source, ...)
  local chunk = assert(loadstring(source, "@game.lua"))
  return setfenv(chunk, setmetatable({}, { __index = _G }))(...)
end

local Link = {}
Link.__index = Link

--- Sends what changed, and calls the body.
function Link:call(arguments)
  local delta, message = self.sender:update()
  assert(delta ~= false, message)
  if delta then
    self.worker:apply(delta)
  end
  return self.worker:call(self.id, arguments)
end

--- Ships the first result of a script, and returns the link and its other results.
function support.ship(source, ...)
  local results = { support.script(source, ...) }
  local link = setmetatable({ sender = support.sender(), worker = support.worker() }, Link)
  link.id = assert(link.sender:add(results[1], 'system "move"'))
  return link, unpack(results, 2)
end

function support.result(source, ...)
  return support.ship(source, ...):call()
end

--- The message with which a script's body is refused.
function support.refusal(source, ...)
  local id, message = support.sender():add(support.script(source, ...), 'system "move"')
  assert(id == nil, "the body was accepted")
  return message
end

--- The error that a script's body raises in the worker.
function support.fault(source, ...)
  local link = support.ship(source, ...)
  local finished, message = pcall(link.call, link)
  assert(not finished, "the body did not fail")
  return message
end

return support
