// What several views show: links, pagers, actions and amounts.

import { Refusal, post } from "./api.js";
import { h } from "./dom.js";
import { adjust, linkTo, refresh } from "./place.js";

export const PAGE = 50;

/** @type {Map<string, string>} why the latest action of each control failed */
const problems = new Map();

/** @param {number} number */
export const count = (number) => number.toLocaleString("en-US");

/** @param {number} bytes */
export const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;

/** @param {string} text */
export const note = (text) => h("p", { class: "note" }, text);

/** @param {import("./api.js").Brief} entity */
export function entityLink({ id, name }) {
  const href = linkTo({ view: "entities", entity: id });
  return h("a", { href, key: id, class: "entity" }, name === undefined ? id : `${name} (${id})`);
}

/**
 * Sends a change. If the game refuses it, `problem(key)` shows why.
 * @param {string} key
 * @param {string} route
 * @param {object} [body]
 */
export async function act(key, route, body) {
  try {
    await post(route, body);
    problems.delete(key);
  } catch (error) {
    problems.set(key, error instanceof Refusal ? error.message : "The game does not answer.");
  }
  refresh();
  return !problems.has(key);
}

/** @param {string} key */
export function problem(key) {
  return problems.has(key) && h("div", { class: "problem", role: "alert" }, problems.get(key));
}

/** @param {string} key */
export function dismiss(key) {
  problems.delete(key);
}

/**
 * @param {string} key the setting that holds the offset
 * @param {number} offset
 * @param {number} total
 */
export function pager(key, offset, total) {
  const last = Math.max(0, Math.ceil(total / PAGE) - 1);
  const page = Math.floor(offset / PAGE);
  const go = (/** @type {number} */ to) =>
    adjust({ [key]: Math.max(0, Math.min(to, last)) * PAGE });
  return h(
    "div",
    { class: "pager" },
    h("button", { onclick: () => go(page - 1), disabled: page === 0 }, "Previous"),
    h("input", {
      type: "text",
      inputmode: "numeric",
      "aria-label": "Page",
      value: page + 1,
      onchange: (/** @type {any} */ event) => go((parseInt(event.target.value) || 1) - 1),
    }),
    h("span", {}, `of ${count(last + 1)}`),
    h("button", { onclick: () => go(page + 1), disabled: page >= last }, "Next"),
    h("span", { class: "note" }, `${count(total)} in all`),
  );
}

/**
 * @param {string[]} headings one that starts with ">" is over numbers
 * @param {import("./dom.js").Child[]} rows
 */
export function table(headings, rows) {
  const cells = headings.map((text) =>
    h("th", { class: text[0] === ">" ? "number" : undefined }, text.replace(/^>/, "")),
  );
  return h("table", {}, h("thead", {}, h("tr", {}, cells)), h("tbody", {}, rows));
}

/**
 * @param {string} label
 * @param {string} value
 * @param {[string, string][]} options each a value and its text
 * @param {(value: string) => void} choose
 */
export function choice(label, value, options, choose) {
  const onchange = (/** @type {any} */ event) => choose(event.target.value);
  const items = options.map(([key, text]) => h("option", { key, value: key }, text));
  return h("select", { "aria-label": label, value, onchange }, items);
}
