// Each view, used in Chromium, with its effect checked in the game.

/* global window */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { KING, ODD, PAGE, WATCHDOG_MS, WEFT, start, until } from "./support.js";

let browser, page;
const errors = [];

before(async () => {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  page = await browser.newPage();
  page.setDefaultTimeout(WATCHDOG_MS);
  page.on("pageerror", (error) => errors.push(error));
});
after(() => browser.close());

async function open(t, place) {
  t.after(() => assert.deepEqual(errors.splice(0), []));
  const game = await start(t);
  await page.goto(`${game.url}#${place}`);
  return game;
}

const labelled = (label) => page.getByLabel(label, { exact: true });
const click = (name) => page.getByRole("button", { name, exact: true }).click();
const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
const sees = (text) => page.getByText(text).first().waitFor();
const status = (text) => page.getByRole("status").getByText(text).waitFor();
const opened = (name) => page.locator("aside h2").getByText(name).waitFor();

async function enter(label, text) {
  await labelled(label).fill(text);
  await labelled(label).press("Enter");
}

test("entities are filtered, paged and followed, and the place survives a reload", async (t) => {
  await open(t, "");
  await sees("203 in all");
  await labelled("Components").fill("Position, !Unit");
  await sees("200 in all");
  await click("Next");
  await follow("54");
  await page.reload();
  await opened("54");
  assert.equal(await labelled("Page").inputValue(), "2");
  await labelled("Components").fill("");
  await labelled("Name").fill("pag");
  await sees(/^1 in all/);
  await follow(`${PAGE}`);
  await sees('{ mood = "glad" }');
  for (const way of [
    "p:has-text('Parent') a",
    ".card:has-text('Follows') a",
    "tr:has-text('foe') a",
  ]) {
    await page.locator(`aside ${way}`).click();
    await opened("king");
    await follow("page (2)");
    await opened("page");
  }
});

test("an entity is edited, and a bad edit shows its message beside the field", async (t) => {
  const game = await open(t, `entity=${PAGE}`);
  const hash = await game.hash();
  for (const [field, text, message] of [
    ["health", "much", /must be a number/],
    ["foe", "9999", /9999/],
  ]) {
    await enter(`Unit.${field}`, text);
    await page.locator(`td:has([aria-label="Unit.${field}"])`).getByText(message).waitFor();
    await labelled(`Unit.${field}`).press("Escape");
  }
  assert.equal(await game.hash(), hash);

  await labelled("Position.x").fill("12.");
  await game.step(3);
  await sees("tick 4");
  await page.keyboard.type("5");
  await page.keyboard.press("Enter");
  await until(async () => (await game.field(PAGE, "Position", "x")) === 12.5);

  await labelled("Unit.state").selectOption("attack");
  await labelled("Unit.brave").click();
  await enter("Unit.path[1]", "7");
  await until(async () => (await game.field(PAGE, "Unit", "path", 1)) === 7);
  assert.equal(await game.field(PAGE, "Unit", "state"), "attack");
  assert.equal(await game.field(PAGE, "Unit", "brave"), true);
  await enter("Follows.gap", "3");
  const components = async () => (await game.ask(`entity?id=${PAGE}`)).components;
  await until(async () => (await components()).at(-1).targets.entities[0].fields[0].value === 3);

  const has = async (name) => (await components()).some(({ type }) => type === name);
  await labelled("Type to add").selectOption("Marked");
  await click("Add");
  await until(() => has("Marked"));
  await click("Remove Unit");
  await until(async () => !(await has("Unit")));
  await click("Disable");
  await until(async () => !(await game.ask(`entity?id=${PAGE}`)).enabled);
  assert.equal((await game.ask("entities?with=Marked")).total, 1);
  await click("Destroy");
  await page.locator("aside").getByRole("alert").waitFor();
  assert.equal((await game.ask("state")).entities, 202);
});

