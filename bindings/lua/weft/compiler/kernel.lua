-- From the IR to a kernel that can run: machine code, and a frame with its constants.

local C = require("weft.core")
local emit = require("weft.compiler.x64")
local ffi = require("ffi")

local kernels = {}

local BYTES, LANES = ffi.typeof("uint8_t *"), ffi.typeof("weft_lua_lanes *")

local function describe_columns(kernel, job)
  for _, argument in ipairs(job.arguments or {}) do
    if argument.column then
      local shape = job.realm.infos[argument.type].shape
      kernel.sizes[argument.column], kernel.column_count =
        argument.above and 8 or shape and shape.size or 0, argument.column + 1
    end
  end
end

--- Makes a kernel, which the collector closes.
---@param t weft.compiler.Trace
---@param convention? "system_v"|"windows" by default, this system's
---@return any? kernel nil without memory, or if the system forbids machine code
function kernels.open(t, convention)
  local ir = t.ir
  local object = emit(ir, convention or ffi.os == "Windows" and "windows" or "system_v")
  local kernel = C.weft_lua_kernel_open(ir.size, object.code, #object.code, object.unit)
  if kernel == nil then
    return nil
  end
  ---@type any
  local frame = ffi.cast(BYTES, ffi.gc(kernel, C.weft_lua_kernel_close))
  kernel.lanes, kernel.taken, kernel.is_each = ir.lanes, ir.lanes, t.job.kind == "each"
  kernel.arguments, kernel.blank = ffi.cast(LANES, frame + object.arguments), frame + object.blank
  describe_columns(kernel, t.job)
  for _, fill in ipairs(ir.fillers) do
    fill(frame)
  end
  t.captures:refresh(frame)
  return kernel
end

---@param kernel any
function kernels.close(kernel)
  C.weft_lua_kernel_close(ffi.gc(kernel, nil))
end

jit.off(true, true)

return kernels
