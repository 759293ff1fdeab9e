local Folder = require("tests.lua.loader.folder")
local support = require("tests.lua.examples.support")

local function refused(example, words, ...)
  local status, output = support.command(example, "--ticks 1 -- " .. words)
  assert.equal(1, status, output)
  support.contains(output, ...)
end

describe("an example", function()
  for _, example in ipairs({ "ants", "boids", "heat", "paths", "skinning", "strategy" }) do
    it("names an unknown option and lists those of " .. example, function()
      refused(example, "--nope", 'unknown option "--nope"', "--png FILE")
    end)
  end

  it("refuses a missing or bad value", function()
    refused("ants", "stray", 'unknown option "stray"')
    refused("ants", "--png", "--png needs a value")
    refused("ants", "--png --native", "--png needs a value")
    for _, word in ipairs({ "many", "1.5", "-1", "1e9", "nan" }) do
      refused("ants", "--ants " .. word, "--ants takes a whole number from 0 to", word)
    end
  end)

  it("says why it cannot write its picture #posix", function()
    refused("paths", "--walkers 1 --png absent/out.png", "cannot write absent/out.png", "No such")
  end)

  it("says what to install when libpng is missing", function()
    local png = dofile((support.path("common"):gsub("main%.lua$", "png.lua")))
    png.libraries = { "weft_no_such_library" }
    local loaded, message = pcall(png.writer, "out.png")
    assert.is_false(loaded)
    support.contains(message, "needs libpng", "libpng16-16")
  end)

  it("survives a reload unchanged", function()
    local sizes = { ants = "--ants 100", heat = "--rows 2", paths = "--walkers 5" }
    for example, words in pairs(sizes) do
      local world, schedule = support.play(example, 1, words)
      assert(world:reload())
      assert(schedule:run(1 / 60))
      assert.equal(support.play(example, 2, words):hash(), world:hash(), example)
    end
  end)

  it(
    "draws only in a terminal, where it has the same hash and leaves the cursor shown #desktop",
    function()
      local words = "--ticks 20 --hash -- --walkers 10"
      local _, piped = support.command("paths", words)
      assert.is_nil(piped:find("\27"))

      -- util-linux's `script` gives a command a terminal.
      local program = Folder.quote(os.getenv("WEFT_BUILD_DIR") .. "/bin/weft")
      local command = ("%s run %s %s"):format(program, Folder.quote(support.path("paths")), words)
      local line = "TERM=xterm script -qec %s /dev/null </dev/null"
      local pipe = assert(io.popen(line:format(Folder.quote(command))))
      local drawn = pipe:read("*a")
      pipe:close()
      support.contains(drawn, "▀", "20 ticks", piped:match("%x+$"))
      assert.equal("h", drawn:match("^.*\27%[%?25(.)"))
    end
  )
end)
