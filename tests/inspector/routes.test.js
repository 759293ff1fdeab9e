// The routes, as a script uses them.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Game, KING, PAGE, ROOT, WEFT, scratch, start, until } from "./support.js";

const LOOKS = ["entities", "entities?with=Position&name=k", "entity?id=1", "map", "schedule"];

async function lookAtEverything(game) {
  const { types } = await game.ask("types");
  const shared = types.filter(({ kind }) => /resource|buffer|event/.test(kind));
  const data = shared.map(({ name }) => `data?type=${encodeURIComponent(name)}`);
  for (const route of [...LOOKS, ...data, "changes", "save"]) {
    const answer = await game.fetch(route);
    const text = await answer.text();
    assert.equal(answer.status, 200, `${route}: ${text.slice(0, 200)}`);
  }
}

const GAMES = {
  "tests/inspector/game.lua": [],
  "examples/ants/main.lua": ["--ants", "2000"],
};

for (const [script, args] of Object.entries(GAMES)) {
  test(`looking, pausing and rewinding leave the hash of ${script} alone`, async (t) => {
    const words = ["run", path.join(ROOT, script), "--ticks=40", "--hash", "--threads=2"];
    const plain = new Game(t, WEFT, [...words, "--", ...args]);
    const game = new Game(t, WEFT, [...words, "--inspect", "--paused", "--", ...args]);
    await (await game.listening()).step(20);
    await lookAtEverything(game);
    const hash = await game.hash();
    assert.equal((await game.do("seek", { tick: 5 })).tick, 5);
    await lookAtEverything(game);
    assert.notEqual(await game.hash(), hash);
    await game.do("seek", { tick: 20 });
    assert.equal(await game.hash(), hash);
    await game.do("seek", { tick: 9 });
    await game.do("resume");
    assert.deepEqual([await game.ended, await plain.ended], [0, 0]);
    const last = ({ output }) => output.match(/[0-9a-f]{16}\n$/)[0];
    assert.equal(last(game), last(plain));
  });
}

test("a bad edit says why, and changes nothing", async (t) => {
  const game = await start(t);
  const hash = await game.hash();
  for (const [edit, message] of [
    [{ path: ["health"], value: "much" }, /health/],
    [{ path: ["health"], value: 300 }, /^Unit.health is of type uint8_t, which cannot hold 300/],
    [{ path: ["health"], value: 1.5 }, /cannot hold 1.5/],
    [{ path: ["gold"], value: "9223372036854775808" }, /cannot hold/],
    [{ path: ["state"], value: "flee" }, /idle/],
    [{ path: ["foe"], value: 9999 }, /9999/],
    [{ path: ["path", 2], value: 1 }, /no element 2/],
    [{ path: ["path"], value: [1] }, /several values/],
    [{ path: ["luck"], value: 1 }, /no field "luck"/],
    [{ path: ["brave"], value: true, id: 9999 }, /9999/],
    [{ path: ["x"], value: 1, type: "Postion" }, /did you mean "Position"/],
  ]) {
    const { error } = await game.ask("entity/set", { id: PAGE, type: "Unit", ...edit });
    assert.match(error, message);
  }
  assert.equal(await game.hash(), hash);
  await game.do("entity/set", {
    id: PAGE,
    type: "Unit",
    path: ["gold"],
    value: "-9007199254740993",
  });
  assert.equal(await game.field(PAGE, "Unit", "gold"), "-9007199254740993");
});

const SHAPES = `return function(world, schedule)
  print(world:inspect().url)
  world:struct("Item", "char code[4]; int16_t cells[2][2]; enum { a, b } kind;")
  local fields = "Item items[]; string tags[]; double far; int32_t many[300];"
  local Bag, Store = world:component("Bag", fields), world:resource("Store", fields)
  local Sent, Spot = world:event("Sent", fields), world:component("Spot", "int16_t y, x;")
  local value = { items = { {}, { code = "ab" } }, tags = { "t" }, far = 1 / 0 }
  schedule:startup("fill", function()
    world:spawn({ [Bag] = value, [Spot] = { x = -3, y = 7 } })
    world:write(Store).items, world:write(Store).tags = value.items, value.tags
    world:emit(Sent, value)
  end)
end`;

