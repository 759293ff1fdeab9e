// The Entities view: a filtered list in pages.

import { Refusal, get, orRefusal } from "./api.js";
import { h } from "./dom.js";
import { entityPanel } from "./entity.js";
import { adjust, linkTo, setting } from "./place.js";
import { PAGE, note, pager, table } from "./widgets.js";

/**
 * @typedef {import("./api.js").Brief & { components: string[] }} Listed
 * @typedef {{ total: number, offset: number, entities: Listed[] }} Listing
 */

/**
 * @param {string} key
 * @param {string} label
 * @param {string} placeholder
 */
function filter(key, label, placeholder) {
  const oninput = (/** @type {any} */ event) => adjust({ [key]: event.target.value, offset: "" });
  const value = setting(key);
  return h("input", {
    type: "text",
    class: "filter",
    "aria-label": label,
    placeholder,
    value,
    oninput,
  });
}

/** @param {Listed} entity */
function row({ id, name, components }) {
  const isOpen = setting("entity") === String(id);
  const href = linkTo({ entity: id });
  return h(
    "tr",
    { key: id, class: isOpen ? "link chosen" : "link", onclick: () => location.assign(href) },
    h("td", { class: "number" }, h("a", { href }, id)),
    h("td", {}, name),
    h(
      "td",
      {},
      components.map((type) => h("span", { class: "chip" }, type)),
    ),
  );
}

/** @param {Listing} listing */
function list({ total, offset, entities }) {
  return [
    pager("offset", offset, total),
    entities.length
      ? table([">Id", "Name", "Components"], entities.map(row))
      : note("No entity is here."),
  ];
}

export async function entitiesView() {
  const query = {
    with: setting("with"),
    name: setting("name"),
    offset: setting("offset") || 0,
    limit: PAGE,
  };
  /** @type {[Listing | Refusal, import("./dom.js").Description]} */
  const [listing, panel] = await Promise.all([
    orRefusal(get("entities", query)),
    get("types").then(({ types }) => entityPanel(types)),
  ]);
  return [
    h(
      "div",
      { class: "content" },
      h(
        "div",
        { class: "tools" },
        filter("with", "Components", "Components, such as Position, !Frozen"),
        filter("name", "Name", "Part of a name"),
      ),
      listing instanceof Refusal ? h("div", { class: "problem" }, listing.message) : list(listing),
    ),
    panel,
  ];
}
