-- A worker's side: rebuilds the sender's nodes as values of this VM, and sees that bodies leave
-- them as they are.

local Watch = require("weft.luajit.watch")
local ctypes = require("weft.luajit.ctypes")
local dump = require("weft.luajit.dump")
local ffi = require("ffi")
local glue = require("weft.glue")
local library = require("weft.capture.library")
local metatables = require("weft.capture.metatables")
local new_table = require("table.new")
local order = require("weft.capture.order")
local stand_ins = require("weft.capture.stand_ins")
local tables = require("weft.luajit.tables")
local wire = require("weft.capture.wire")

---@class weft.capture.ReceiverOptions
---@field decode fun(data: table): any, number? the value for what `encode` gave, and its rank
---@field random fun(m?: number, n?: number): number stands in for math.random
---@field running fun(): weft.capture.Body? the shipped body that is running
---@field is_in_owner? boolean the sender is in this same VM, and a debugger may be watching

--- A watched table or cdata, as the sender wants it.
---@class weft.capture.Copy: weft.luajit.Watched
---@field length? integer
---@field array_room? integer
---@field metatable? table

---@class weft.capture.Receiver
---@field options weft.capture.ReceiverOptions
---@field scopes table<string, table> by role; see needs.lua
---@field watch weft.luajit.Watch
---@field package find_native fun(native: weft.capture.Native): any
---@field package reader weft.capture.Reader
---@field package nodes table<integer, any>
---@field package copies table<integer, weft.capture.Copy>
---@field package touched table<weft.capture.Copy, true> since the last `settle`
---@field package roots table<integer, function>
---@field package serial integer
---@field package refusal? string the first since the last `verify`, which a body may have caught
local Receiver = {}
Receiver.__index = Receiver

---@param options weft.capture.ReceiverOptions
---@return weft.capture.Receiver
function Receiver.new(options)
  local self = setmetatable({ options = options, serial = 0 }, Receiver)
  self.find_native = library.new(self)
  self.reader = wire.reader({})
  self:reset()
  return self
end

---@package
function Receiver:reset()
  self.nodes, self.copies, self.touched, self.roots, self.scopes = {}, {}, {}, {}, {}
  self.watch, self.reader.nodes = Watch.new(), self.nodes
end

--- Raises, and has the body fault even if it catches that.
---@package
---@param describe fun(messages: table, body: weft.capture.Body): string
function Receiver:refuse(describe)
  local body = self.options.running()
  local message = body and describe(require("weft.capture.messages"), body)
    or "this value cannot be used in a worker VM"
  self.refusal, self.watch.struct.has_refused = self.refusal or message, true
  error(message, 0)
end

---@package
---@param refusal weft.capture.Refusal
function Receiver:new_stand_in(refusal)
  return stand_ins.new(refusal.type, function(stand_in)
    self:refuse(function(messages, body)
      return messages.refusal(body, require("weft.capture.trail").to(body.fn, stand_in), refusal)
    end)
  end)
end

-- Its metatable raises what reading a slot raises in the owner, and for assignments.
---@package
function Receiver:new_scope()
  local raises = {}
  local function read_missing(_, name)
    if raises[name] then
      local text, count = raises[name]:gsub("^%[weft/.-%]:%d+: ", "")
      error(text, count * 2)
    elseif type(name) == "string" and name:byte() == 0 then
      local info, kind, variable = debug.getinfo(2, "fl"), name:match(wire.ASSIGNMENT_PATTERN)
      self:refuse(function(messages, body)
        local assignment = { kind = kind, name = variable, line = info.currentline }
        return messages.assignment(body, info.func, assignment)
      end)
    end
    return nil
  end
  return setmetatable({}, { __index = read_missing, raises = raises })
end

-- The JIT folds an upvalue that nothing assigns into a constant. The setter's is assigned, so code
-- that is joined to it sees each update.
local function new_cell()
  local value -- luacheck: ignore 231
  return function(new)
    value = new
  end
end

---@type table<integer, fun(self: weft.capture.Receiver, id: integer, reader: weft.capture.Reader)>
local operations = {}

local function set_node(self, id, value, rank)
  self.nodes[id], order.ranks[value] = value, rank or id
end

local function watch_copy(self, id)
  local copy = { object = self.nodes[id] }
  self.watch:add(copy)
  self.copies[id], self.touched[copy] = copy, true
end

operations[wire.RESET] = Receiver.reset

