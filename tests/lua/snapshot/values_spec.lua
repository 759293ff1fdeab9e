local Game = require("tests.lua.reload.game")
local ffi = require("ffi")
local support = require("tests.lua.support")
local weft = require("weft")

local raises = support.raises

local function new_world(options)
  local world = weft.world()
  return world, world:object("Thing", options)
end

local function through_bytes(snapshot)
  return weft.snapshot(snapshot:bytes())
end

local function keep(snapshot)
  return snapshot
end

local int64 = ffi.typeof("int64_t")

describe("Lua values in memory", function()
  it("come back as the very tables, functions and userdata that they were", function()
    local world, Thing = new_world()
    local image, walk = newproxy(), coroutine.create(print)
    local sprite = { image = image, frames = { 1, 2 }, walk = walk, draw = print }
    local frames, entity = sprite.frames, world:spawn({ [Thing] = sprite })
    local bare = world:spawn({ [Thing] = image })
    local snapshot = world:snapshot()
    for _ = 1, 2 do
      sprite.image, sprite.frames, sprite.extra, frames[3] = nil, {}, true, 3
      setmetatable(sprite, {})
      world:destroy(entity)
      world:destroy(bare)
      collectgarbage()
      world:restore(snapshot)
      assert.equal(sprite, world:get(entity, Thing))
      assert.same({ image = image, frames = { 1, 2 }, walk = walk, draw = print }, sprite)
      assert.equal(frames, sprite.frames)
      assert.is_nil(getmetatable(sprite))
      assert.equal(image, world:get(bare, Thing))
    end
  end)

  it("include the bytes of C structs and arrays", function()
    local world, other = weft.world(), weft.world()
    local state =
      world:state("s", { at = ffi.new("struct { float x; }", 1), map = ffi.new("int[?]", 3, 7) })
    local snapshot = world:snapshot()
    state.at.x, state.map[2] = 2, 0
    other:restore(snapshot)
    assert.same({ 2, 1, 7 }, { state.at.x, other:state("s").at.x, other:state("s").map[2] })
    world:restore(snapshot)
    assert.same({ 1, 7 }, { state.at.x, state.map[2] })
  end)

  it("are let go with the snapshot that kept them", function()
    local world, Thing = new_world()
    local alive = setmetatable({}, { __mode = "k" })
    local entity = world:spawn({ [Thing] = { {} } })
    alive[world:get(entity, Thing)[1]] = true
    local snapshot = world:snapshot()
    world:destroy(entity)
    collectgarbage()
    assert.truthy(next(alive))
    world:snapshot(snapshot)
    collectgarbage()
    collectgarbage()
    assert.is_nil(next(alive))
  end)

  it("lose a state that a body made since, so that the replay makes it again", function()
    local world, schedule = support.scene()
    schedule:system("count", {
      run = function()
        local counter = world:state("counter", { n = 10 })
        counter.n = counter.n + 1
      end,
    })
    local early = world:snapshot()
    support.run(schedule, 2)
    local late = world:snapshot()
    world:restore(early)
    support.run(schedule)
    assert.equal(11, world:state("counter").n)
    world:restore(late)
    assert.equal(12, world:state("counter").n)
  end)
end)

