-- world:for_each, ctx:for_each and query:parallel_each.

local C = require("weft.core")
local arguments = require("weft.arguments")
local errors = require("weft.errors")
local ffi = require("ffi")
local glue = require("weft.glue")
local natives = require("weft.natives")
local states = require("weft.body.state")
local types = require("weft.data.types")

local OPTIONS = arguments.set("chunk minimum reads writes")
local DESC_SIZE = assert(ffi.sizeof("weft_for_each_desc"))

-- Descriptors are reused, so that a call makes no garbage. Each depth of nesting has its own.
local frames = {}

local function new_frame()
  ---@type any
  local desc = ffi.new("weft_for_each_desc")
  return { desc = desc, lists = { reads = desc.reads, writes = desc.writes }, room = {} }
end

local function fill_access(realm, frame, key, given)
  if type(given) == "nil" then
    return
  end
  local list = arguments.list(given, key)
  if #list >= (frame.room[key] or 0) then
    frame[key], frame.room[key] = ffi.new("weft_type[?]", #list + 1), #list + 1
  end
  for index = 1, #list do
    frame[key][index - 1] = types.info(realm, list[index], types.OF.any).id
  end
  frame.lists[key].items, frame.lists[key].count = frame[key], #list
end

local function describe(realm, frame, count, body, options, query)
  local desc = frame.desc
  options = arguments.options(options, OPTIONS, query and "parallel_each" or "for_each")
  ffi.fill(desc, DESC_SIZE)
  desc.count = arguments.integer(count, "the count of for_each", 0, C.WEFT_MAX_FOR_EACH_COUNT)
  desc.chunk = arguments.optional_integer(options.chunk, "chunk", 1)
  desc.minimum = arguments.optional_integer(options.minimum, "minimum", 0)
  if query then
    desc.query = query.pointer
  end
  fill_access(realm, frame, "reads", options.reads)
  fill_access(realm, frame, "writes", options.writes)
  if type(body) == "function" then
    desc.body, desc.user = C.weft_lua_run_body, realm.loop_body(realm, body, query)
    desc.pull = true
    if realm.thread_index then
      -- The function exists only in this VM, so no other thread may take an item.
      desc.minimum = 0xffffffff
    end
  else
    local native = natives.resolve(realm, body, "body", "the body of for_each")
    desc.body, desc.user = native.address, native.user
  end
end

local depth = 0

---@param realm weft.Realm
---@param slot any the calling body's, or nil for the world's call
---@param count any
---@param body any
---@param options any
---@param query? weft.QueryInfo whose matches are the items
return function(realm, slot, count, body, options, query)
  local frame = frames[depth] or new_frame()
  frames[depth] = frame
  describe(realm, frame, count, body, options, query)
  depth = depth + 1
  local status
  if slot then
    status = glue.context_for_each(slot, frame.desc)
  else
    status = glue.world_for_each(realm.pointer, frame.desc)
  end
  depth = depth - 1
  if status == C.WEFT_ERROR_CANCELLED and realm.vm.slot ~= nil then
    -- With this status, the body's error counts as no cause of the stop.
    realm.vm.slot.context.status = status
  elseif status ~= 0 and realm.vm.slot ~= nil then
    states.check(realm.vm.slot.context)
  end
  errors.check(status)
end
