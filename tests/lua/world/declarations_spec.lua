local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

describe("a declaration", function()
  local world
  before_each(function()
    world = weft.world()
  end)

  it("gives the same handle for the same name and layout", function()
    local Position = world:component("Position", "float x, y;")
    assert.equal(Position, world:component("Position", "float x; float y;"))
    assert.equal(Position, world:find("Position"))
    assert.is_nil(world:find("Absent"))
    assert.same({ "Position", "component" }, { Position.name, Position.kind })
  end)

  it("refuses another layout or kind for a name", function()
    world:component("Position", "float x, y;")
    raises(function()
      world:component("Position", "double x, y;")
    end, "Position", "layout")
    raises(function()
      world:tag("Position")
    end, "Position")
  end)

  for index, fields in ipairs({
    "float x,y",
    "\tfloat\tx;\tfloat y;",
    "float x; /* east */ float y; // north",
    "unsigned int x, y;",
  }) do
    it("parses the tolerable schema " .. index, function()
      local C = world:component("C", fields)
      assert.equal(2, world:get(world:spawn({ [C] = { x = 1, y = 2 } }), C).y)
    end)
  end

  it("gives the position of a pointer or a repeated field, and declares nothing", function()
    for _, fields in ipairs({ "float *x;", "float x, x;" }) do
      raises(function()
        world:component("Bad", fields, { x = 1 })
      end, "Bad", "column")
    end
    assert.is_nil(world:find("Bad"))
  end)

  it("checks its defaults before it declares", function()
    raises(function()
      world:component("Health", "float hp;", { hpp = 1 })
    end, 'Health has no field "hpp"', 'did you mean "hp"')
    assert.is_nil(world:find("Health"))
  end)

  it("holds every scalar type", function()
    local All = world:component(
      "All",
      [[int8_t a; uint8_t b; int16_t c; uint16_t d; int32_t e; uint32_t f; int64_t g; uint64_t h;
        float i; double j; bool k; char l; weft_ref m; int n;]]
    )
    local given = { a = -1, b = 255, c = -300, d = 65535, e = -7e4, f = 4e9, g = -5, i = 0.5 }
    given.j, given.k, given.l, given.m, given.n = 0.1, true, 65, 2 ^ 45 - 1, 3
    given.h = ffi.cast("uint64_t", ffi.new("int64_t", -1))
    local view = world:get(world:spawn({ [All] = given }), All)
    for name, value in pairs(given) do
      assert.is_true(view[name] == value, name)
    end
  end)

  it("holds nested structs, arrays and text", function()
    world:component("Vector", "float x, y;")
    local Shape = world:component(
      "Shape",
      "Vector corners[2]; int cells[2][3]; char name[4];",
      { name = "box", cells = { { 1, 2, 3 }, { 4 } } }
    )
    local entity = world:spawn({ [Shape] = { corners = { { x = 1 }, { y = 2 } } } })
    local function check(shape)
      assert.same({ 1, 2, 2 }, { shape.corners[0].x, shape.corners[1].y, #shape.corners })
      assert.same({ 3, 4, 0 }, { shape.cells[0][2], shape.cells[1][0], shape.cells[1][1] })
      assert.equal("box", tostring(shape.name))
    end
    check(world:get(entity, Shape))
    world:query({ Shape }):each(check)
    raises(function()
      world:set(entity, Shape, { name = "large" })
    end, "Shape.name holds 4")
    raises(function()
      world:set(entity, Shape, { cells = { [0] = {} } })
    end, "Shape.cells", "from key 1")
  end)

  it("may name fields as Lua's keywords or the FFI's", function()
    local Odd = world:component("Odd", "int end, nil, size_t;")
    world:spawn({ [Odd] = { ["end"] = 1, ["nil"] = 2, size_t = 3 } })
    local sum
    world:query({ Odd }):each(function(odd)
      sum = odd["end"] + odd["nil"] + odd.size_t
    end)
    assert.equal(6, sum)
  end)

  it("takes a struct of hundreds of fields", function()
    local fields = {}
    for index = 1, 500 do
      fields[index] = ("int f%d;"):format(index)
    end
    local Wide = world:component("Wide", table.concat(fields))
    local entity = world:spawn({ [Wide] = { f500 = 5 } })
    world:set(entity, Wide, { f1 = 1 })
    world:query({ Wide }):each(function(wide)
      assert.same({ 1, 5 }, { wide.f1, wide.f500 })
    end)
  end)

  it("makes no new C types for a layout that the VM has seen", function()
    local function use()
      local other = weft.world()
      local Mass = other:component("Mass", "float kilograms[2];")
      other:spawn({ [Mass] = { kilograms = { 1 } } })
      other:query({ Mass }):batch(function() end)
      other:close()
      return tonumber(ffi.typeof("struct { int x; }"))
    end
    use()
    local first, second = use(), use()
    assert.equal(tonumber(ffi.typeof("struct { int x; }")) - second, second - first)
  end)

  it("of C's is found by name, and an opaque one keeps its alignment", function()
    -- As a host would, through the module's own table of the core's functions.
    local C = debug.getregistry()["weft.loaded"]["weft.core"]
    local desc = ffi.new("weft_type_desc", { name = "Blob", size = 512, alignment = 256 })
    assert.equal(0, C.weft_type_declare(world["#world"].pointer, desc, nil))
    local Blob, rows = world:find("Blob"), 0
    world:spawn_many(100, { [Blob] = true })
    world:query({ Blob }):each(function(blob)
      rows = rows + (ffi.cast("uintptr_t", ffi.cast("const void *", blob)) % 256 == 0 and 1 or 0)
    end)
    assert.equal(100, rows)
    raises(function()
      world:spawn({ [Blob] = { x = 1 } })
    end, "Blob is opaque")
  end)

  it("is refused by another world", function()
    local Foreign = weft.world():tag("Foreign")
    raises(function()
      world:spawn({ [Foreign] = true })
    end, "tag Foreign belongs to another world")
  end)

  it("is no view of its data", function()
    local Score = world:resource("Score", "int points;")
    raises(function()
      Score.points = 1
    end, "resource Score is a handle")
  end)

  it("of a grid takes an origin in either form, and refuses an absurd size", function()
    local Position = world:component("Position", "float x, y;")
    for _, columns in ipairs({ 0, 1e9, 0 / 0 }) do
      raises(function()
        world:grid({ position = Position, cell_size = 1, columns = columns, rows = 1 })
      end, "columns")
    end
    raises(function()
      world:grid({ position = Position, cell_size = 0, columns = 1, rows = 1 })
    end, "cell_size")
    for _, origin in ipairs({ { -10, -20 }, { x = -10, y = -20 } }) do
      world:grid({ position = Position, cell_size = 10, columns = 4, rows = 4, origin = origin })
      assert.same({ 1, 2 }, { world:cell_of(0, 0) })
    end
  end)
end)
