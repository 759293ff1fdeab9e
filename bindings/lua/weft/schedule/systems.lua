-- The schedule's methods that add systems.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local libraries = require("weft.libraries")
local natives = require("weft.natives")
local options = require("weft.schedule.options")
local schedules = require("weft.schedule.state")
local terms = require("weft.data.terms")
local types = require("weft.data.types")
local worlds = require("weft.world.state")

local methods = {}

local Desc = ffi.typeof("weft_system_desc")

--- A system on its way to the core.
---@class weft.Draft
---@field desc table
---@field spec weft.Spec of its body
---@field body any a function or a native
---@field on_workers? boolean
---@field hooks? table<string, any>

local HOOK_RUNNERS = { should_run = C.weft_lua_run_should_run, prepare = C.weft_lua_run_prepare }
local HOOK_SWITCHES = { should_run = C.weft_lua_hook_should_run, prepare = C.weft_lua_hook_prepare }

-- Finds the natives first, since that can fail and nothing is made yet.
local function resolve(world, draft)
  local function native(value, role, name)
    if type(value) == "function" then
      return value
    end
    local info = natives.resolve(world, value, role, ("%s of %s"):format(name, draft.spec.title))
    if info.library and world.stage then
      table.insert(world.stage.libraries, info.library)
    elseif info.library then
      libraries.check(info.library, world.pointer)
    end
    return info
  end
  draft.body = native(draft.body, "body", "the body")
  for role, hook in pairs(draft.hooks or {}) do
    draft.hooks[role] = native(hook, role, role)
  end
end