operations[wire.TABLE] = function(self, id, reader)
  local array_room, hash_room, name = reader:value(), reader:value(), reader:value()
  set_node(self, id, new_table(array_room, hash_room))
  watch_copy(self, id)
  if name then
    library.add_own(self.nodes[id], name)
  end
end

operations[wire.CELL] = function(self, id)
  self.nodes[id] = new_cell()
end

operations[wire.SCOPE] = function(self, id, reader)
  local role = reader:value()
  self.nodes[id] = self:new_scope()
  if role then
    self.scopes[role], getmetatable(self.nodes[id]).role = self.nodes[id], role
  end
end

operations[wire.CODE] = function(self, id, reader)
  self.nodes[id] = { bytes = reader:value() }
end

operations[wire.FUNCTION] = function(self, id, reader)
  local code, scope, recurs = reader:value(), reader:value(), reader:value()
  -- Lasting closures get a prototype each, so that each has traces for its own types.
  code.factory = code.factory or (recurs and dump.factory(code.bytes))
  local fn = setfenv(recurs and code.factory() or assert(loadstring(code.bytes)), scope)
  for index = 1, reader:value() do
    debug.upvaluejoin(fn, index, reader:value(), 1)
  end
  if self.options.is_in_owner then
    -- Compiled code calls no hooks.
    jit.off(fn, true)
  end
  set_node(self, id, fn)
end

operations[wire.HANDLE] = function(self, id, reader)
  set_node(self, id, self.options.decode(reader:value()))
end

operations[wire.NATIVE] = function(self, id, reader)
  self.nodes[id] = self.find_native(reader:value())
end

operations[wire.STAND_IN] = function(self, id, reader)
  set_node(self, id, self:new_stand_in(reader:value()))
end

---@param data weft.capture.CData
local function new_cdata(data)
  local ctype = ctypes.declare(data.type)
  if not data.size then
    return ctype
  elseif not data.type.is_variable then
    return ffi.new(ctype)
  end
  local empty = ffi.sizeof(ctype, 0)
  return ffi.new(ctype, (data.size - empty) / (ffi.sizeof(ctype, 1) - empty))
end

operations[wire.CDATA] = function(self, id, reader)
  local data = reader:value()
  local made, value = pcall(new_cdata, data)
  if not made then
    local problem = "cdata whose type a worker VM cannot declare: " .. value
    value = self:new_stand_in({ type = "cdata", problem = problem, advice = "use a plainer type" })
  end
  set_node(self, id, value)
  if made and data.size and data.type.is_mutable then
    -- The original's finalizer is the only one that may run.
    ffi.gc(value, nil)
    watch_copy(self, id)
  end
end

operations[wire.SET_ENTRY] = function(self, id, reader)
  local key = reader:value()
  rawset(self.nodes[id], key, reader:value())
  self.touched[self.copies[id]] = true
end

operations[wire.HIDE_ENTRY] = function(self, id, reader)
  local key = reader:value()
  local refusal = {
    type = reader:value(),
    problem = "which was left behind, as no code that the body reaches has its name",
    advice = "name it directly",
  }
  rawset(self.nodes[id], key, self:new_stand_in(refusal))
  self.touched[self.copies[id]] = true
end

operations[wire.SET_SHAPE] = function(self, id, reader)
  local copy = self.copies[id]
  copy.length, copy.array_room = reader:value(), reader:value()
  copy.metatable, self.touched[copy] = reader:value(), true
end

