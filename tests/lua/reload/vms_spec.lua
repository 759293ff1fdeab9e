local Folder = require("tests.lua.loader.folder")
local Game = require("tests.lua.reload.game")
local support = require("tests.lua.support")
local weft = require("weft")

-- Each thread runs one chunk, and logs `word` and how often its VM has run.
local function on_every_thread(threads, word)
  return ([[
    local THREADS, meet = %d, require("tests.lua.support").meet
    local Flags, Runs = world:buffer("Flags", "int", THREADS), world:buffer("Runs", "int", THREADS)
    schedule:system("clear", { run = function()
      for index = 0, THREADS - 1 do world:write(Flags)[index] = 0 end
    end })
    schedule:chunked_system("all", { chunks = THREADS, writes = { Flags, Runs },
      execute = function(ctx)
        for other = 0, THREADS - 1 do meet(ctx, Flags, ctx.chunk_index, other) end
        ctx.scratch.runs = (ctx.scratch.runs or 0) + 1
        ctx:write(Runs)[ctx.thread_index] = ctx.scratch.runs
      end })
    schedule:system("show", { run = function()
      for index = 0, THREADS - 1 do log[#log + 1] = %q .. world:read(Runs)[index] end
    end })
  ]]):format(threads, word)
end

-- Code that holds a load until workers have begun spares for the first VMs. The deadline only ends
-- a test that has failed.
local function await_spares(count)
  return ([[
    local workers, deadline = world["#world"].workers, weft.clock() + 60
    for index = 0, %d - 1 do
      while workers[index].spare == nil do assert(weft.clock() < deadline, "no spare") end
    end
  ]]):format(count)
end

describe("a reload", function()
  for _, threads in ipairs({ 2, 5 }) do
    it(("takes VMs that were loaded meanwhile, on %d threads #threads"):format(threads), function()
      local function all(word)
        return word:rep(threads, " ")
      end
      local options = { threads = threads, share_always = true }
      local game = Game.start(on_every_thread(threads, "old"), nil, options)
      local workers = game.world["#world"].workers
      assert.equal(all("old1"), game:run())

      support.contains(select(2, game:reload(await_spares(threads) .. "error('typo')")), "typo")
      assert.equal(all("old2"), game:run())
      local spare = workers[0].spare
      assert(game:reload(on_every_thread(threads, "new")))
      assert.is_true(spare ~= nil and workers[0].state == spare)
      assert.equal(all("new1"), game:run())

      for _ = 1, 3 do
        assert(game:reload(await_spares(threads) .. on_every_thread(threads, "next")))
        assert.equal(all("next1"), game:run())
      end
      assert.is_nil(game:reload(await_spares(threads) .. "error('typo')"))
      game:close()
    end)
  end

  it("has an idle worker close the owner thread's old VM #threads", function()
    local folder = Folder.new()
    local game = Game.start(([[
      schedule:chunked_system("keep", { chunks = 1, execute = function(ctx)
        local proxy, thread = newproxy(true), ctx.thread_index
        ctx.scratch.proxy, getmetatable(proxy).__gc = proxy, function()
          local file = io.open(%q, "a")
          file:write(thread, " ", select(2, pcall(math.random)))
          file:close()
        end
      end })]]):format(folder:path("notes")))
    game:run()
    assert(game:reload(await_spares(1)))
    local first, deadline = game.world["#world"].workers[0], weft.clock() + 60
    while first.retired ~= nil do
      assert(weft.clock() < deadline, "the old VM stayed")
    end
    assert.matches("^0 .*no body is running$", folder:read("notes"))
    folder:remove()
    game:close()
  end)

  it("lets its script close the Lua state while workers load VMs #threads", function()
    local program = [[
      local Game = require("tests.lua.reload.game")
      local game = Game.start(%q, nil, { threads = 2, share_always = true })
      game:run()
      game:reload(%q)
      os.exit(1)]]
    local output, done = support.process(
      program:format(on_every_thread(2, "old"), await_spares(2) .. "os.exit(0, true)")
    )
    assert.same({ "", true }, { output, done })
  end)

  it("has a worker close its old VM before it runs new code, or else the world #threads", function()
    local folder = Folder.new()
    local function version(name)
      return ([[
        local Flags, meet = world:buffer("Flags", "int", 2), require("tests.lua.support").meet
        local function note(word)
          local file = io.open(%q, "a")
          file:write(word, " ")
          file:close()
        end
        schedule:system("clear", { run = function()
          world:write(Flags)[0], world:write(Flags)[1] = 0, 0
        end })
        schedule:chunked_system("both", { chunks = 2, writes = { Flags }, execute = function(ctx)
          meet(ctx, Flags, ctx.chunk_index, 1 - ctx.chunk_index)
          if ctx.thread_index == 1 then
            note("run")
            ctx.scratch.last_word = newproxy(true)
            getmetatable(ctx.scratch.last_word).__gc = function() note(%q) end
          end
        end })]]):format(folder:path("notes"), name)
    end
    local own = Game.start(version("first"))
    own:run()
    assert(own:reload(version("second")))
    assert(own.world:reload())
    own:run()
    assert(own.world:reload())
    own:close()
    local words = folder:read("notes")
    folder:remove()
    assert.equal("run first run second ", words)
  end)

  local on_linux = jit.os == "Linux" and it or pending

  on_linux("gives back the memory of a large worker VM #desktop", function()
    local function resident_pages()
      local file = assert(io.open("/proc/self/statm"))
      local pages = file:read("*a"):match("%d+ (%d+)")
      file:close()
      return tonumber(pages)
    end
    local game = Game.start(
      [[schedule:chunked_system("hoard", { chunks = 1, execute = function(ctx)
        for index = 1, 1e6 do ctx.scratch[index] = {} end
      end })]],
      nil,
      {}
    )
    local before = resident_pages()
    game:run()
    local growth = resident_pages() - before
    assert(game:reload("schedule:chunked_system('idle', { chunks = 1, execute = function() end })"))
    game:run()
    assert.is_true(growth > 0 and resident_pages() - before < growth / 2)
    game:close()
  end)
end)
