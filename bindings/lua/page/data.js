// The Data view: resources, buffers and the latest events.

import { get } from "./api.js";
import { h } from "./dom.js";
import { fieldTable, labelOf, shown } from "./fields.js";
import { linkTo, setting } from "./place.js";
import { PAGE, count, note, pager, table } from "./widgets.js";

/**
 * @typedef {import("./api.js").Field} Field
 * @typedef {{ index: number, fields: Field[] }} Item
 * @typedef {{ type: string, kind: string, fields: Field[], total: number, offset: number,
 *   items: Item[] }} Data
 */

const KINDS = { resource: "Resources", buffer: "Buffers", event: "Events" };

/** Items with lists differ in their fields, so the columns are those that any of them has.
 * @param {Item[]} items */
function itemTable(items) {
  const labels = [...new Set(items.flatMap(({ fields }) => fields.map(labelOf)))];
  const rows = items.map(({ index, fields }) => {
    const cells = new Map(fields.map((field) => [labelOf(field), shown(field)]));
    const values = labels.map((label) => h("td", { class: "value" }, cells.get(label)));
    return h("tr", {}, h("td", { class: "number note" }, index), values);
  });
  return table([">Index", ...labels], rows);
}

/** @param {Data} data */
function contents({ type, kind, fields, total, offset, items }) {
  if (kind === "resource") return [fieldTable(fields, { route: "data/set", body: { type } })];
  if (kind === "buffer") return [pager("element", offset, total), itemTable(items)];
  return [note(`${count(total)} are kept. The newest is first.`), total > 0 && itemTable(items)];
}

export async function dataView() {
  /** @type {import("./api.js").Type[]} */
  const all = (await get("types")).types;
  const types = Object.keys(KINDS).flatMap((kind) => all.filter((type) => type.kind === kind));
  const chosen = types.find(({ name }) => name === setting("type")) ?? types[0];
  if (!chosen)
    return [h("div", { class: "content" }, note("There is no resource, buffer or event."))];
  /** @type {Data} */
  const data = await get("data", {
    type: chosen.name,
    offset: setting("element") || 0,
    limit: PAGE,
  });
  const groups = Object.entries(KINDS).map(([kind, title]) => {
    const links = types
      .filter((type) => type.kind === kind)
      .map(({ name }) => {
        const href = linkTo({ type: name, element: undefined });
        return h("a", { key: name, href, "aria-current": name === chosen.name }, name);
      });
    return links.length > 0 && h("section", {}, h("h3", {}, title), links);
  });
  return [
    h("nav", { class: "menu", "aria-label": "Data" }, groups),
    h(
      "div",
      { class: "content", key: data.type },
      h("h2", {}, data.type, h("span", { class: "note" }, data.kind)),
      contents(data),
    ),
  ];
}
