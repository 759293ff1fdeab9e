// The Time view, and the controls for time that every view has above it.

import { Refusal, get, orRefusal } from "./api.js";
import { h } from "./dom.js";
import { act, count, entityLink, megabytes, note, problem, table } from "./widgets.js";

/**
 * @typedef {import("./api.js").State} State
 * @typedef {{ kind: string, entity?: number, type?: string, index?: number, field?: string,
 *   before?: unknown, after?: unknown }} Change
 * @typedef {{ from: number, to: number, changes: Change[], more: boolean }} Changes
 */

/** @type {number | undefined} where the slider is, until the game has got there */
let wanted;

/**
 * A drag makes many calls, of which one is under way at a time and the last always counts.
 * @param {number} tick
 */
async function seek(tick) {
  const isUnderWay = wanted !== undefined;
  wanted = tick;
  if (isUnderWay) return;
  for (let sent; sent !== wanted;) {
    sent = wanted;
    await act("time", "seek", { tick: sent });
  }
  wanted = undefined;
}

/** @param {State} state */
export function timeActions({ tick, paused, history }) {
  const isRewound = (history.last ?? 0) > tick;
  return {
    toggle: () => act("time", paused ? "resume" : "pause"),
    back: () => seek(Math.max(tick - 1, 0)),
    step: () => act("time", "step"),
    latest: isRewound ? () => seek(history.last ?? tick) : undefined,
  };
}

/** @param {State} state */
export function timeControls(state) {
  const { tick, paused, steered, history } = state;
  const { toggle, back, step } = timeActions(state);
  const first = history.first ?? tick;
  return h(
    "div",
    { class: "controls" },
    h(
      "button",
      { class: "main", title: "Key: P", onclick: toggle, disabled: !steered },
      paused ? "Play" : "Pause",
    ),
    h(
      "button",
      { title: "Key: comma", onclick: back, disabled: !steered || first >= tick },
      "Back",
    ),
    h("button", { title: "Key: full stop", onclick: step, disabled: !steered }, "Step"),
    h("input", {
      type: "range",
      "aria-label": "Tick",
      min: first,
      max: Math.max(history.last ?? 0, tick),
      value: wanted ?? tick,
      disabled: !steered || history.frames === 0,
      onpointerdown: () => paused || act("time", "pause"),
      oninput: (/** @type {any} */ event) => seek(Number(event.target.value)),
    }),
    h("span", { class: "tick" }, `tick ${count(tick)}`),
  );
}

/** @param {Change} change */
function changeRow({ kind, entity, type, index, field, before, after }) {
  const where = `${type ?? ""}${index === undefined ? "" : `[${index}]`}${type && field ? "." : ""}`;
  const presence = kind === "entity" ? ["made", "destroyed"] : ["added", "removed"];
  const isPresence = kind === "entity" || kind === "component";
  return h(
    "tr",
    {},
    h("td", { class: "number" }, entity !== undefined && entityLink({ id: entity })),
    h(
      "td",
      {},
      where + (field ?? ""),
      /^(length|name)$/.test(kind) && h("span", { class: "note" }, ` ${kind}`),
    ),
    h("td", { class: "value" }, !isPresence && String(before ?? "")),
    h("td", { class: "value" }, isPresence ? presence[after ? 0 : 1] : String(after ?? "")),
  );
}

/** @param {Changes} changes */
function changeList({ from, to, changes, more }) {
  return [
    h("h2", {}, `From tick ${count(from)} to ${count(to)}`),
    more && note(`These are the first ${changes.length} changes.`),
    changes.length
      ? table([">Entity", "What", "Before", "After"], changes.map(changeRow))
      : note("Nothing changed."),
  ];
}

/** @param {State} state */
function historyPanel(state) {
  const { first, last, frames, bytes, budget, problem: why } = state.history;
  const { latest } = timeActions(state);
  const onchange = (/** @type {any} */ { target }) => {
    const size = Math.round(parseFloat(target.value) * 2 ** 20);
    act("budget", "history", { budget: Number.isFinite(size) ? size : target.value });
  };
  return h(
    "aside",
    { class: "panel" },
    h("h2", {}, "History"),
    h(
      "p",
      {},
      frames
        ? `${frames} ticks from ${first} to ${last} take ${megabytes(bytes)}.`
        : "No tick is kept.",
    ),
    why && h("div", { class: "problem" }, why),
    h(
      "label",
      { class: "tools" },
      "Budget in MB",
      h("input", {
        type: "text",
        inputmode: "decimal",
        value: +(budget / 2 ** 20).toFixed(2),
        onchange,
      }),
    ),
    problem("budget"),
    note(
      "After a rewind, a step or an edit drops the later ticks. Save a script, and they run with the new code.",
    ),
    h(
      "div",
      { class: "tools" },
      h("button", { onclick: latest, disabled: !latest }, "Go to the latest tick"),
      state.faults.length === 0 &&
        h(
          "a",
          { href: `/api/save${location.search}`, download: `tick-${state.tick}.save` },
          "Download a save",
        ),
    ),
  );
}

/** @param {State} state */
export async function timeView(state) {
  /** @type {Changes | Refusal} */
  const changes = await orRefusal(get("changes"));
  const sentence = (/** @type {string} */ text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
  const content =
    changes instanceof Refusal ? note(sentence(changes.message)) : changeList(changes);
  return [h("div", { class: "content" }, content), historyPanel(state)];
}