test("nested fields are read and edited, in a world without a grid", async (t) => {
  const script = path.join(scratch(t), "shapes.lua");
  fs.writeFileSync(script, SHAPES);
  const game = await new Game(t, WEFT, ["run", script, "--inspect", "--paused"]).listening();
  await game.step(1);
  const at = (fields, steps) => fields.find(({ path }) => path.join() === steps.join()).value;
  const [{ fields: sent }] = (await game.ask("data?type=Sent")).items;
  assert.deepEqual([at(sent, ["items", 1, "code"]), at(sent, ["far"])], ["ab", "inf"]);
  assert.deepEqual([sent.length, sent.at(-1).type], [257, "more"]);
  for (const [path, value] of [
    [["items", 1, "cells", 1, 0], -5],
    [["items", 0, "code"], "xyz"],
    [["items", 1, "kind"], "b"],
    [["tags", 0], "12"],
    [["far"], "nan"],
    [["far"], 0.1 + 0.2],
  ]) {
    await game.do("entity/set", { id: 1, type: "Bag", path, value });
    await game.do("data/set", { type: "Store", path, value });
    assert.equal(await game.field(1, "Bag", ...path), value);
    assert.equal(at((await game.ask("data?type=Store")).fields, path), value);
  }
  assert.equal(await game.field(1, "Bag", "items", 1, "code"), "ab");
  const hash = await game.hash();
  const tooLong = { id: 1, type: "Bag", path: ["items", 0, "code"], value: "too long" };
  assert.match((await game.ask("entity/set", tooLong)).error, /code/);
  assert.match((await game.ask("data/set", { ...tooLong, type: "Store" })).error, /code/);
  assert.equal(await game.hash(), hash);
  const map = new Uint8Array(await (await game.fetch("map")).arrayBuffer());
  assert.deepEqual([...new Float64Array(map.slice(-32).buffer, 0, 3)], [1, -3, 7]);
});

test("an edit in the past drops the ticks after it", async (t) => {
  const game = await start(t);
  await game.step(9);
  assert.equal((await game.do("seek", { tick: 4 })).history.last, 10);
  await game.do("entity/set", { id: KING, type: "Position", path: ["y"], value: 0.1 });
  await game.do("seek", { tick: 2 });
  assert.equal(await game.field(KING, "Position", "y"), 40);
  assert.equal((await game.do("seek", { tick: 10 })).tick, 4);
  assert.equal(await game.field(KING, "Position", "y"), 0.1);
});

test("the map has tiers and sleeping cells", async (t) => {
  const game = await start(t);
  await game.step(5);
  const cells = Buffer.from(await (await game.fetch("map")).arrayBuffer()).subarray(-64);
  const [TIER_2, AWAKE, ASLEEP] = [2, 4, 8];
  assert.deepEqual(
    [cells[0], cells[4 * 8 + 4], cells[7 * 8], cells[7]],
    [TIER_2, AWAKE, ASLEEP, 0],
  );
});

test("a million entities are paged, sampled, and kept within the budget", async (t) => {
  const game = await start(t, "--", "1000000");
  const budget = 120 * 2 ** 20;
  await game.do("history", { budget });
  for (let tick = 0; tick < 8; tick++) {
    await game.step(1);
    assert((await game.ask("state")).history.bytes <= budget);
  }
  const { history } = await game.ask("state");
  assert(history.frames > 1 && history.frames < 8 && history.last === 8, JSON.stringify(history));
  const { total, entities } = await game.ask("entities?with=Rock&offset=999998");
  assert.deepEqual([total, entities.map(({ id }) => id)], [1000000, [1000002, 1000003]]);
  const map = JSON.parse((await (await game.fetch("map")).text()).split("\n")[0]);
  assert(map.total === 1000002 && map.count > 5000 && map.count <= 20000);
  await game.do("history", { budget: 2 ** 20 });
  await game.step(2);
  const small = (await game.ask("state")).history;
  assert.match(small.problem, /more than the budget/);
  assert.equal(small.bytes, 0);
});

test("the lists that only the history still has count against its budget", async (t) => {
  const script = path.join(scratch(t), "trails.lua");
  fs.writeFileSync(
    script,
    `local weft = require("weft")
    return function(world, schedule)
      local Trail = world:component("Trail", "double points[];")
      schedule:startup("lay", function()
        world:spawn_many(1000, { [Trail] = {} }, function(_, _, row) row[Trail].points:resize(1000) end)
      end)
      schedule:query_system("mark", { query = { weft.mut(Trail) },
        each = function(ctx, trail) trail.points[0] = ctx.tick end })
    end`,
  );
  const game = await new Game(t, WEFT, ["run", script, "--inspect", "--paused"]).listening();
  const [budget, listBytes] = [2 ** 26, 1000 * 1000 * 8];
  await game.do("history", { budget });
  await game.step(40);
  const { history } = await game.ask("state");
  assert(history.bytes <= budget && history.last === 39, JSON.stringify(history));
  assert(history.frames > 3 && history.frames <= budget / listBytes + 1, JSON.stringify(history));
  await game.do("seek", { tick: 39 });
  assert.equal(await game.tick(), 39);
});

test("the LÖVE game is paused, stepped and rewound", async (t) => {
  const folder = path.join(ROOT, "examples/love");
  const words = ["-a", "love", folder, "--enemies", "50", "--threads", "1", "--inspect", "0"];
  const game = await new Game(t, "xvfb-run", words).listening();
  await until(async () => (await game.tick()) > 2);
  const { tick } = await game.do("pause");
  const hash = await game.hash();
  await game.step(3);
  assert.equal(await game.tick(), tick + 3);
  await game.do("seek", { tick });
  assert.equal(await game.hash(), hash);
});
