local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local ffi = require("ffi")
local weft = require("weft")

local GAME = [[
local weft = require("weft")
return function(world, schedule)
  local Count = world:resource("Count", "%s")
  local said
  schedule:system("advance", { writes = { Count }, native = weft.native(%q, "advance") })
  schedule:system("announce", { run = function()
    local count = world:read(Count)
    if count.step ~= said and %s then print("step " .. count.step .. " tick " .. count.ticks) end
    said = count.step
  end })
end]]
local FIELDS, WIDER = "double step, ticks;", "double extra, step, ticks;"

describe("a native library that is rebuilt #posix #desktop", function()
  local folder, process, world

  local function compile(flags)
    local source = Folder.quote(os.getenv("WEFT_SOURCE_DIR") or ".")
    local command = "cc -shared -fPIC -I%s/engine/include %s/tests/lua/reload/versions.c %s -o %s"
    assert.equal(
      0,
      os.execute(command:format(source, source, flags, Folder.quote(folder:path("out"))))
    )
    return folder:read("out")
  end

  local function save_game(fields, announces)
    folder:replace("game.lua", GAME:format(fields, folder:path("lib.so"), tostring(announces)))
  end

  before_each(function()
    folder, process, world = Folder.new(), nil, nil
    folder:write("lib.so", compile(""))
  end)

  after_each(function()
    if process then
      process:kill()
    end
    folder:remove()
  end)

  it("swaps in during --watch, unless it is cut, broken or mismatched", function()
    save_game(FIELDS, true)
    process = Process.start(folder, "run game.lua --watch --rate 500")
    local last = 0
    local function announces(step)
      local said, tick = process:await("^step (%d+) tick (%d+)")
      assert.equal(step, tonumber(said))
      assert.is_true(tonumber(tick) > last)
      last = tonumber(tick)
    end
    announces(1)
    folder:write("lib.so", compile("-DSTEP=2"))
    announces(2)

    local third = compile("-DSTEP=3")
    folder:write("lib.so", third:sub(1, #third / 2))
    save_game(FIELDS, "1")
    process:await("the file is incomplete")
    folder:write("lib.so", compile("-DSTEP=4 -DUNLINKED"))
    process:await("undefined symbol: not_in_any_library")
    folder:write("lib.so", ("no library "):rep(99))
    process:await("cannot load library")
    folder:write("lib.so", compile("-DSTEP=5 '-DFIELDS=" .. WIDER .. "'"))
    process:await("built for other types: Count .* the field step")

    save_game(WIDER, true)
    announces(5)
  end)

  -- Polls for longer than a library must stay unchanged.
  local function poll_a_while()
    for _ = 1, 4 do
      local reloaded, message = world:poll()
      if reloaded ~= false then
        return reloaded, message
      end
      os.execute("sleep 0.06")
    end
    return false
  end

  it("waits while it is half written, and the old code runs on", function()
    save_game(FIELDS, false)
    world = weft.world()
    local schedule = world:load(folder:path("game.lua"))
    local function step()
      assert(schedule:run(1))
      return world:read(world:find("Count")).step
    end
    local second = compile("-DSTEP=2")
    for _, part in ipairs({ "", second:sub(1, 4096), second:sub(1, -2), ("\0"):rep(#second) }) do
      folder:write("lib.so", part)
      assert.is_false(poll_a_while())
      assert.equal(1, step())
    end
    folder:write("lib.so", second)
    assert.is_true(poll_a_while())
    assert.equal(2, step())
    assert.is_false(poll_a_while())

    folder:write("lib.so", compile("-DSTEP=3"))
    folder:replace("game.lua", "return function(")
    assert.is_nil((poll_a_while()))
    assert.equal(2, step())
    schedule:close()
    world:close()
  end)

  it("shares its first version's variables with a later ffi.load", function()
    save_game(FIELDS, false)
    world = weft.world()
    local schedule = world:load(folder:path("game.lua"))
    ffi.cdef("extern int advances;")
    local library = ffi.load(folder:path("lib.so"))
    library.advances = 40
    folder:write("lib.so", "")
    assert(schedule:run(1) and schedule:run(1))
    assert.equal(42, library.advances)
    schedule:close()
    world:close()
  end)

  it("is checked when a system is added outside a load", function()
    world = weft.world()
    world:resource("Count", WIDER)
    local schedule = world:schedule()
    assert.error_matches(function()
      schedule:system("advance", { native = weft.native(folder:path("lib.so"), "advance") })
    end, "built for other types")
    schedule:close()
    world:close()
  end)
end)
