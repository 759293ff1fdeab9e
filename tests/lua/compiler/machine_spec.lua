-- Kernels on memory that the spec lays out itself, between pages that nothing may touch.

local common = require("tests.lua.support")
local ffi = require("ffi")
local support = require("tests.lua.compiler.support")
local weft = require("weft")

if ffi.os ~= "Linux" or not support.SETS[1] then
  return pending("needs Linux, and a processor with AVX2")
end

ffi.cdef([[
  void *mmap(void *address, size_t size, int protection, int flags, int file, int64_t offset);
  int mprotect(void *address, size_t size, int protection);
  int spec_call_as_windows(void *function, void *kernel, void *serve);
  int spec_serve_as_windows(void *kernel, void *site);
]])

local PAGE, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS = 4096, 3, 0x22

local function guarded_page()
  local pages = ffi.cast("uint8_t *", ffi.C.mmap(nil, 3 * PAGE, 0, PRIVATE_AND_ANONYMOUS, -1, 0))
  assert(ffi.C.mprotect(pages + PAGE, PAGE, READ_AND_WRITE) == 0)
  return pages + PAGE
end

local PAGES = { guarded_page(), guarded_page() }

-- A context whose one column and one buffer are wherever the spec points them.
local column, buffer, length = ffi.new("void *[1]"), nil, 0
local calls = ffi.new("weft_context_calls")
calls.write = function(_, _, count)
  count[0] = length
  return buffer
end
local context = ffi.new("weft_context", { batch = { columns = column }, dt = 0.5 })

local function open_kernel(set, fields, kind, make_body, convention)
  local world = weft.world({ threads = 1, compile = set.option })
  local Row, Items = world:component("Row", fields), world:buffer("Items", fields, 1)
  local state = world["#world"]
  local info = state.types[Row]
  local spec = {
    fn = make_body(Items),
    kind = kind,
    arguments = { { type = info.id, column = 0, writable = true } },
  }
  local t, refusal = support.internal("compiler.report").translate(state, spec, {})
  assert(not refusal, refusal and refusal.reason)
  local kernel = support.internal("compiler.kernel").open(t, convention)
  kernel.context, context.calls = context, calls
  return kernel, info.row_pointer, info.shape.size
end

local function lay_out(kernel, count, size, is_at_end)
  local offset = is_at_end and PAGE - count * size or 0
  ffi.fill(PAGES[1], PAGE)
  ffi.fill(PAGES[2], PAGE)
  column[0], buffer, length = PAGES[1] + offset, PAGES[2] + offset, count
  context.batch.count, kernel.row, kernel.undo_top = count, 0, kernel.undo
end

local BODIES = {
  each = function(Items)
    return function(ctx, row)
      local items = ctx:write(Items)
      local last = #items - 1 - row.x
      items[last].x, items[row.x].x = items[last].x + 1, items[row.x].x + 1
      row.x = row.x + 7
    end
  end,
  batch = function(Items)
    return function(ctx, count, rows)
      local items = ctx:write(Items)
      for i = 0, count - 1 do
        rows[i].x = 7 + (i > 0 and items[i - 1].x or 0) + (i + 1 < count and items[i + 1].x or 0)
      end
      for i = 0, count - 1 do
        items[i].x = rows[count - 1 - i].x
      end
    end
  end,
}

local LAYOUTS = {
  "uint8_t x;",
  "int8_t a, b, x;",
  "int16_t x;",
  "float x;",
  "double x;",
  "float a, x;",
  "int32_t a, b, x;",
  "int16_t a; uint8_t b, x;",
  "double a, b, x;",
  "float a[16], x;",
}

describe("machine code", function()
  support.for_each_set(it, pending, "touches nothing outside a column or a buffer", function(set)
    for _, fields in ipairs(LAYOUTS) do
      for kind, make_body in pairs(BODIES) do
        local kernel, pointer, size = open_kernel(set, fields, kind, make_body)
        for round = 2, 41 do
          local count = math.floor(round / 2)
          lay_out(kernel, count, size, round % 2 == 0)
          assert.same({ 0, 0 }, { kernel.setup(kernel), kernel.unit(kernel) })
          for i = 0, count - 1 do
            assert.equal(7, ffi.cast(pointer, column[0])[i].x, fields)
          end
          assert.is_true(ffi.cast(pointer, buffer)[count - 1].x > 0)
        end
      end
    end
  end)

  support.for_each_set(it, pending, "stops before an index that is out of bounds", function(set)
    local kernel, pointer, size = open_kernel(set, "float x;", "each", BODIES.each)
    for _, index in ipairs({ -1, 3, 2 ^ 32, 0 / 0 }) do
      lay_out(kernel, 3, size, index ~= -1)
      local rows = ffi.cast(pointer, column[0])
      rows[2].x = index
      assert.same({ 0, 1, 0 }, { kernel.setup(kernel), kernel.unit(kernel), rows[0].x })
    end
  end)

  support.for_each_set(it, pending, "stops before rows that would run off a buffer", function(set)
    for _, shift in ipairs({ -1, 1 }) do
      local kernel, _, size = open_kernel(set, "float x;", "batch", function(Items)
        return function(ctx, count, rows)
          local items = ctx:write(Items)
          for i = 0, count - 1 do
            rows[i].x = items[i + shift].x
          end
        end
      end)
      for count = 1, 17 do
        lay_out(kernel, count, size, shift > 0)
        assert.same({ 0, 1 }, { kernel.setup(kernel), kernel.unit(kernel) })
      end
    end
  end)

  support.for_each_set(it, pending, "keeps to the convention of Windows", function(set)
    local natives = ffi.load(common.build_dir .. "/tests/lua/weft_spec_natives.so")
    -- Enough values live across the call to fill every register.
    local names, values = {}, {}
    for index = 1, 40 do
      names[index], values[index] = "v" .. index, "row.x + " .. index
    end
    local text =
      "return function() return function(_, row) local %s = %s row.x = math.exp(row.x) + %s end end"
    text =
      text:format(table.concat(names, ", "), table.concat(values, ", "), table.concat(names, " + "))
    local kernel, pointer, size =
      open_kernel(set, "double x;", "each", loadstring(text)(), "windows")
    local serve = kernel.serve
    kernel.serve = natives.spec_serve_as_windows
    lay_out(kernel, 11, size, true)
    assert.equal(0, natives.spec_call_as_windows(kernel.setup, kernel, serve))
    assert.equal(0, natives.spec_call_as_windows(kernel.unit, kernel, serve))
    assert.equal(821, ffi.cast(pointer, column[0])[10].x)
  end)

  it("is in memory that cannot be written", function()
    local kernel = open_kernel(support.SETS[1], "float x;", "each", BODIES.each)
    local address, found = tonumber(ffi.cast("uintptr_t", kernel.code)), nil
    for line in io.lines("/proc/self/maps") do
      local first, stop, rights = line:match("^(%x+)-(%x+) (%S+)")
      found = tonumber(first, 16) <= address and address < tonumber(stop, 16) and rights or found
    end
    assert.equal("r-xp", found)
  end)
end)

jit.off(true, true)
