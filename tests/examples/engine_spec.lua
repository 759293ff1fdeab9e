-- Drives examples/engine on SDL's video driver that has no screen.

local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")

local SOURCE = os.getenv("WEFT_SOURCE_DIR") or "."
local PROGRAM = (os.getenv("WEFT_BUILD_DIR") or "") .. "/tests/host/engine"

local built = io.open(PROGRAM)
if not (built and built:close()) then
  pending("examples/engine needs SDL2, oneTBB and a C++ compiler")
  return
end

describe("examples/engine #posix #desktop", function()
  local folder, process

  local function start(words)
    local command = "SDL_VIDEODRIVER=dummy SDL_RENDER_DRIVER=software %s %s"
    process = Process.start(folder, command:format(Folder.quote(PROGRAM), words), "env")
    return process
  end

  local function play(words)
    local status, output = start(words):finish()
    assert.equal(0, status, output)
    assert.matches("2 textures in use\n0 textures left$", output)
    return output
  end

  before_each(function()
    folder = Folder.new()
  end)

  after_each(function()
    process:kill()
    folder:remove()
  end)

  it("goes on from its save in another process, at any number of threads", function()
    local first = play("--threads 4 --press 4:F5 --press 7:Escape")
    local second = play("--threads 1 --press 1:F9 --press 4:Escape")
    assert.equal(
      assert(first:match("saved (at tick 4, hash %x+)")),
      second:match("loaded ([^\n]+)")
    )
    assert.equal(assert(first:match("quit (at tick 7, hash %x+)")), second:match("quit ([^\n]+)"))
  end)

  it("reloads its script and its library while it runs", function()
    local function compile(turns)
      local command = "c++ -std=c++17 -shared -fPIC -I%s/engine/include -DTURNS_PER_SECOND=%d"
        .. " %s/examples/engine/spin.cpp -o %s"
      local source = Folder.quote(SOURCE)
      assert.equal(
        0,
        os.execute(command:format(source, turns, source, Folder.quote(folder:path("spin.so"))))
      )
    end
    local file = assert(io.open(SOURCE .. "/examples/engine/game.lua"))
    local script = file:read("*a")
    file:close()
    local watching = script:gsub(
      "end\n$",
      [[
      local said
      schedule:system("watch", { run = function()
        local y = world:get(1, Transform).matrix[0][1]
        if (y ~= 0) ~= said then print(y ~= 0 and "turning" or "straight") io.flush() end
        said = y ~= 0
      end })
    end]]
    )

    compile(0)
    folder:write("game.lua", script)
    start("--script game.lua --library ./spin.so --threads 3"):await("^started")
    folder:replace("game.lua", "return function(")
    process:await("game.lua:1:")
    folder:replace("game.lua", watching)
    assert.equal("straight", process:await("^%l+$"))
    compile(1)
    assert.equal("turning", process:await("^%l+$"))
    process:signal("INT")
    local status, output = process:finish()
    assert.equal(0, status, output)
    assert.matches("0 textures left$", output)
  end)
end)
