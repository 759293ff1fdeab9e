// The frame around the views: the loop that refreshes them, the game's condition, and the keys.

import { Refusal, Silence, get, orRefusal } from "./api.js";
import { dataView } from "./data.js";
import { h, patch } from "./dom.js";
import { entitiesView } from "./entities.js";
import { mapView, repaintMap } from "./map.js";
import { linkTo, setting } from "./place.js";
import { scheduleView } from "./schedule.js";
import { timeActions, timeControls, timeView } from "./time.js";
import { act, count, note, problem } from "./widgets.js";

/**
 * @typedef {import("./api.js").State} State
 * @typedef {import("./dom.js").Child} Child
 */

const REFRESH_MS = 500;
const PATIENCE_MS = 1500;
const RELOADED_MS = 3000;

/** @type {Record<string, (state: State) => Promise<Child[]>>} */
const VIEWS = {
  entities: entitiesView,
  data: dataView,
  map: mapView,
  schedule: scheduleView,
  time: timeView,
};

const TROUBLES = {
  Busy: "The game is not answering. It is reloading, in a long tick, or stopped in a debugger.",
  Ended: "The game has ended. This is what it last showed.",
  Replaced: "Another run of the game has this port now. Open the address that it printed.",
};

/** @type {State | undefined} */
let state;
/** @type {keyof typeof TROUBLES | undefined} */
let trouble;
/** @type {{ name: string, content: Child[] }} */
let shown = { name: "", content: [] };
let reloadedAt = -Infinity;

const viewName = () => (Object.hasOwn(VIEWS, setting("view")) ? setting("view") : "entities");

function condition() {
  if (trouble || !state) return trouble ?? "Connecting";
  if (state.faults.length > 0) return "Faulted";
  if (performance.now() - reloadedAt < RELOADED_MS) return "Reloaded";
  return state.paused ? "Paused" : "Running";
}

/**
 * @param {string} title
 * @param {...Child} more
 */
const banner = (title, ...more) =>
  h("div", { class: "banner", role: "alert" }, h("b", {}, title), more);

function banners() {
  if (trouble) return [banner(TROUBLES[trouble])];
  return [
    state?.failed_reload &&
      banner("The reload failed, so the old code stays.", h("pre", {}, state.failed_reload)),
    !!state?.faults.length &&
      banner(
        "The game has faulted. Save a fix, go back in time, or",
        h("button", { onclick: () => act("time", "schedule/reset") }, "Run on"),
        h("pre", {}, state.faults.join("\n\n")),
      ),
    problem("time"),
  ];
}

function render() {
  const tabs = Object.keys(VIEWS).map((name, index) => {
    const props = { href: linkTo({ view: name }), title: `Key: ${index + 1}` };
    return h(
      "a",
      { ...props, "aria-current": name === viewName() },
      name[0].toUpperCase() + name.slice(1),
    );
  });
  document.title = `${condition()} · Weft inspector`;
  patch(document.body, [
    h(
      "header",
      {},
      h("h1", {}, "Weft"),
      h("nav", { "aria-label": "Views" }, tabs),
      state && timeControls(trouble && trouble !== "Busy" ? { ...state, steered: false } : state),
      state && h("span", { class: "note" }, `${count(state.entities)} entities`),
      h("span", { role: "status", class: `status ${condition().toLowerCase()}` }, condition()),
    ),
    h("div", {}, banners()),
    h("main", { key: shown.name, class: trouble && "stale" }, shown.content),
  ]);
  repaintMap();
}

async function load() {
  /** @type {State} */
  const latest = await get("state");
  if (state && latest.reloads > state.reloads) reloadedAt = performance.now();
  state = latest;
  const name = viewName();
  const content = await orRefusal(VIEWS[name](latest));
  const refused = (/** @type {Refusal} */ { message }) => [
    h("div", { class: "content" }, note(message)),
  ];
  shown = { name, content: content instanceof Refusal ? refused(content) : content };
}

let [isLoading, isWanted, timer] = [false, false, 0];

// One load is under way at a time, so a slow game is never buried in requests.
async function refresh() {
  isWanted = true;
  if (isLoading) return;
  clearTimeout(timer);
  for (isLoading = true; isWanted;) {
    isWanted = false;
    const patience = setTimeout(() => {
      trouble ??= "Busy";
      render();
    }, PATIENCE_MS);
    try {
      await load();
      trouble = undefined;
    } catch (error) {
      if (error instanceof Silence) trouble = "Ended";
      else if (error instanceof Refusal) trouble = "Replaced";
      else reportError(error);
    }
    clearTimeout(patience);
    render();
  }
  isLoading = false;
  timer = setTimeout(() => document.hidden || refresh(), REFRESH_MS);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping = /** @type {Element} */ (event.target).matches("input[type=text], select");
  if (!state || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const { toggle, back, step } = timeActions(state);
  const view = Object.keys(VIEWS)[Number(event.key) - 1];
  const focusFilter = () =>
    /** @type {HTMLElement | null} */ (document.querySelector(".filter"))?.focus();
  const action = view
    ? () => location.assign(linkTo({ view }))
    : { p: toggle, ",": back, ".": step, "/": focusFilter }[event.key];
  if (action) event.preventDefault();
  action?.();
}

addEventListener("keydown", onKey);
addEventListener("resize", repaintMap);
for (const name of ["refresh", "hashchange", "visibilitychange"]) addEventListener(name, refresh);
render();
refresh();
