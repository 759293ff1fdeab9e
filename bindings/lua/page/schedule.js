// The Schedule view: the graph, where the time goes, and a switch for each system.

import { get } from "./api.js";
import { h } from "./dom.js";
import { graph } from "./graph.js";
import { adjust, setting } from "./place.js";
import { act, choice, count, note, problem, table } from "./widgets.js";

/**
 * @typedef {{ name: string, phase: string, node?: string, kind?: string, runs_in?: string,
 *   enabled: boolean, critical: boolean, runs: number, timed_runs: number, seconds: number,
 *   compiled?: string | false, reason?: string, place?: string }} System
 * @typedef {{ timed_ticks: number, seconds: number, critical_seconds: number, threads: number[],
 *   playback_seconds: number, rebin_seconds: number, systems: System[], warnings: string[],
 *   barriers: { node: string, label: string }[], edges: import("./graph.js").Edge[] }} Schedule
 */

/** @type {Map<string, { runs: number, sum: number, latest: number }>} */
const timings = new Map();

/**
 * The game gives means over all timed runs. This gives the mean of those since it was last asked.
 * @param {string} key
 * @param {number} mean
 * @param {number} runs
 */
function lately(key, mean, runs) {
  const [before, sum] = [timings.get(key), mean * runs];
  if (before?.runs === runs) return before.latest;
  const isLater = before && runs > before.runs && sum >= before.sum;
  const latest = isLater ? (sum - before.sum) / (runs - before.runs) : mean;
  timings.set(key, { runs, sum, latest });
  return latest;
}

/** @param {number} seconds */
const duration = (seconds) =>
  seconds < 1e-3 ? `${(seconds * 1e6).toFixed(0)} µs` : `${(seconds * 1e3).toFixed(2)} ms`;

/**
 * @param {string} label
 * @param {import("./dom.js").Child} value
 */
const figure = (label, value) =>
  h("div", {}, h("span", { class: "note" }, label), h("b", {}, value));

/** @param {System} system */
function compilation({ compiled, reason, place }) {
  if (compiled) return h("span", { class: "chip good" }, `compiled, ${compiled}`);
  const text = [place?.replace(/.*\//, ""), reason].filter(Boolean).join(": ");
  return h("span", { class: "note", title: place }, text);
}

/**
 * @param {number} schedule
 * @param {System} system
 * @param {number} seconds
 */
function row(schedule, system, seconds) {
  const { name, enabled, critical } = system;
  const key = `system ${schedule} ${name}`;
  const onchange = (/** @type {any} */ event) =>
    act(key, "schedule/enable", { schedule, system: name, on: event.target.checked });
  return h(
    "tr",
    { key, class: enabled ? undefined : "off" },
    h(
      "td",
      {},
      h("input", { type: "checkbox", "aria-label": `Run ${name}`, checked: enabled, onchange }),
    ),
    h(
      "td",
      { class: "system" },
      name,
      critical && h("span", { class: "chip critical" }, "critical"),
      h(
        "div",
        { class: "note" },
        [system.phase, system.kind ?? "outside the phases"].filter(Boolean).join(": "),
      ),
      problem(key),
    ),
    h("td", { class: "number" }, duration(seconds)),
    h("td", { class: "number" }, count(system.runs)),
    h("td", {}, compilation(system)),
  );
}

/** @param {import("./api.js").State} state */
export async function scheduleView(state) {
  if (state.schedules === 0) return [h("div", { class: "content" }, note("There is no schedule."))];
  const index = Math.min(Number(setting("schedule")) || 0, state.schedules - 1);
  /** @type {Schedule} */
  const schedule = await get("schedule", { schedule: index });
  const ofTick = (/** @type {"seconds" | "playback_seconds" | "rebin_seconds"} */ key) =>
    duration(lately(`${index}.${key}`, schedule[key], schedule.timed_ticks));
  const timeOf = (/** @type {System} */ { name, seconds, timed_runs }) =>
    lately(`${index} ${name}`, seconds, timed_runs);
  const nodes = schedule.systems
    .filter(({ node }) => node)
    .map((system) => ({
      node: system.node ?? "",
      label: system.name,
      detail: system.enabled ? duration(timeOf(system)) : "off",
      tip: `${system.name}\n${system.kind}\n${system.runs_in}`,
      style: !system.enabled ? "off" : system.critical ? "critical" : "",
    }));
  const barriers = schedule.barriers.map((barrier) => ({ ...barrier, style: "barrier" }));
  /** @type {[string, string][]} */
  const names = Array.from({ length: state.schedules }, (_, n) => [`${n}`, `Schedule ${n}`]);
  const threads = schedule.threads.map((share, thread) =>
    figure(`Thread ${thread}`, `${Math.round(share * 100)}% busy`),
  );
  return [
    h(
      "div",
      { class: "content" },
      h(
        "div",
        { class: "figures" },
        names.length > 1 && choice("Schedule", `${index}`, names, (to) => adjust({ schedule: to })),
        figure("Tick", ofTick("seconds")),
        figure("Playback", ofTick("playback_seconds")),
        figure("Changing cells", ofTick("rebin_seconds")),
        figure("Critical path, mean", duration(schedule.critical_seconds)),
        threads,
      ),
      table(
        ["On", "System", ">Time", ">Runs", "Compiled, or why not"],
        schedule.systems.map((system) => row(index, system, timeOf(system))),
      ),
      schedule.warnings.map((warning) => h("pre", { class: "warning" }, warning)),
    ),
    h("aside", { class: "panel wide" }, graph([...nodes, ...barriers], schedule.edges)),
  ];
}
