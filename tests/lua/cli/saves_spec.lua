local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local json = require("dkjson")
local support = require("tests.lua.support")

-- More systems go between "drift" and "last".
local GAME = [[
local weft = require("weft")
return function(world, schedule)
  local Position = world:component("Position", "float x, y;")
  local Cells, progress = world:buffer("Cells", "int", 4), world:state("progress", { ticks = 0 })
  local first = world:resource("First", "weft_ref entity;")
  schedule:startup("populate", function()
    world:write(first).entity = world:spawn({ [Position] = {} })
    world:spawn_many(2000, { [Position] = {} })
  end)
  local function position() return world:mut(world:read(first).entity, Position) end
  schedule:query_system("drift", { query = { weft.mut(Position) }, parallel = true,
    each = function(ctx, p) p.x = p.x + ctx:random() end })
  %s
  schedule:system("last", { run = function()
    progress.ticks = progress.ticks + 1 print("noise") end })
end
]]

describe("the weft command", function()
  local folder

  local function weft(words)
    return Process.start(folder, words):finish()
  end

  local function output(words)
    local status, text = weft(words)
    assert.equal(0, status, text)
    return text
  end

  before_each(function()
    folder = Folder.new()
    folder:write("game.lua", GAME:format(""))
  end)

  after_each(function()
    folder:remove()
  end)

  it("resumes from a save to the state of an unbroken run", function()
    local hash = output("run game.lua --seed 3 --ticks 5 --save whole --hash"):match("%x+$")
    output("run game.lua --seed 3 --ticks 2 --save part --threads 1")
    local words = "run game.lua --resume part --ticks 3 --save part --hash --threads 3 --watch"
    assert.equal(hash, output(words):match("%x+$"))
    assert.equal("", output("diff whole part"))
  end)

  it("dumps and compares links and names", function()
    folder:write(
      "links.lua",
      [[
      return function(world, schedule)
        local Owns = world:relation("Owns", { fields = "int n;", many = true })
        local Follows, Box = world:relation("Follows"), world:prefab("Box")
        schedule:system("trade", { run = function(ctx)
          local owner, box = world:lookup("Zo\195\171") or world:spawn(), world:spawn(Box)
          world:set_name(owner, ctx.tick == 0 and "Zo\195\171" or '\255"')
          world:link(owner, Owns, box, { n = ctx.tick })
          world:link(owner, Follows, box)
          world:set_enabled(box, false)
        end })
      end]]
    )
    output("run links.lua --ticks 1 --save first")
    output("run links.lua --ticks 2 --save second")
    local entities = json.decode(output("dump second")).entities
    assert.same({
      Owns = { { target = 2, fields = { n = 0 } }, { target = 3, fields = { n = 1 } } },
      Follows = { { target = 3 } },
    }, entities[1].components)
    assert.equal('?"', entities[1].name)
    assert.same({ ["weft.Disabled"] = true }, entities[2].components)
    local _, text = weft("diff first second")
    support.contains(text, 'entity 1, name: "Zo\195\171" -> ', "Follows[0].target: 2 -> 3")
  end)

  it("dumps and compares strings, enums and lists, whatever their bytes", function()
    folder:write(
      "text.lua",
      [[
      return function(world, schedule)
        world:struct("Item", "string name; float weight;")
        local Hero = world:component("Hero", "string name; enum { idle, flee } state; Item bag[];")
        local hero = world:resource("Ids", "weft_ref all[];")
        schedule:startup("spawn", function()
          local name = 'Zo\195\171 \255"<script>\0'
          world:write(hero).all:push(world:spawn({ [Hero] = { name = name } }))
        end)
        schedule:system("loot", { run = function(ctx)
          local row = world:mut(world:read(hero).all[0], Hero)
          row.bag:push({ name = "coin", weight = 0.1 })
          row.state = ctx.tick > 0 and "flee" or "idle"
        end })
      end]]
    )
    output("run text.lua --ticks 1 --save first")
    output("run text.lua --resume first --ticks 1 --save second")
    local dump = assert(json.decode(output("dump first")))
    assert.same({
      name = 'Zo\195\171 ?"<script>\0',
      state = "idle",
      bag = { { name = "coin", weight = 0.1 } },
    }, dump.entities[1].components.Hero)
    assert.same({ "idle", "flee" }, dump.types[2].fields[2].names)
    assert.equal("string", dump.types[2].fields[3].element.fields[1].type)
    local status, text = weft("diff first second")
    assert.equal(1, status)
    support.contains(
      text,
      'entity 1, Hero.state: "idle" -> "flee"',
      "entity 1, length of Hero.bag: 1 -> 2",
      'entity 1, Hero.bag[1].name: absent -> "coin"'
    )
    output("verify text.lua --ticks 3")
  end)

  it("keeps the old save if the run fails, and says when it cannot read or write", function()
    folder:write("old", "precious")
    folder:write("bad.lua", GAME:format("schedule:system('fuse', { run = error })"))
    for words, message in pairs({
      ["run bad.lua --ticks 1 --save old"] = "old was not written",
      ["run game.lua --ticks 1 --resume old --save old"] = 'cannot read "old"',
      ["run game.lua --ticks 1 --save absent/new"] = 'cannot save to "absent/new"',
      ["dump old"] = 'cannot read "old"',
      ["diff absent old"] = 'cannot open "absent"',
    }) do
      local status, text = weft(words)
      assert.equal(1, status, text)
      support.contains(text, message)
    end
    assert.equal("precious", folder:read("old"))
    for _, words in ipairs({
      "dump",
      "dump a b",
      "diff a",
      "verify game.lua",
      "run game.lua --save",
    }) do
      assert.equal(2, (weft(words)), words)
    end
  end)

  it("saves whole ticks after Ctrl-C", function()
    local slow = [[schedule:system("slow", { run = function(ctx)
      if ctx.tick == 0 then
        print("waiting") io.stdout:flush() repeat until io.open("go") end end })]]
    folder:write("game.lua", GAME:format(slow))
    local process = Process.start(folder, "run game.lua --save stopped")
    process:await("^waiting$")
    process:signal("INT")
    folder:write("go", "")
    assert.equal(0, (process:finish()))
    local save = json.decode(output("dump stopped"))
    assert.same({ { 1 }, 1 }, { save.ticks, save.states.progress.ticks })
  end)

  it("dumps a save as JSON, without its script", function()
    folder:write("class.lua", "return { __index = print }")
    folder:write(
      "all.lua",
      [[return function(world, schedule)
      local Unit = world:component("Unit",
        "float f, n; double d, bad; uint64_t big; char name[8]; bool on[2];")
      local Tag, Bag, Hit = world:tag("Tag"), world:object("Bag"), world:event("Hit", "int n;")
      local Map, Camera = world:buffer("Map", "short", 2), world:resource("Camera", "int x;")
      world:resource("Score", "int n;", { n = 3 })
      world:exclude(Camera)
      schedule:startup("make", function()
        local loop = setmetatable({ [2.5] = false }, require("class"))
        loop.self, world:state("s").loop = loop, loop
        local parent = world:spawn({ [Tag] = true, [Bag] = { n = 2, list = { "a", 1LL } } })
        local unit = { f = 0.1, n = 7, d = 0.1 + 0.2, bad = -1 / 0, big = -1ULL,
          name = '"\n\255é', on = { true } }
        world:set_parent(world:spawn({ [Unit] = unit }), parent)
        world:write(Map)[1] = -4
        world:emit(Hit, { n = 9 })
      end)
    end]]
    )
    output("run all.lua --ticks 1 --seed 8 --save all")
    local text = output("dump all")
    local save = assert(json.decode(text, 1, "null"))
    local parent, child = save.entities[1], save.entities[2]
    support.contains(text, '"big":18446744073709551615')
    child.components.Unit.big = nil
    local unit =
      { f = 0.1, n = 7, d = 0.1 + 0.2, bad = "-inf", name = '"\n?é', on = { true, false } }
    assert.same({ id = child.id, parent = parent.id, components = { Unit = unit } }, child)
    assert.same({ Tag = true, Bag = { n = 2, list = { "a", 1 } } }, parent.components)
    assert.same({ 8, { 1 }, { Map = { 0, -4 } } }, { save.seed, save.ticks, save.buffers })
    assert.same({ Camera = "null", Score = { n = 3 } }, save.resources)
    assert.same({ Hit = { first = 0, values = { { n = 9 } } } }, save.events)
    assert.same({ name = "name", type = "char", count = 8 }, save.types[1].fields[6])
    assert.same({ s = { loop = { ["$table"] = 0 } } }, save.states)
    local entries = { { 2.5, false }, { "self", { ["$table"] = 0 } } }
    assert.same({ { metatable = { ["$class"] = "class" }, pairs = entries } }, save.tables)
  end)

  it("lists the differences between two saves", function()
    output("run game.lua --ticks 1 --save a")
    folder:write(
      "game.lua",
      GAME:format([[schedule:system("nudge", { run = function()
      position().y, world:write(Cells)[2], progress.name = 0.5, 3, "a\27b" end })]])
    )
    output("run game.lua --ticks 1 --save b")
    local status, text = weft("diff a b")
    assert.equal(1, status)
    local lines = "^entity %d+, Position.y: 0 %-> 0.5\nCells%[2%]: 0 %-> 3\n"
    assert.matches(lines .. 'state progress.name: absent %-> "a\\027b"$', text)
  end)

  describe("verifies #slow", function()
    local function finds(systems, ...)
      folder:write("game.lua", GAME:format(systems))
      local status, text = weft("verify game.lua --ticks 6")
      assert.equal(1, status, text)
      support.contains(text:gsub("%s+", " "):gsub("entity %d+", "entity N"), ...)
    end

    it("a sound script, in silence", function()
      assert.matches(
        "^game.lua: ok, all runs agree on 6 ticks$",
        output("verify game.lua --ticks 6")
      )
    end)

    it("a zero that loses its sign, on a processor where one can", function()
      local systems = [[schedule:query_system("round", { query = { weft.mut(Position) },
        each = function(_, p) local y = math.floor(p.x / 8) * -1 p.y = %s end })]]
      local zero = 0
      if 1 / -zero > 0 then
        finds(systems:format("y"), 'system: "round"', "Position.y", "drop its sign")
      end
      folder:write(
        "game.lua",
        GAME:format(systems:format(1 / -zero > 0 and "y == 0 and 0 or y" or "y"))
      )
      support.contains(output("verify game.lua --ticks 6"), "all runs agree")
    end)

    it("state in an upvalue", function()
      local systems = [[local n = 0 schedule:system("count", { run = function(ctx)
        if ctx.tick >= 2 then n = n + 1 position().y = n end end })]]
      local values = "values: 2, where the first run has 1"
      finds(
        systems,
        "rollback",
        "tick: 2",
        'system: "count"',
        "entity N, Position.y",
        values,
        "upvalue"
      )
    end)

    it("state in an upvalue of a system that gives commands", function()
      local systems = [[local done schedule:system("once", { reads = { first }, run = function(ctx)
        if not done then ctx:destroy(ctx:read(first).entity) end done = true end })]]
      finds(systems, "tick: 0", 'system: "once"', "entity N", "alive, where the first run has dead")
    end)

    for _, clock in ipairs({ "os.clock()", "os.time()", "math.floor(weft.clock())" }) do
      it("a read of " .. clock, function()
        local systems = [[schedule:system("stamp", { run = function(ctx)
          if ctx.tick == 3 then progress.at = %s end end })]]
        finds(
          systems:format(clock),
          "tick: 3",
          'system: "stamp"',
          "state progress.at",
          "reads a clock"
        )
      end)
    end

    it("a read of the clock while the script loads", function()
      finds("progress.began = os.time()", "before the first", "top level", "state progress.began")
    end)

    it("two chunks that write one element", function()
      local systems = [[schedule:chunked_system("claim", { chunks = 2, writes = { Cells },
        execute = function(ctx) ctx:write(Cells)[1] = ctx.chunk_index + 1 end })]]
      finds(systems, "tick: 0", 'system: "claim"', "where: Cells[1]", "Two chunks")
    end)

    it("a body that depends on the threads #threads", function()
      local systems =
        [[schedule:system("peek", { run = function(ctx) position().y = ctx.thread_count end })]]
      finds(systems, "several threads", 'system: "peek"', "4, where the first run has 1")
    end)

    it("a run that fails where the first does not", function()
      local systems = [[local seen = {} schedule:system("guard", { run = function(ctx)
        assert(not seen[ctx.tick], "twice") seen[ctx.tick] = true end })]]
      finds(systems, "rollback", 'system "guard" failed', "twice")
    end)
  end)
end)
