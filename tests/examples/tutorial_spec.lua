-- Follows docs/tutorial.md as a reader would, block by block, and expects what the page shows.

local Folder = require("tests.lua.loader.folder")
local Process = require("tests.lua.cli.process")
local pages = require("tests.docs.pages")

local function literally(text)
  return (text:gsub("%p", "%%%0"))
end

describe("the tutorial #desktop", function()
  local folder, script, watcher

  local function extended(piece)
    return script and script:gsub("end\n$", "") .. "\n" .. piece .. "end\n" or piece
  end

  -- By the word after a block's opening fence.
  local steps = {}

  function steps.lua(piece)
    script = extended(piece)
    folder:replace("game.lua", script)
  end

  -- The next piece is added to the script as it was before.
  steps["lua mistake"] = function(piece)
    folder:replace("game.lua", extended(piece))
  end

  function steps.console(transcript)
    local command, shown = transcript:match("^%$ ([^\n]+)\n(.*)$")
    local bin = Folder.quote(os.getenv("WEFT_BUILD_DIR") .. "/bin")
    local text = "cd %s && PATH=%s:$PATH && (%s) 2>&1"
    local pipe = assert(io.popen(text:format(Folder.quote(folder.root), bin, command)))
    local output = pipe:read("*a")
    pipe:close()
    assert.equal(shown, output, command)
  end

  -- The game prints its own lines in between.
  function steps.text(shown)
    for line in shown:gmatch("[^\n]+") do
      watcher:await("^" .. literally(line) .. "$")
    end
  end

  steps["console watch"] = function(transcript)
    local words, shown = transcript:match("^%$ weft ([^\n]+)\n(.*)$")
    watcher = Process.start(folder, words)
    steps.text(shown)
  end

  function steps.diff(changes)
    for old, new in changes:gmatch("%-([^\n]+)\n%+([^\n]+)\n") do
      local first, last = script:find(old, 1, true)
      assert(first, "the script has no line " .. old)
      script = script:sub(1, first - 1) .. new .. script:sub(last + 1)
    end
    folder:replace("game.lua", script)
  end

  before_each(function()
    folder = Folder.new()
  end)

  after_each(function()
    if watcher then
      watcher:kill()
    end
    folder:remove()
  end)

  it("prints what it says it prints", function()
    for kind, text in pages.blocks("docs/tutorial.md") do
      assert(steps[kind], "a block of unknown kind: " .. kind)(text)
    end
    watcher:signal("INT")
    local status, output = watcher:finish()
    assert.equal(0, status, output)
    assert.equal(1, select(2, output:gsub("The sky is falling", "")), output)
    assert.truthy(output:find("\n10000 meteors"), output)
  end)
end)