for way, carry in pairs({ ["in memory"] = keep, ["as bytes"] = through_bytes }) do
  describe("Lua values that go to another world " .. way, function()
    it("keep their cycles and sharing, and a state's table stays the same one", function()
      local world, Thing = new_world()
      local shared = {
        1.5,
        "a\0b",
        false,
        [true] = -0,
        [-2 ^ 53] = math.huge,
        big = ffi.new("uint64_t", 2 ^ 63),
      }
      local state =
        world:state("s", { shared = shared, set = { [shared] = int64(-1) }, nan = 0 / 0 })
      shared.loop, shared.state, shared.kind = shared, state, Thing
      local first, second = world:spawn({ [Thing] = shared }), world:spawn({ [Thing] = false })

      local other, OtherThing = new_world()
      local own = other:state("s", { stale = true })
      other:restore(carry(world:snapshot()))
      local copy = other:get(first, OtherThing)
      assert.is_true(
        copy ~= shared and copy.loop == copy and own.shared == copy and copy.state == own
      )
      assert.is_true(
        copy.big == ffi.new("uint64_t", 2 ^ 63)
          and own.set[copy] == int64(-1)
          and own.nan ~= own.nan
      )
      assert.same({ 1.5, "a\0b", false, math.huge }, { copy[1], copy[2], copy[3], copy[-2 ^ 53] })
      assert.equal(OtherThing, copy.kind)
      assert.is_false(other:get(second, OtherThing))
      assert.is_nil(own.stale)
      assert.same({}, weft.diff(carry(world:snapshot()), other:snapshot()))
    end)

    it("take that world's classes, and those of installed libraries", function()
      local SCRIPT = "world:state('s', {}).Circle = require('shapes').round.Circle"
      local SHAPES = "local C = { area = print } C.__index = C return { round = { Circle = C } }"
      local files = { ["shapes.lua"] = SHAPES }
      local from, to = Game.start(SCRIPT, files).world, Game.start(SCRIPT, files).world
      local state, Circle, List = from:state("s"), to:state("s").Circle, require("pl.List")
      state.disc, state.list = setmetatable({ r = 2 }, state.Circle), List({ 1, 2 })
      state.proxy = setmetatable({}, { __mode = "k", __index = { x = 4 } })
      to:restore(carry(from:snapshot()))
      state = to:state("s")
      assert.is_true(getmetatable(state.disc) == Circle and state.Circle == Circle)
      assert.equal(List, getmetatable(state.list))
      assert.equal(4, state.proxy.x)
    end)

    it("may be a very long chain", function()
      local world, other, link = weft.world(), weft.world(), nil
      for index = 1, 10000 do
        link = { next = link, index = index }
      end
      world:state("chain").first = link
      other:restore(carry(world:snapshot()))
      link = other:state("chain").first
      while link.next do
        link = link.next
      end
      assert.equal(1, link.index)
      link.index = 0
      assert.equal(1, #weft.diff(world:snapshot(), other:snapshot()))
    end)
  end)
end

describe("Lua values in bytes", function()
  it("are refused with their path if they hold code", function()
    local world, Thing = new_world()
    local thing = { parts = { { ["on hit"] = print } } }
    local entity = world:spawn({ [Thing] = thing })
    raises(
      function()
        world:snapshot():bytes()
      end,
      ("Thing of entity %d"):format(entity),
      'Thing.parts[1]["on hit"] is a function',
      "save and load"
    )
    thing.parts = setmetatable({}, { __index = { draw = print } })
    raises(function()
      world:snapshot():bytes()
    end, "Thing.parts<metatable>.__index.draw", "put it in a module")
    thing.parts, world:state("ui").library = nil, os
    raises(function()
      world:save("never-written")
    end, 'the state "ui"', "ui.library", "world:exclude")
    assert.is_nil(io.open("never-written"))
  end)

  it("go through an object's save and load, once for each value, as it was", function()
    local calls = {}
    local converter = {
      save = function(sprite)
        calls[#calls + 1] = "save"
        return { path = sprite.path }
      end,
      load = function(saved)
        calls[#calls + 1] = "load"
        return { path = saved.path, image = newproxy() }
      end,
    }
    local world, Thing = new_world(converter)
    local sprite = { path = "hero.png", image = newproxy() }
    local first, second = world:spawn({ [Thing] = sprite }), world:spawn({ [Thing] = sprite })
    world:state("s").favourite = sprite
    local snapshot = world:snapshot()
    sprite.path = "changed.png"
    local bytes = snapshot:bytes()

    local other, OtherThing = new_world(converter)
    other:restore(weft.snapshot(bytes))
    local loaded = other:get(first, OtherThing)
    assert.same({ "hero.png", "userdata" }, { loaded.path, type(loaded.image) })
    assert.is_true(loaded == other:get(second, OtherThing) and loaded == other:state("s").favourite)
    assert.same({ "save", "load" }, calls)
    raises(function()
      new_world():restore(weft.snapshot(bytes))
    end, '"Thing" has no load')
    raises(function()
      world:object("Half", { save = print })
    end, "load must be a function")
  end)

  it("leave the world as it was if a load fails, or a class is gone", function()
    local world, Thing = new_world({ save = tostring, load = error })
    local state, entity = world:state("s", { n = 1 }), world:spawn({ [Thing] = "broken" })
    local saved = through_bytes(world:snapshot())
    state.n = 2
    world:set(entity, Thing, "whole")
    assert.has_error(function()
      world:restore(saved)
    end)
    assert.same({ 2, "whole" }, { state.n, world:get(entity, Thing) })

    local game = Game.start(
      "world:object('Pet') require('cat')",
      { ["cat.lua"] = "return { __index = print }" }
    )
    game.world:spawn({ [game.world:find("Pet")] = setmetatable({}, package.loaded.cat) })
    saved, package.loaded.cat = through_bytes(game.world:snapshot()), nil
    world:restore(saved, { drop = true })
    world:object("Pet")
    raises(function()
      world:restore(saved)
    end, 'the class "cat", which no loaded module holds')
  end)

  it("are the same for equal worlds", function()
    local texts = {}
    for index, step in ipairs({ 1, -1 }) do
      local world = weft.world()
      for key = -20 * step, 20 * step, step do
        world:state("s")[key], world:state("s")["k" .. key] = { key }, key
      end
      texts[index] = world:snapshot():bytes()
    end
    assert.equal(texts[1], texts[2])
    assert.equal(texts[1], weft.snapshot(texts[1]):bytes())
  end)
end)

describe("a save whose Lua values were tampered with", function()
  local loaded = debug.getregistry()["weft.loaded"]
  local C, format = loaded["weft.core"], loaded["weft.snapshot.format"]

  -- The checksum is that of the new bytes.
  local function with_section(bytes, text)
    local snapshot = weft.snapshot(bytes)
    local section = ffi.new("weft_section", "lua", text, #text)
    assert.equal(0, C.weft_snapshot_set_section(snapshot["#snapshot"].pointer, section))
    return snapshot:bytes()
  end

  local function state_of(item)
    local root = { nil, "x", item, kind = "table", n = 3 }
    local states = { "s", root, kind = "list", n = 2 }
    return format.write({ objects = { kind = "list", n = 0 }, states = states })
  end

  it("cannot name the globals or a standard library, nor have a module loaded", function()
    local world = weft.world()
    local empty = world:snapshot():bytes()
    package.loaded.weft_spec_door = { system = os, globals = _G }
    for _, name in ipairs({
      { "os" },
      { "_G" },
      { "weft_spec_door", "system" },
      { "weft_spec_door", "globals", "arg" },
      { "pl.xml" },
    }) do
      name.kind, name.n = "class", #name
      local snapshot = weft.snapshot(with_section(empty, state_of(name)))
      raises(function()
        world:restore(snapshot)
      end, "which no loaded module holds")
    end
    package.loaded.weft_spec_door = nil
  end)

  it("gives a plain NaN for any NaN", function()
    local world = weft.world()
    local text = state_of(0 / 0):gsub("%z%z%z%z%z%z\248\127", "\8\0\0\0\0\128\253\255")
    world:restore(weft.snapshot(with_section(world:snapshot():bytes(), text)))
    assert.equal("nan", tostring(world:state("s").x))
  end)

  it("is refused with a message, or loads, whichever byte changes", function()
    local world, Thing = new_world({ save = keep, load = keep })
    local state = world:state("s", { int64(1), true, "text", require("pl.List")(), kind = Thing })
    state.self = state
    world:spawn({ [Thing] = { state } })
    local bytes = world:snapshot():bytes()
    local snapshot = weft.snapshot(bytes)
    local section = C.weft_snapshot_section(snapshot["#snapshot"].pointer, "lua")
    local text, refusals = ffi.string(section.data, section.size), 0
    local function try(changed)
      local tampered = with_section(bytes, changed)
      local done, message = pcall(function()
        local read = weft.snapshot(tampered)
        weft.diff(snapshot, read)
        world:restore(read)
      end)
      refusals = refusals + (done and 0 or 1)
      assert(done or message:find("the save") or message:find("object Thing"), message)
    end
    for at = 1, #text do
      try(text:sub(1, at - 1))
      for _, byte in ipairs({ 0, 2, 3, 4, 6, 7, 8, 255 }) do
        try(text:sub(1, at - 1) .. string.char(byte) .. text:sub(at + 1))
      end
    end
    assert.is_true(refusals > #text)
  end)
end)
