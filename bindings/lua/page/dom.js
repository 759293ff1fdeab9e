// Views describe their elements, and `patch` changes the page only where it differs. So an element
// keeps its focus, selection and scroll position through a refresh. Strings always become text.

/**
 * @typedef {{ tag: string, props: Record<string, any>, children: Child[] }} Description
 * @typedef {Description | string | number | false | null | undefined} Child
 */

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "text", "title"]);
const PROPERTIES = /^(on.*|checked|disabled)$/;

/** @type {WeakMap<Node, Description>} */
const described = new WeakMap();

/**
 * @param {string} tag
 * @param {Record<string, any>} props attributes, handlers, and a `key` that names it among siblings
 * @param {...(Child | Child[])} children
 * @returns {Description}
 */
export function h(tag, props, ...children) {
  return { tag, props, children: children.flat() };
}

/**
 * @param {any} element
 * @param {Description} description
 */
function update(element, description) {
  const { value, ...props } = description.props;
  const before = described.get(element)?.props ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    if (PROPERTIES.test(name)) {
      element[name] = props[name] ?? null;
    } else if (name !== "key" && name !== "value" && props[name] !== before[name]) {
      if (props[name] === undefined) element.removeAttribute(name);
      else element.setAttribute(name, props[name]);
    }
  }
  described.set(element, description);
  patch(element, description.children);
  const isBeingTyped = element === document.activeElement && element.type === "text";
  if (value !== undefined && !isBeingTyped && element.value !== String(value)) {
    element.value = value;
  }
}

/**
 * @param {Description | undefined} description
 * @param {number} place
 */
function keyOf(description, place) {
  return `${description?.tag ?? ""} ${description?.props.key ?? `#${place}`}`;
}

/** @type {WeakMap<Node, string>} */
const keys = new WeakMap();

/**
 * Makes an element's children match. A child without a key is known by its place in the list.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function patch(parent, children) {
  /** @type {Map<string, Description | string>} */
  const wanted = new Map();
  children.forEach((child, place) => {
    if (child && typeof child === "object") wanted.set(keyOf(child, place), child);
    else if (child || child === 0) wanted.set(keyOf(undefined, place), String(child));
  });
  /** @type {Map<string, ChildNode>} */
  const present = new Map();
  for (const node of [...parent.childNodes]) {
    const key = keys.get(node) ?? "";
    if (wanted.has(key)) present.set(key, node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = present.get(key) ?? create(child);
    keys.set(node, key);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (typeof child !== "string") update(node, child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  }
}

/** @param {Description | string} child */
function create(child) {
  if (typeof child === "string") return document.createTextNode(child);
  return SVG_TAGS.has(child.tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.tag)
    : document.createElement(child.tag);
}
