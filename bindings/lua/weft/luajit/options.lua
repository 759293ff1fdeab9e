-- The JIT's limits, and changes to its options that last for one instruction or one trace.
--
-- The options belong to the whole VM, but the compiler reads them as it goes. So a handler of its
-- events can switch an optimisation off just where that would do harm.

local options = {}

--- How much compiled code a VM holds. When either is used up, LuaJIT drops it all.
options.MOST_TRACES, options.MOST_MEGABYTES = 65535, 120
--- In the JIT's own instructions. All of a body's calls of ctx become part of its trace.
options.LONGEST_TRACE = 16000

function options.raise_limits()
  jit.opt.start("maxtrace=" .. options.MOST_TRACES, "maxmcode=" .. options.MOST_MEGABYTES * 1024)
  jit.opt.start("maxrecord=" .. options.LONGEST_TRACE, "maxirconst=4000")
  -- LuaJIT crashes if a trace runs out of snapshots at an FFI call that returns a bool. There is at
  -- most one for each instruction, so with this many a trace meets its limit on length first.
  jit.opt.start("maxsnap=" .. 2 * options.LONGEST_TRACE)
end

---@alias weft.luajit.Span "instruction"|"trace"

--- The settings that undo the present changes.
---@type table<weft.luajit.Span, string[]>
options.undo = { instruction = {}, trace = {} }

---@param name string of an optimisation
---@return boolean
function options.is_on(name)
  for _, flag in ipairs({ jit.status() }) do
    if flag == name then
      return true
    end
  end
  return false
end

---@param span weft.luajit.Span
---@param setting string for jit.opt.start
---@param opposite string
function options.change(span, setting, opposite)
  table.insert(options.undo[span], opposite)
  jit.opt.start(setting)
end

--- Switches an optimisation off for a while. One that the user has switched off stays off.
---@param span weft.luajit.Span
---@param name string
function options.suspend(span, name)
  if options.is_on(name) then
    options.change(span, "-" .. name, "+" .. name)
  end
end

---@param span weft.luajit.Span that has ended
function options.restore(span)
  local undo = options.undo[span]
  for index = #undo, 1, -1 do
    jit.opt.start(undo[index])
    undo[index] = nil
  end
end

jit.off(true, true)

return options
