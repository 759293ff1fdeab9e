-- Plays a copy of examples/love in a real LÖVE, on a display of its own, with real key presses.

local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local support = require("tests.lua.support")
local weft = require("weft")

local quote = Folder.quote

local function succeeds(command)
  local status = os.execute(command)
  return status == 0 or status == true
end

for _, program in
  ipairs(os.getenv("WEFT_TEST_EMULATOR") and {} or { "love", "xvfb-run", "xdotool", "zip" })
do
  if not succeeds("command -v " .. program .. " >/dev/null") then
    assert(not os.getenv("CI"), program .. " is missing, and CI skips nothing")
    pending("LÖVE is not tested, since " .. program .. " is missing")
    return
  end
end

-- A build without threads has only the one.
local THREADS = weft.world({ threads = 3 }):thread_count()
local WORKERS = ("^workers %d of %d compile$"):format(support.compiles and THREADS or 0, THREADS)

describe("the LÖVE example #desktop", function()
  local folder, game, display

  before_each(function()
    folder = Folder.new()
    assert(succeeds("cp -RL examples/love " .. quote(folder:path("game"))))
    assert(os.rename(folder:path("game/game.lua"), folder:path("game/real_game.lua")))
    assert(succeeds("cp tests/examples/love/probe.lua " .. quote(folder:path("game/game.lua"))))
    folder:write("game/edition.lua", 'return "first"')
    if not support.compiles then
      folder:write("game/conf.lua", "jit.off() " .. folder:read("game/conf.lua"))
    end
  end)

  after_each(function()
    if game then
      game:kill()
    end
    game = folder:remove()
  end)

  local function start(name)
    -- Only a wait that would never end meets the timeout. It spares xvfb-run, which then cleans up.
    local love = ("echo $$ $DISPLAY $XAUTHORITY; exec love %s --threads 3 --enemies 100"):format(
      name
    )
    local command = "cd %s && XDG_DATA_HOME=$PWD SDL_VIDEODRIVER=x11 "
      .. "xvfb-run -a timeout -s KILL 240 sh -c %s 2>&1; echo exit $?"
    local pipe = assert(io.popen(command:format(quote(folder.root), quote(love))))
    game = setmetatable({ pipe = pipe, lines = {} }, Process)
    local pid, number, authority = game:await("^(%d+) (:%d+) (.+)$")
    game.pid = tonumber(pid)
    display = ("DISPLAY=%s XAUTHORITY=%s "):format(number, quote(authority))
  end

  local function await_the_first_frames()
    game:await(WORKERS)
    game:await("^player 0 0$")
    game:await("^edition first at tick 0$")
    game:await("^sprites drawn$")
  end

  local function keys(words)
    -- With no window manager, the keys go to the window under the pointer.
    assert(succeeds(display .. "xdotool mousemove 320 240 " .. words))
  end

  local function worker_ids()
    local pipe = assert(io.popen(("grep -l '^weft' /proc/%d/task/*/comm"):format(game.pid)))
    local ids = {}
    for id in pipe:read("*a"):gmatch("task/(%d+)") do
      ids[#ids + 1] = id
    end
    pipe:close()
    return ids
  end

  local function restart()
    local before = worker_ids()
    keys("key F5")
    await_the_first_frames()
    local after = worker_ids()
    assert.same({ THREADS - 1, THREADS - 1 }, { #before, #after })
    for _, id in ipairs(before) do
      assert.is_nil(io.open(("/proc/%d/task/%s/comm"):format(game.pid, id)))
    end
  end

  local function walk_and_quit()
    keys("keydown Right")
    game:await("^player 1 0$")
    keys("keyup Right keydown w")
    game:await("^player 1 %-1$")
    keys("keyup w keydown Escape")
    local status, output = game:finish()
    assert.equal(0, status, output)
    assert.is_nil(output:find("advice"), output)
  end

  local function edit(name, old, new)
    local text = folder:read(name)
    local first, last = text:find(old, 1, true)
    folder:replace(name, text:sub(1, first - 1) .. new .. text:sub(last + 1))
  end

  it("plays from a folder, through reloads, a typo and a fault", function()
    start("game")
    await_the_first_frames()

    edit("game/edition.lua", "first", "second")
    assert.is_true(tonumber(game:await("^edition second at tick (%d+)$")) > 0)

    edit("game/edition.lua", "return", "retrun")
    support.contains(game:await("^screen (.*)"), "The reload failed", "edition.lua:1:")
    edit("game/edition.lua", 'retrun "second"', 'return "third"')
    game:await("^edition third")

    edit("game/arena/motion.lua", "velocity.y", "velocity.z")
    local shown = game:await("^screen (.*)")
    support.contains(shown, "has stopped", '"move"', "arena/motion.lua:", 'no field "z"')
    edit("game/arena/motion.lua", "velocity.z", "velocity.y")
    walk_and_quit()
  end)

  it("saves, loads after a restart, and rewinds", function()
    start("game")
    await_the_first_frames()
    keys("key F9")
    support.contains(game:await("^screen (.*)"), "goes on as it was", "cannot open")
    keys("keydown Right")
    game:await("^player 1 0$")
    keys("keyup Right key F6 keydown w")
    game:await("^player 1 %-1$")
    keys("keyup w")
    restart()
    keys("key F9")
    local saved = tonumber(game:await("^restored player 1 0 at tick (%d+), 0 without a sprite$"))

    -- By then the history has more than one snapshot to go back through.
    game:await("^ten ticks after the restore$")
    keys("keydown s")
    game:await("^player 1 1$")
    keys("keyup s keydown r")
    local ticks = {}
    repeat
      ticks[#ticks + 1] = tonumber(game:await("^restored player .* at tick (%d+), 0 without"))
    until ticks[#ticks] == ticks[#ticks - 1]
    assert.is_true(ticks[#ticks] >= saved and ticks[#ticks] < ticks[1])
    keys("keyup r keydown Escape")
    local status, output = game:finish()
    assert.equal(0, status, output)
  end)

  it("plays from an archive, and joins its workers when it restarts", function()
    assert(succeeds(quote(folder:path("game/pack")) .. " " .. quote(folder:path("game.love"))))
    assert(succeeds("rm -r " .. quote(folder:path("game"))))
    start("game.love")
    await_the_first_frames()
    restart()
    walk_and_quit()
  end)

  it("joins them too if the game never closes its world", function()
    edit("game/main.lua", "function love.quit()", "function love.unused()")
    start("game")
    await_the_first_frames()
    restart()
    walk_and_quit()
  end)
end)
