// What the server refuses, and that no client can hold up the game.

import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";
import { Game, KING, ODD, PAGE, WEFT, start, until } from "./support.js";

async function connect(game) {
  const socket = net.connect(game.url.port, "127.0.0.1").on("error", () => {});
  await once(socket, "connect");
  return socket;
}

// The status that raw text is answered with, or 0 if the server just hangs up.
async function statusOf(game, text) {
  const socket = await connect(game);
  socket.write(text);
  const answer = await new Promise((resolve) => socket.on("data", resolve).on("close", resolve));
  socket.destroy();
  return Number(String(answer).match(/^HTTP\/1\.\d (\d+)/)?.[1] ?? 0);
}

function head(game, line, changes = {}) {
  const headers = { Host: game.url.host, Authorization: `Bearer ${game.token}`, ...changes };
  const lines = Object.entries(headers).filter(([, value]) => value !== undefined);
  return [`${line} HTTP/1.1`, ...lines.map((pair) => pair.join(": ")), "", ""].join("\r\n");
}

test("requests that are refused change nothing", async (t) => {
  const game = await start(t);
  const [hash, { token }, { port }] = [await game.hash(), game, game.url];
  const body = JSON.stringify({ id: KING });
  const destroy = (changes, query = "") =>
    head(game, `POST /api/entity/destroy${query}`, { "Content-Length": body.length, ...changes }) +
    body;
  const posted = (text) =>
    head(game, "POST /api/entity/destroy", { "Content-Length": text.length }) + text;
  const none = { Authorization: undefined };
  const cases = {
    "no token": [destroy(none), 401],
    "no token for the page": [head(game, "GET /", none), 401],
    "no token for a file": [head(game, "GET /main.js", none), 401],
    "a wrong token": [destroy({ Authorization: `Bearer ${"0".repeat(32)}` }), 401],
    "half the token": [destroy(none, `?token=${token.slice(0, 16)}`), 401],
    "more than the token": [destroy(none, `?token=${token}0`), 401],
    "a foreign Host": [destroy({ Host: `other.test:${port}` }), 403],
    "a Host that only starts well": [destroy({ Host: `localhost.other.test:${port}` }), 403],
    "no Host": [destroy({ Host: undefined }), 400, 403],
    "a foreign Origin": [destroy({ Origin: "http://other.test" }), 403],
    "an Origin with another port": [destroy({ Origin: `${game.url.origin}0` }), 403],
    "a hidden Origin": [destroy({ Origin: "null" }), 403],
    "a long body": [destroy({ "Content-Length": 65537 }), 413],
    "no length": [destroy({ "Content-Length": undefined, "Transfer-Encoding": "chunked" }), 411],
    "a length that is no number": [destroy({ "Content-Length": "many" }), 400, 0],
    "a long head": [destroy({ Padding: "x".repeat(40000) }), 431, 0],
    "no HTTP": ["hello\r\n\r\n", 400, 0],
    "broken JSON": [posted('{"id":1'), 400],
    "text after the JSON": [posted('{"id":1} 2'), 400],
    "a list": [posted("[1]"), 400],
    "deep JSON": [posted(`{"id":${"[".repeat(60000)}`), 400],
    "the wrong method": [head(game, "GET /api/entity/destroy?id=1"), 404],
    "a file that is not the page's": [head(game, `GET /${token}/../game.lua`), 404],
  };
  for (const [name, [text, ...statuses]] of Object.entries(cases)) {
    const status = await statusOf(game, text);
    assert(statuses.includes(status), `${name}: ${status}`);
  }
  assert.equal(await game.hash(), hash);
  const own = { Host: `localhost:${port}`, Origin: `http://localhost:${port}`, ...none };
  assert.equal(await statusOf(game, destroy(own, `?token=${token}`)), 200);
  assert.notEqual(await game.hash(), hash);
});

test("clients that stall or vanish hold up no tick", async (t) => {
  const game = await start(t, "--ticks=200", "--", "100000");
  await game.do("history", { budget: 0 });
  const texts = [
    "",
    "GET /api/sta",
    head(game, "POST /api/pause", { "Content-Length": 10 }) + "{",
    // These answers are more than the sockets hold, and nobody reads them.
    head(game, "GET /api/save").repeat(10),
  ];
  const stalled = [];
  for (const text of [...texts, ...texts]) {
    stalled.push(await connect(game));
    stalled.at(-1).write(text);
  }
  await game.step(20);
  stalled.splice(texts.length).forEach((socket) => socket.resetAndDestroy());
  await game.step(20);
  assert.equal(await game.tick(), 41);
  await game.do("resume");
  assert.equal(await game.ended, 0);
  stalled.forEach((socket) => socket.destroy());
});

test("a port in use is a clear error", async (t) => {
  const { script, url } = await start(t);
  const second = new Game(t, WEFT, ["run", script, "--inspect", url.port]);
  assert.equal(await second.ended, 1);
  assert.match(second.messages, new RegExp(`cannot listen on port ${url.port}: it is in use`));
});

test("any text gives valid JSON", async (t) => {
  const game = await start(t);
  assert.equal((await game.ask(`entity?id=${ODD}`)).name, '<img src=x onerror=alert(1)> "é?');
  assert.equal(await game.field(ODD, "Unit", "motto"), "stray ? byte");
  const value = 'é😀 "\\ \u0000 \u2028 </script>';
  await game.do("entity/set", { id: PAGE, type: "Unit", path: ["motto"], value });
  assert.equal(await game.field(PAGE, "Unit", "motto"), value);
  await game.do("entity/set", { id: PAGE, type: "Unit", path: ["motto"], value: "€".repeat(2000) });
  assert.match(await game.field(PAGE, "Unit", "motto"), /^€+…$/);
  assert.match((await game.ask("data?type=%ff%22")).error, /no type \?"/);
});

test("a host that never asks for its ticks is served, but not paused", async (t) => {
  const host = `local weft = require("weft")
    local world = weft.world()
    local schedule = world:schedule()
    io.stderr:write(world:inspect().url, "\\n")
    world:spawn()
    while world:count() > 0 do assert(schedule:run(0)) end`;
  const game = await new Game(t, "luajit", ["-e", host]).listening();
  await until(async () => (await game.tick()) > 0);
  assert.match((await game.ask("pause", {})).error, /does not call next_tick/);
  await game.do("entity/destroy", { id: 1 });
  assert.equal(await game.ended, 0);
});
