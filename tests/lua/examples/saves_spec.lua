-- Every example's script is fit for saving, rollback and debugging.

local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local support = require("tests.lua.examples.support")

local SMALL = {
  ants = "--ants 1000",
  boids = "--boids 300",
  heat = "--rows 3",
  paths = "--walkers 20",
  rollback = "--length 20 --enemies 20",
  skinning = "--meshes 2",
  strategy = "--units 200",
  survivors = "--enemies 100",
}

-- The command is a process of its own, whose JIT is on.
if not support.compiles then
  pending("the examples' saves are tested once, with the JIT on")
  return
end

describe("the example #slow", function()
  local folder

  local function weft(command, example, words)
    local script = Folder.quote(support.path(example))
    local line = ("%s %s %s -- %s"):format(command, script, words, SMALL[example])
    local status, output = Process.start(folder, line):finish()
    assert.equal(0, status, output)
    return output
  end

  before_each(function()
    folder = Folder.new()
  end)

  after_each(function()
    folder:remove()
  end)

  for example in pairs(SMALL) do
    it(example .. " passes weft verify, and resumes to the hash of an unbroken run", function()
      support.contains(weft("verify", example, "--ticks 8"), ": ok")
      local hash = weft("run", example, "--ticks 30 --threads 1 --hash"):match("%x+$")
      weft("run", example, "--ticks 17 --threads 2 --save half")
      assert.equal(
        hash,
        weft("run", example, "--ticks 13 --threads 3 --resume half --hash"):match("%x+$")
      )
    end)

    it(example .. " has the same hash with --debug", function()
      local hash = weft("run", example, "--ticks 8 --threads 2 --hash"):match("%x+$")
      assert.equal(hash, weft("run", example, "--ticks 8 --debug --hash"):match("%x+$"))
    end)
  end

  it("rollback ends with one hash, also where the link is slower than its window", function()
    for _, words in ipairs({ "", "--delay 20 --jitter 9 --loss 60" }) do
      local status, output =
        support.command("rollback", "--threads 2 -- --length 150 --enemies 100 " .. words)
      assert.equal(0, status, output)
      local hash, peers = output:match("no link: (%x+)"), 0
      for own, rollbacks, lost in output:gmatch("(%x+), after (%d+) [^;]*; (%d+) packets") do
        assert.same({ hash, true, true }, { own, tonumber(rollbacks) > 3, tonumber(lost) > 3 })
        peers = peers + 1
      end
      assert.equal(2, peers)
    end
  end)
end)
