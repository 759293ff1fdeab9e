-- What one body keeps in one VM, and the checks that all of ctx's calls share.

local errors = require("weft.errors")
local ffi = require("ffi")
local rows = require("weft.data.rows")
local shapes = require("weft.data.shapes")

local type = type

--- How to run a body. That of a worker body is plain data.
---@class weft.Spec
---@field kind "each"|"batch"|"chunk"|"item"|"run"|"observer"|"follow_up"|"should_run"|"prepare"
---@field title string such as `system "move"`
---@field name? string of the system or follow-up whose body it is
---@field record? string the fields of its records
---@field compile? boolean the system's option
---@field fn? function in the VM that made the body
---@field capture? integer the sender's id for a worker body
---@field arguments? weft.Argument[]
---@field is_whole? boolean it runs in a worker VM, but is not parallel
---@field exclusive? boolean rows can move while it runs
---@field context? integer the type of ctx.context
---@field shared? { scratch: table? } with the system's other bodies in this VM

---@class weft.BodyState
---@field realm weft.Realm
---@field slot any
---@field spec weft.Spec
---@field explain? fun(message: string): string adds a likely cause to a failure
---@field judge? function gives the slot its `regrouping`
---@field ctx table
---@field reads table<table, { view: any, value: any, keeper: function? }> by handle
---@field writes table<table, { view: any, value: any, keeper: function? }>
---@field events table<table, weft.Window>
---@field link_steps table<"targets"|"sources", table<table, function>>
---@field walks table<table, function>
---@field searches table<table, function>
---@field follow_ups table<string, { signature: any, packer: weft.Packer }>
---@field bound? function
---@field record? function
---@field records? weft.Records
---@field lender? weft.Lender with `debug = true`
---@field suspicion? weft.Suspicion
---@field anchors? any[] memory that the driver points to

local state = {}

local function refuse(ctx)
  local own = type(ctx) == "table" and rawget(ctx, "#body")
  if not own then
    errors.fail("this is a method of ctx; call it with a colon")
  end
  errors.fail("the ctx of %s is used after its body returned", own.spec.title)
end

--- The state behind a ctx, which may have expired.
---@param ctx any
---@return weft.BodyState
function state.of(ctx)
  return type(ctx) == "table" and ctx["#body"] or refuse(ctx) --[[@as weft.BodyState]]
end

--- The weft_context of a body. It raises if the body has returned.
---@param self weft.BodyState
---@return any
function state.context(self)
  local context = self.slot.context
  if context == nil then
    refuse(self.ctx)
  end
  return context
end

local function raise(context)
  -- The body may catch the error and go on, so it has not failed yet.
  context.status = 0
  errors.fail("%s", ffi.string(context.calls.message(context)))
end

--- Raises if the context's latest call failed.
---@param context any
function state.check(context)
  if context.status ~= 0 then
    raise(context)
  end
end

--- The shape of the body's records, or of a follow-up's value; nil if it has none.
---@param self weft.BodyState
---@return weft.Shape?
function state.record_shape(self)
  local context = self.slot.context
  local layout = context.calls.layout(context, nil)
  return layout ~= nil and shapes.of(layout, "the record", "record") or nil
end

--- The body's record, or nil.
---@param self weft.BodyState
---@return any
function state.record(self)
  local address = self.slot.context.record
  if address == nil then
    return nil
  elseif not self.record then
    local shape = state.record_shape(self)
    if not shape then
      return nil
    end
    self.record = rows.keeper(rows.pointer(shape, true, self.realm.checks), true)
  end
  return (self.record(address))
end

return state