operations[wire.SET_BYTES] = function(self, id, reader)
  local bytes, object = reader:value(), self.nodes[id]
  if type(object) == "cdata" then
    ffi.copy(glue.contents_of(object), bytes, #bytes)
  end
  if self.copies[id] then
    self.touched[self.copies[id]] = true
  end
end

operations[wire.SET_MASK] = function(self, id, reader)
  local mask = reader:value()
  if self.copies[id] then
    self.watch:set_mask(self.copies[id], mask)
  end
end

operations[wire.SET_CELL] = function(self, id, reader)
  self.nodes[id](reader:value())
end

operations[wire.SET_SLOT] = function(self, id, reader)
  local scope, name, value = self.nodes[id], reader:value(), reader:value()
  local metatable = getmetatable(scope)
  if metatable.role == "types" then
    metatables.name_type(name, value)
  elseif type(value) == "nil" and not metatable.role then
    -- The host may have given the worker VMs a global that the owner VM lacks.
    value = not self.options.is_in_owner and rawget(_G, name) or nil
  end
  scope[name], metatable.raises[name] = value, reader:value()
end

operations[wire.SET_ROOT] = function(self, id, reader)
  self.roots[id] = reader:value()
end

operations[wire.FREE] = function(self, id)
  local copy = self.copies[id]
  if copy then
    self.watch:remove(copy)
    self.touched[copy] = nil
  end
  self.nodes[id], self.copies[id] = nil, nil
end

--- Takes a copy's present contents for the right ones.
---@package
function Receiver:accept(copy)
  local object = copy.object
  if not copy.shadow then
    return self.watch:compare_cdata(copy)
  end
  if tables.length(object) ~= (copy.length or 0) then
    tables.resize_array(object, copy.array_room)
  end
  debug.setmetatable(object, copy.metatable)
  order.forget(object)
  self.watch:compare_table(copy)
end

---@package
function Receiver:apply_segment()
  local reader = self.reader
  local operation, id = reader:take()
  while operation do
    operations[operation](self, id --[[@as integer]], reader)
    operation, id = reader:take()
  end
end

--- Applies a delta or a snapshot; `settle` must follow the last. After an error, only a snapshot is
--- accepted.
---@param text string
---@return boolean is_renewed whether a snapshot has replaced the bodies
function Receiver:apply(text)
  local reader, is_renewed = self.reader, false
  reader:open(text)
  local serial, is_snapshot = reader:segment()
  while serial do
    if serial > self.serial then
      assert(is_snapshot or serial == self.serial + 1, "a worker VM missed an update of captures")
      is_renewed, self.serial = is_renewed or (is_snapshot == true and self.serial ~= 0), -1
      self:apply_segment()
      self.serial = serial
    end
    serial, is_snapshot = reader:segment()
  end
  return is_renewed
end

--- Completes the copies that have changed. That looks at all of each, so a thread that is far
--- behind does it once, and not for each delta.
function Receiver:settle()
  for copy in pairs(self.touched) do
    self:accept(copy)
  end
  self.touched = {}
end

--- Has the VM's strings and C types use this receiver's copies of their metatables.
---@return boolean has_any whether another receiver must do the same before its bodies run
function Receiver:activate()
  local has_any = type(self.scopes.vm.common) ~= "nil"
  self.watch.struct.common_mask = has_any and wire.STRINGS_BIT or 0
  if self.options.is_in_owner then
    return has_any
  end
  has_any = metatables.use_for_strings(self.scopes.vm.strings) or has_any
  self.watch.struct.common_mask = has_any and wire.STRINGS_BIT or 0
  for id, copy in next, self.scopes.metatypes or {} do
    -- A type that could not be declared has only stand-ins here.
    if ctypes.declared(id) then
      metatables.use_for_type(id, copy)
      has_any = true
    end
  end
  return has_any
end

--- Undoes what a body did to a copy.
---@package
---@return boolean was_changed
---@return any key the first of those that changed
function Receiver:repair(copy)
  local object, before = copy.object, copy.image
  if not copy.shadow then
    local was_changed = self.watch:compare_cdata(copy)
    ffi.copy(glue.contents_of(object), before, #before)
    self:accept(copy)
    return was_changed
  end
  local former, changed = {}, {}
  for _, key in ipairs(self.watch:compare_table(copy, former)) do
    changed[key] = true
    rawset(object, key, former[key])
  end
  local key = glue.first_key(changed, order.ranks)
  local was_changed = type(key) ~= "nil" or not rawequal(debug.getmetatable(object), copy.metatable)
  self:accept(copy)
  return was_changed, key
end

--- After a body has run: raises if it used a stand-in, or changed a copy. The copies are then as
--- the sender has them again.
---@param body weft.capture.Body
---@param mask integer the body's bit
function Receiver:verify(body, mask)
  local watch, message = self.watch, self.refusal
  self.refusal, watch.struct.has_refused = nil, false
  mask = bit.bor(mask, watch.struct.common_mask)
  local copy, changed, changed_key = watch:suspect(mask), nil, nil
  while copy do
    local was_changed, key = self:repair(copy)
    if was_changed and not changed then
      changed, changed_key = copy.object, key
    end
    copy = watch:suspect(mask, copy)
  end
  if message or changed then
    error(message or require("weft.capture.messages").change(body, changed, changed_key), 0)
  end
end

--- The worker's copy of a body. For one id it is the same function until the next snapshot.
---@param id integer
---@return function
function Receiver:get(id)
  return self.roots[id]
end

jit.off(true, true)

return Receiver
