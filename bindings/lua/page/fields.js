// The fields of a value, as rows that can be edited. Enter sends what was typed, and Escape drops
// it. Until then it stays, whatever the game does to the field.

import { h } from "./dom.js";
import { refresh } from "./place.js";
import { act, choice, dismiss, entityLink, problem } from "./widgets.js";

/**
 * @typedef {import("./api.js").Field} Field
 * @typedef {{ route: string, body: { type: string, id?: number, target?: number } }} Editor
 */

/** @type {Map<string, string>} */
const drafts = new Map();

/** @param {Field} field */
export function labelOf({ path }) {
  const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`));
  return steps.join("").replace(/^\./, "") || "value";
}

/**
 * Text that is no number goes as text, so that the game can say what is wrong with it. So do the
 * digits of an integer, which may be too many for JavaScript.
 * @param {Field} field
 * @param {string} text
 */
function parse(field, text) {
  if (field.type === "string") return text;
  const isWhole = /int|char/.test(field.type) && /^\s*-?\d+\s*$/.test(text);
  if (isWhole) return String(BigInt(text));
  return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

/**
 * A value that cannot be edited.
 * @param {Field} field
 */
export function shown(field) {
  if (field.type === "more") return "… the rest is not shown";
  if (field.type === "length") return `${field.value} elements`;
  if (field.type === "weft_ref" && field.value) return entityLink({ id: Number(field.value) });
  return String(field.value);
}

/**
 * @param {Field} field
 * @param {Editor} editor
 * @param {string} key
 */
function control(field, { route, body }, key) {
  const label = `${body.type}.${labelOf(field)}`;
  const send = (/** @type {unknown} */ value) =>
    act(key, route, { ...body, path: field.path, value });
  if (field.names?.includes(String(field.value))) {
    return choice(
      label,
      String(field.value),
      field.names.map((name) => [name, name]),
      send,
    );
  } else if (field.type === "bool") {
    const onchange = (/** @type {any} */ event) => send(event.target.checked);
    return h("input", { type: "checkbox", "aria-label": label, checked: field.value, onchange });
  }
  return h("input", {
    type: "text",
    spellcheck: "false",
    "aria-label": label,
    class: drafts.has(key) ? "draft" : undefined,
    value: drafts.get(key) ?? String(field.value),
    oninput: (/** @type {any} */ event) => drafts.set(key, event.target.value),
    onkeydown: async (/** @type {any} */ event) => {
      const text = event.target.value;
      if (event.key === "Enter" && (await send(parse(field, text))) && drafts.get(key) === text) {
        drafts.delete(key);
      } else if (event.key === "Escape") {
        drafts.delete(key);
        dismiss(key);
        event.target.value = String(field.value);
        refresh();
      }
    },
  });
}

/**
 * @param {Field[]} fields
 * @param {Editor} editor
 */
export function fieldTable(fields, editor) {
  const rows = fields.map((field) => {
    const key = JSON.stringify([editor.body, field.path, field.type]);
    const isFixed = field.type === "more" || field.type === "length";
    // A line of input would lose the line breaks of a text, as the game's JSON loses stray bytes.
    const isInexact = field.inexact || /[\r\n]/.test(String(field.value));
    return h(
      "tr",
      { key },
      h("th", { scope: "row" }, labelOf(field)),
      h("td", {}, isFixed || isInexact ? shown(field) : control(field, editor, key), problem(key)),
      h(
        "td",
        { class: "note" },
        field.type === "weft_ref" && field.value ? shown(field) : !isFixed && field.type,
      ),
    );
  });
  return h("table", { class: "fields" }, h("tbody", {}, rows));
}