local function attach_hooks(group, draft, made)
  local desc, spec = draft.desc, draft.spec
  ---@type any
  local hooks = ffi.new("weft_lua_hooks")
  for role, hook in pairs(draft.hooks) do
    if type(hook) == "function" then
      local own = { kind = role, title = spec.title, fn = hook, shared = spec.shared }
      own.context, own.exclusive = spec.context, spec.exclusive
      made[#made + 1] = group:owner_body(own)
      hooks[role], hooks[role .. "_user"] = HOOK_RUNNERS[role], made[#made].struct
      desc.hooks_on_owner = true
    else
      hooks[role], hooks[role .. "_user"] = hook.address, hook.user
    end
    desc[role], desc.hook_user = HOOK_SWITCHES[role], hooks
  end
  table.insert(group.anchors, hooks)
end

-- After a reload the JIT compiles a body anew in each VM that runs it. That is the warm-up.
local function traits_of(draft, world)
  local spec = draft.spec
  local may_regroup = draft.on_workers
    and spec.kind == "each"
    and spec.compile ~= false
    and not world.debug
  return {
    follows_layouts = true,
    uses_objects = true,
    warm_up_ticks = 16,
    warm_up_microseconds = 1000,
    runs_in = draft.on_workers and "worker VMs" or "owner VM",
    write_term = "weft.mut(%s)",
    regrouping = may_regroup and C.weft_lua_regrouping or nil,
  }
end

local function attach_body(world, group, draft, made)
  local desc, spec = draft.desc, draft.spec
  if type(draft.body) ~= "function" then
    desc.body, desc.user = draft.body.address, draft.body.user
    return
  end
  spec.fn, spec.name, spec.record = draft.body, desc.name, desc.record
  made[1] = draft.on_workers and group:worker_body(spec) or group:owner_body(spec)
  desc.body, desc.user, desc.traits = C.weft_lua_run_body, made[1].struct, traits_of(draft, world)
  desc.body_on_owner = not draft.on_workers
  desc.pull = desc.kind == C.WEFT_SYSTEM_QUERY or desc.kind == C.WEFT_SYSTEM_CHUNKED
end

---@param self weft.ScheduleState
---@param draft weft.Draft
local function add(self, draft)
  worlds.require_idle(self.world, "add a system")
  resolve(self.world, draft)
  local pointer, group = schedules.target(self)
  local desc, is_lua, made = draft.desc, type(draft.body) == "function", {}
  draft.spec.shared, desc.source = {}, errors.caller(2)
  attach_body(self.world, group, draft, made)
  if next(draft.hooks or {}) then
    attach_hooks(group, draft, made)
  end
  if is_lua and draft.on_workers then
    schedules.refresh_each_tick(self)
  end
  -- From a success to the end nothing allocates, so no finalizer finds the system half added.
  local status = C.weft_schedule_add(pointer, Desc(desc))
  if status ~= 0 then
    for _, body in ipairs(made) do
      group:drop(body)
    end
    errors.check(status)
  end
  self.is_ready = false
  if is_lua and draft.on_workers then
    group:ship_later(made[1])
  elseif desc.observed then
    group.observers = group.observers + 1
    worlds.count_observers(self.world, 1)
  end
end

local function title_of(noun, name)
  return ('%s "%s"'):format(noun, arguments.text(name, "the name of a " .. noun))
end

local BODY_KEYS = { "run", "each", "batch", "execute", "native" }

-- Those of other kinds of system have been refused by now.
local function pick_body(given, bodies, title)
  local found
  for _, key in ipairs(BODY_KEYS) do
    if type(given[key]) ~= "nil" then
      if found then
        errors.fail("%s has both %s and %s, but takes one body", title, found, key)
      elseif key ~= "native" then
        arguments.callback(given[key], ("%s of %s"):format(key, title))
      elseif type(given[key]) == "function" then
        errors.expected("native of " .. title, "a weft.native or a registered name", given[key])
      end
      found = key
    end
  end
  return found or errors.fail("%s needs a body: %s or native", title, (bodies:gsub(" ", ", ")))
end

local SPEC_KINDS = { execute = "chunk", native = "run" }

local METHOD_OF_BODY =
  { run = "system", each = "query_system", batch = "query_system", execute = "chunked_system" }

-- The nearest option's name would be a poor hint here.
local function refuse_foreign_body(given, keys, bodies, title)
  for _, key in ipairs(BODY_KEYS) do
    if not keys[key] and type(given[key]) ~= "nil" then
      local text = '%s has no option "%s", which is for schedule:%s; its own body is %s'
      errors.fail(text, title, key, METHOD_OF_BODY[key], (bodies:gsub(" ", " or ")))
    end
  end
end

local function compile_option(value, is_lua_on_workers, title)
  if type(value) == "nil" then
    return nil
  elseif arguments.flag(value, "compile of " .. title) and not is_lua_on_workers then
    errors.fail("%s has compile = true, which needs a Lua body in a worker VM", title)
  end
  return value
end

local function system_method(kind, bodies)
  local keys = options.keys(bodies)
  return function(handle, name, given)
    local self, title = schedules.of(handle), title_of("system", name)
    if type(given) ~= "table" then
      errors.expected(
        "the options of " .. title,
        ("a table with %s"):format(bodies:match("%S+")),
        given
      )
    end
    refuse_foreign_body(given, keys, bodies, title)
    arguments.options(given, keys, title)
    local key, desc = pick_body(given, bodies, title), options.describe(self.world, given, title)
    desc.name, desc.kind = name, kind
    local spec = { kind = SPEC_KINDS[key] or key, title = title, context = desc.context }
    local on_workers = kind == C.WEFT_SYSTEM_CHUNKED or desc.parallel
    if arguments.flag(given.worker, "worker of " .. title) and not on_workers then
      if desc.exclusive then
        errors.fail("%s cannot be both exclusive and in a worker VM; drop one of the two", title)
      end
      -- A callback that declares no access would be exclusive.
      on_workers, spec.is_whole, desc.reads =
        true, true, desc.reads or options.array("weft_type", {})
    end
    spec.exclusive = desc.exclusive
      or (kind == C.WEFT_SYSTEM_CALLBACK and not desc.reads and not desc.writes)
    if kind == C.WEFT_SYSTEM_QUERY or type(given.query) ~= "nil" then
      local items
      items, spec.arguments = terms.compile(self.world, given.query, "the query of " .. title)
      desc.query = options.array("weft_term", items)
    end
    spec.compile = compile_option(given.compile, on_workers and key ~= "native", title)
    add(self, {
      desc = desc,
      spec = spec,
      body = given[key],
      on_workers = on_workers,
      hooks = { should_run = given.should_run, prepare = given.prepare },
    })
  end
end

methods.system = system_method(C.WEFT_SYSTEM_CALLBACK, "run")
methods.query_system = system_method(C.WEFT_SYSTEM_QUERY, "each batch")
methods.chunked_system = system_method(C.WEFT_SYSTEM_CHUNKED, "execute")

local NATIVE_ONLY = arguments.set("native")

local function add_exclusive(self, desc, kind, title, body)
  if type(body) == "table" and not getmetatable(body) then
    body = arguments.options(body, NATIVE_ONLY, title).native
  end
  add(self, { desc = desc, spec = { kind = kind, title = title, exclusive = true }, body = body })
end

function methods.startup(handle, name, body)
  local self, desc = schedules.of(handle), { name = name, kind = C.WEFT_SYSTEM_STARTUP }
  add_exclusive(self, desc, "run", title_of("startup", name), body)
end

function methods.follow_up(handle, name, fields, body)
  local self, title = schedules.of(handle), title_of("follow-up", name)
  if type(body) == "nil" and type(fields) == "function" then
    fields, body = nil, fields
  end
  local desc = { name = name, kind = C.WEFT_SYSTEM_FOLLOW_UP }
  if type(fields) ~= "nil" and fields ~= "" then
    desc.record = arguments.text(fields, "the fields of " .. title)
  end
  add_exclusive(self, desc, "follow_up", title, body)
end

local NOTICES = {
  add = C.WEFT_SYSTEM_ON_ADD,
  set = C.WEFT_SYSTEM_ON_SET,
  remove = C.WEFT_SYSTEM_ON_REMOVE,
}

function methods.observe(handle, notice, component, body)
  local self = schedules.of(handle)
  if not NOTICES[notice] then
    errors.expected("the kind of an observer", '"add", "set" or "remove"', notice)
  end
  local info = types.info(self.world, component, types.OF.held)
  local desc = { kind = NOTICES[notice], observed = info.id }
  add_exclusive(self, desc, "observer", ("the %s observer of %s"):format(notice, info.name), body)
end

jit.off(true, true)

return methods
