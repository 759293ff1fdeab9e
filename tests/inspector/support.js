// Starts real games, each on a port that the system chooses, and talks to them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.WEFT_BUILD_DIR ?? assert.fail("use scripts/test-inspector");
export const WEFT = path.join(BUILD, "bin/weft");
// Only a wait that would never end meets it.
export const WATCHDOG_MS = 60000;

export async function until(condition) {
  const deadline = Date.now() + WATCHDOG_MS;
  while (!(await condition())) {
    assert(Date.now() < deadline, `this never became true: ${condition}`);
    await sleep(10);
  }
}

export function scratch(t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "weft-inspector-"));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

export class Game {
  output = "";
  messages = "";

  constructor(t, program, words) {
    const env = { ...process.env, LUA_CPATH: `${BUILD}/lib/lua/5.1/?.so;;` };
    this.child = spawn(program, words, { env, detached: true });
    this.child.stdout.on("data", (text) => (this.output += text));
    this.child.stderr.on("data", (text) => (this.messages += text));
    this.ended = once(this.child, "close").then(([status]) => status);
    t.after(async () => {
      if (this.child.exitCode === null) process.kill(-this.child.pid, "SIGTERM");
      await this.ended;
    });
  }

  async listening() {
    const address = () => (this.messages + this.output).match(/http:\S+(?=\n)/)?.[0];
    await until(() => address() || this.child.exitCode !== null);
    this.url = new URL(address() ?? assert.fail(this.messages));
    this.token = this.url.searchParams.get("token");
    return this;
  }

  fetch(route, body) {
    return fetch(`${this.url.origin}/api/${route}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${this.token}` },
      body: body && JSON.stringify(body),
    });
  }

  // It refuses an answer that is not valid UTF-8.
  async ask(route, body) {
    const bytes = await (await this.fetch(route, body)).arrayBuffer();
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  }

  async do(route, body = {}) {
    const answer = await this.ask(route, body);
    assert.equal(answer.error, undefined);
    return answer;
  }

  async step(ticks) {
    await this.do("step", { ticks });
    await until(async () => (await this.ask("state")).paused);
  }

  async tick() {
    return (await this.ask("state")).tick;
  }

  async hash() {
    return (await this.ask("hash")).hash;
  }

  async field(id, type, ...steps) {
    const { components } = await this.ask(`entity?id=${id}`);
    const { fields } = components.find((component) => component.type === type);
    return fields.find(({ path }) => path.join() === steps.join()).value;
  }

  rewrite(before, after) {
    const text = fs.readFileSync(this.script, "utf8");
    assert(text.includes(before));
    fs.writeFileSync(`${this.script}.new`, text.replace(before, after));
    fs.renameSync(`${this.script}.new`, this.script);
  }
}

// The entities that game.lua makes first.
export const [KING, PAGE, ODD] = [1, 2, 3];

// Runs a copy of game.lua, which is paused after its first tick.
export async function start(t, ...words) {
  const script = path.join(scratch(t), "game.lua");
  fs.copyFileSync(path.join(ROOT, "tests/inspector/game.lua"), script);
  const game = new Game(t, WEFT, ["run", script, "--threads=2", "--inspect", "--paused", ...words]);
  game.script = script;
  await (await game.listening()).step(1);
  return game;
}
