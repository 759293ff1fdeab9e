// The panel of the entity that is open, beside the list and the map.

import { Refusal, get, orRefusal } from "./api.js";
import { h } from "./dom.js";
import { fieldTable } from "./fields.js";
import { linkTo, setting } from "./place.js";
import { act, entityLink, note, problem } from "./widgets.js";

/**
 * @typedef {import("./api.js").Brief} Brief
 * @typedef {{ entities: Brief[], more: boolean, type?: string }} Relatives
 * @typedef {{ type: string, kind: string, fields?: import("./api.js").Field[], text?: string,
 *   targets?: Relatives }} Component
 * @typedef {Brief & { enabled: boolean, parent?: Brief, children: Relatives, sources: Relatives[],
 *   components: Component[] }} Entity
 */

/**
 * @param {string} label
 * @param {Relatives} relatives
 */
function relativesRow(label, { entities, more }) {
  return (
    entities.length > 0 &&
    h(
      "p",
      { key: label },
      h("span", { class: "note" }, label),
      entities.map(entityLink),
      more && "…",
    )
  );
}

/**
 * @param {number} id
 * @param {Component} component
 */
function componentCard(id, { type, kind, fields, text, targets }) {
  const key = `${id} ${type}`;
  /**
   * @param {string} label
   * @param {number} [target]
   */
  const remover = (label, target) => {
    const onclick = () => act(key, "entity/remove", { id, type, target });
    return h(
      "button",
      { class: "quiet", "aria-label": label, onclick },
      target ? "Unlink" : "Remove",
    );
  };
  const links = (targets?.entities ?? []).map((target) =>
    h(
      "div",
      { key: target.id },
      h("div", { class: "bar" }, entityLink(target), remover(`Unlink ${target.id}`, target.id)),
      target.fields &&
        fieldTable(target.fields, { route: "entity/set", body: { id, type, target: target.id } }),
    ),
  );
  return h(
    "section",
    { key, class: "card" },
    h(
      "div",
      { class: "bar" },
      h("h3", {}, type, h("span", { class: "note" }, kind)),
      remover(`Remove ${type}`),
    ),
    problem(key),
    fields && fieldTable(fields, { route: "entity/set", body: { id, type } }),
    text !== undefined && h("pre", {}, text),
    links,
    targets?.more && note("The other links are not shown."),
  );
}

/**
 * @param {Entity} entity
 * @param {import("./api.js").Type[]} types
 */
function adder({ id, components }, types) {
  const absent = types.filter(({ name, kind }) =>
    /^(component|tag)$/.test(kind)
      ? !components.some(({ type }) => type === name)
      : kind === "relation",
  );
  const onsubmit = (/** @type {any} */ event) => {
    event.preventDefault();
    const { type, target } = event.target.elements;
    act(`${id} add`, "entity/add", { id, type: type.value, target: Number(target?.value) });
  };
  const options = absent.map(({ name }) => h("option", { key: name, value: name }, name));
  return (
    absent.length > 0 &&
    h(
      "form",
      { key: `${id} add`, class: "tools", onsubmit },
      h("select", { name: "type", "aria-label": "Type to add" }, options),
      absent.some(({ kind }) => kind === "relation") &&
        h("input", {
          type: "text",
          name: "target",
          "aria-label": "Target",
          placeholder: "target, for a link",
        }),
      h("button", {}, "Add"),
      problem(`${id} add`),
    )
  );
}

/** @param {import("./api.js").Type[]} types */
export async function entityPanel(types) {
  const panel = { class: "panel", "aria-label": "Entity" };
  if (!setting("entity")) return h("aside", panel, note("Choose an entity to see its data."));
  /** @type {Entity | Refusal} */
  const entity = await orRefusal(get("entity", { id: setting("entity") }));
  const closer = h("a", { href: linkTo({ entity: undefined }) }, "Close");
  if (entity instanceof Refusal) {
    return h("aside", panel, h("div", { class: "problem", role: "alert" }, entity.message), closer);
  }
  const { id, name, enabled, parent } = entity;
  const key = `${id} whole`;
  return h(
    "aside",
    panel,
    h(
      "div",
      { class: "bar" },
      h("h2", {}, name ?? "Entity", h("span", { class: "note" }, id)),
      closer,
    ),
    h(
      "div",
      { class: "tools" },
      h(
        "button",
        { onclick: () => act(key, "entity/enable", { id, on: !enabled }) },
        enabled ? "Disable" : "Enable",
      ),
      h(
        "button",
        { class: "danger", onclick: () => act(key, "entity/destroy", { id }) },
        "Destroy",
      ),
      problem(key),
    ),
    relativesRow("Parent", { entities: parent ? [parent] : [], more: false }),
    relativesRow("Children", entity.children),
    entity.sources.map((sources) => relativesRow(`${sources.type} from`, sources)),
    entity.components.map((component) => componentCard(id, component)),
    adder(entity, types),
  );
}