test("the game's text stays text", async (t) => {
  await open(t, `entity=${ODD}`);
  await opened('<img src=x onerror=alert(1)> "é?');
  await follow(`${PAGE}`);
  assert.equal(await labelled("Unit.motto").inputValue(), 'é "q" <script>window.hit = 1</script>');
  assert.equal(await page.locator("body img, body script").count(), 0);
  assert.equal(await page.evaluate(() => window.hit), undefined);
});

test("resources are edited, and buffers and events are read", async (t) => {
  const game = await open(t, "view=data");
  await enter("Rules.wind[1]", "2.5");
  await until(async () => (await game.ask("data?type=Rules")).fields.at(-1).value === 2.5);
  await follow("Heights");
  await click("Next");
  await page.getByRole("row", { name: "60 6.5" }).waitFor();
  await game.step(2);
  await follow("Rang");
  await sees("3 are kept");
  const newest = await page.locator("tbody tr").first().locator("td").allTextContents();
  assert.deepEqual([newest[1], newest[3]], ["2", "440"]);
});

test("the map is panned, zoomed and clicked", async (t) => {
  const game = await open(t, "view=map");
  await game.step(4);
  await game.do("entity/set", { id: KING, type: "Position", path: ["x"], value: 40 });
  await sees("tick 5");
  await Promise.all(["202 in view", "tier 2", "asleep"].map(sees));
  const canvas = page.locator("canvas");
  const picture = () => canvas.evaluate((element) => element.toDataURL());
  const tiers = await picture();
  await labelled("Cells").selectOption("4");
  await until(async () => (await picture()) !== tiers);
  const { x, y, width, height } = await canvas.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.wheel(0, -800);
  await sees(/^1 in view/);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + 100, y + height / 2);
  await page.mouse.up();
  await page.mouse.click(x + width / 2 + 100, y + height / 2);
  await opened("king");
  await page.reload();
  await sees(/^1 in view/);
});

test("a system is switched, and a fault is read and mended", async (t) => {
  const game = await open(t, "view=schedule");
  await page.locator(".graph .critical").first().waitFor();
  await sees("Thread 1");
  await page.getByRole("row", { name: /ring.*it runs in the owner VM/ }).waitFor();
  const [march] = (await game.ask("schedule")).systems;
  const verdict = march.compiled ? `compiled, ${march.compiled}` : march.reason;
  await page.getByRole("row", { name: "march" }).getByText(verdict).waitFor();
  assert.equal(await page.locator(".graph path").count(), 1);
  await labelled("Run march").click();
  await page.locator(".graph .off").waitFor();
  await game.step(2);
  assert.equal(await game.field(KING, "Position", "x"), 41);

  game.rewrite("FAULT_AT = -1", "FAULT_AT = = 3");
  await sees("The reload failed");
  game.rewrite("FAULT_AT = = 3", "FAULT_AT = 3");
  await status("Reloaded");
  await click("Step");
  await status("Faulted");
  await sees(/game\.lua:\d+: the bell cracked/);
  await click("Back");
  await sees("tick 3");
  game.rewrite("FAULT_AT = 3", "FAULT_AT = -10");
  await until(async () => (await game.ask("state")).reloads === 2);
  await click("Play");
  await until(async () => (await game.tick()) > 5);
});

test("time is paused, dragged back and replayed with new code", async (t) => {
  const game = await open(t, "view=time");
  await click("Play");
  await until(async () => (await game.tick()) > 10);
  await click("Pause");
  await status("Paused");
  await labelled("Tick").fill("5");
  await sees("From tick 4 to 5");
  await page.getByRole("row", { name: "1 Position.x 44 45" }).waitFor();
  game.rewrite("SPEED = 1", "SPEED = 10");
  await status("Reloaded");
  await page.keyboard.press(".");
  await page.getByRole("row", { name: "1 Position.x 45 55" }).waitFor();

  const download = page.waitForEvent("download");
  await follow("Download a save");
  const words = ["run", game.script, "--ticks=0", "--hash", "--resume"];
  const resumed = spawnSync(WEFT, [...words, await (await download).path()], { encoding: "utf8" });
  assert.equal(resumed.stdout.trim(), await game.hash());

  game.child.kill("SIGINT");
  await status("Ended");
  assert.equal(await game.ended, 0);
});
