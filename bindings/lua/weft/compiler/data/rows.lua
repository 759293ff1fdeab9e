-- The loop that has a row in each lane, and the end of its round, where all effects happen.
--
-- Until then a round has changed nothing, so it can hand its rows back to Lua at any point. And it
-- can keep only its first lanes, if a later one has missed what an earlier one did: the services
-- lower the kernel's `taken`, and the next round starts with the first row that was left out.

local fields = require("weft.compiler.data.fields")
local numbers = require("weft.compiler.ir.numbers")
local passes = require("weft.compiler.ir.passes")
local paths = require("weft.compiler.front.paths")
local places = require("weft.compiler.data.places")
local random = require("weft.compiler.data.random")
local sites = require("weft.compiler.data.sites")
local stores = require("weft.compiler.data.stores")

local rows = {}

---@class weft.compiler.Rows
---@field loop weft.compiler.OpenLoop
---@field path weft.compiler.Path
---@field born integer
---@field mask weft.compiler.Node the lanes that have a row
---@field entered weft.compiler.Node the mask around the loop, which has no rows if that is empty
---@field first weft.compiler.Node a word, as are the next two
---@field stop weft.compiler.Node
---@field row weft.compiler.Node that of lane 0
---@field index weft.compiler.Node each lane's row, as a number
---@field own table<weft.Shape, table> the cells of the rows' own fields, by offset
---@field cells table[] the same, in order
---@field reads table[]
---@field writes weft.compiler.Pending[]
---@field draws? table
---@field commands? weft.compiler.Cell the lanes that have any
---@field may_cut? boolean it calls a service that lowers `taken`

--- Opens a loop of the IR.
---@param t weft.compiler.Trace
---@param key string
---@return weft.compiler.OpenLoop
function rows.open_loop(t, key)
  local loop = { key = key, block = t.ir:open_loop(), born = t:tick(), cells = {}, carriers = {} }
  table.insert(t.loops, loop)
  if not t.rows then
    t.ir:barrier()
  end
  return loop
end

--- Starts the loop over the rows from `first` up to `stop`, which are words.
---@param t weft.compiler.Trace
---@param key string
---@param first weft.compiler.Node
---@param stop weft.compiler.Node
---@return weft.compiler.Rows
function rows.open(t, key, first, stop)
  local ir = t.ir
  if t.job.kind ~= "each" then
    local before = sites.member(t, ir.frame, "weft_lua_kernel", "rows", 8, ir.epoch)
    sites.tell(t, "rows", ir:add("wadd", before, ir:add("wsub", stop, first)))
  end
  local self = { first = first, stop = stop, loop = rows.open_loop(t, key), born = t:tick() }
  self.own, self.cells, self.reads, self.writes = {}, {}, {}, {}
  self.row = ir:phi(self.loop.block, first, true)
  self.index = numbers.from_integer(ir, ir:add("iadd", ir:add("splat", self.row), ir:ramp(1)))
  self.index.is_row, self.entered = true, t:mask()
  self.path = paths.part(t.path, numbers.first_lanes(ir, ir:add("wsub", stop, self.row)))
  -- Where the mask around the loop is empty, `stop` is `first`. So the count says it all.
  self.path.mask = self.path.condition
  t.rows, t.path, t.has_rows = self, self.path, true
  self.mask = t:mask()
  return self
end

local function own_writes(t, self)
  local list = {}
  for _, cell in ipairs(self.cells) do
    local held, when = fields.assigned(t.ir, cell.value)
    local place = cell.place
    if held then
      list[#list + 1] = { place = place, held = held, mask = t.ir:add("both", self.mask, when) }
      self.own[place.shape].is_written = true
      -- The undo log takes whole ranges, and other threads may own what this one leaves out.
      if t.job.kind ~= "each" and when ~= t.ir.TRUE and not place.source.is_column then
        t:learn(t.facts.shared, place.shape)
      end
    end
  end
  return list
end

local function needed_nodes(self, own)
  local roots = { self.draws and self.draws.cell.value }
  for _, list in ipairs({ own, self.writes }) do
    for _, write in ipairs(list) do
      roots[#roots + 1] = write.mask
      roots[#roots + 1] = write.place.offsets or write.place.base
      roots[#roots + 1] = not write.steps and write.held or nil
      for _, step in ipairs(write.steps or {}) do
        roots[#roots + 1], roots[#roots + 2] = step.operand, step.mask
      end
    end
  end
  return passes.needed(self.loop.block, roots)
end

local function check_read(t, read, write)
  local ir, a, b = t.ir, read.place, write.place
  if read.is_in_loop then
    local text = "an inner loop reads %s, which the body also writes; write another field or buffer"
    error({ reason = text:format(a.shape.label), place = read.where }, 0)
  elseif not (a.stride and a.base == b.base) then
    t.rows.may_cut = true
    t.sites.CONFLICT = t.sites.CONFLICT or sites.new(t, "CONFLICT")
    local readers, writers = ir:add("lane_bits", read.mask), ir:add("lane_bits", write.mask)
    sites.call(
      t,
      t.sites.CONFLICT,
      write.mask,
      readers,
      read.addresses,
      writers,
      places.addresses(ir, b)
    )
  end
end

local function check_reads(t, self, own)
  local needed = self.reads[1] and needed_nodes(self, own)
  for _, read in ipairs(self.reads) do
    local shape = read.place.shape
    if needed[read.loaded] and self.own[shape] and self.own[shape].is_written then
      t:learn(t.facts.shared, shape)
    end
    for _, write in ipairs(needed[read.loaded] and self.writes or {}) do
      if write.place.shape == shape then
        check_read(t, read, write)
      end
    end
  end
  for _, write in ipairs(self.writes) do
    if self.own[write.place.shape] then
      t:learn(t.facts.shared, write.place.shape)
    end
  end
end

-- Outside `each`, Lua can only take over a whole unit. So the items that the loop will write are
-- saved before it, to be put back then.
local function save_items(t, self, own)
  local is_saved, outside = {}, self.loop.block.parent
  for _, write in ipairs(own) do
    local source = write.place.source
    if not is_saved[source.base] then
      is_saved[source.base] = true
      local site = sites.new(t, "SAVE", function(own_site)
        own_site.columns = source.shape.size
      end)
      local call = { t.ir.TRUE, source.base, source.length, self.first, self.stop }
      call.op, call.kind, call.detail = "call", "none", site
      t.ir:append(outside, call)
    end
  end
end

local function write_all(t, self, own, lanes)
  local chunked, others = {}, {}
  for _, write in ipairs(own) do
    local is_chunked = places.has_chunks(write.place) and write.place.shape.size >= 4
    table.insert(is_chunked and chunked or others, write)
  end
  for _, write in ipairs(self.writes) do
    others[#others + 1] = write
  end
  stores.chunks(t.ir, chunked, lanes)
  stores.scatter(t.ir, others, lanes)
end

--- Ends the loop over the rows.
---@param t weft.compiler.Trace
function rows.close(t)
  local ir, self = t.ir, assert(t.rows)
  local own, lanes, taken = own_writes(t, self), ir.TRUE, ir:word(ir.lanes)
  check_reads(t, self, own)
  if self.draws then
    self.may_cut = self.may_cut or self.draws.is_uneven
    random.check(t, self.draws)
  end
  if self.commands then
    sites.call(t, sites.new(t, "ISSUE"), self.commands.value --[[@as any]])
  end
  if self.may_cut then
    ir:barrier()
    taken = sites.member(t, ir.frame, "weft_lua_kernel", "taken", 8, ir.epoch)
    lanes = numbers.first_lanes(ir, taken)
    sites.tell(t, "taken", ir:word(ir.lanes))
  end
  write_all(t, self, own, lanes)
  if self.draws then
    random.commit(t, self.draws, ir:add("both", self.mask, lanes))
  end
  if t.job.kind ~= "each" then
    save_items(t, self, own)
  end
  self.row.next = ir:add("wadd", self.row, taken)
  ir:close_loop(ir.TRUE, self.row.next, self.stop)
  t.loops[#t.loops], t.rows, t.path = nil, nil, assert(self.path.parent)
  ir:barrier()
end

jit.off(true, true)

return rows
