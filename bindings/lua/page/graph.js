// Lays out a schedule's graph from the top down: each node lies below all that it waits for.

import { h } from "./dom.js";

/**
 * @typedef {{ node: string, label: string, detail?: string, tip?: string, style: string }} Node
 * @typedef {{ from: string, to: string, why: string }} Edge
 */

const [WIDTH, HEIGHT, BARRIER_HEIGHT, GAP, DROP, MARGIN] = [136, 40, 16, 12, 20, 30];
const LONGEST_LABEL = 19;

/**
 * @param {Node[]} nodes
 * @param {Edge[]} edges
 */
function rowsOf(nodes, edges) {
  const depths = new Map(nodes.map(({ node }) => [node, 0]));
  for (let hasMoved = true; hasMoved;) {
    hasMoved = false;
    for (const { from, to } of edges) {
      const least = (depths.get(from) ?? 0) + 1;
      hasMoved ||= (depths.get(to) ?? 0) < least;
      depths.set(to, Math.max(depths.get(to) ?? 0, least));
    }
  }
  /** @type {Node[][]} */
  const rows = [];
  for (const node of nodes) (rows[depths.get(node.node) ?? 0] ??= []).push(node);
  return rows.filter(Boolean);
}

/** @param {string} label */
function shorten(label) {
  const characters = [...label];
  return characters.length > LONGEST_LABEL
    ? `${characters.slice(0, LONGEST_LABEL - 1).join("")}…`
    : label;
}

/**
 * @param {Node[]} nodes one without a `detail` is a barrier
 * @param {Edge[]} edges
 */
export function graph(nodes, edges) {
  const rows = rowsOf(nodes, edges);
  // The margin is for edges that go round a row.
  const width = Math.max(1, ...rows.map((row) => row.length)) * (WIDTH + GAP) + 2 * MARGIN;
  /** @type {Map<string, { x: number, y: number, height: number, row: number, style: string }>} */
  const places = new Map();
  let y = 2;
  rows.forEach((row, index) => {
    row.forEach(({ node, detail, style }, column) => {
      const x = width / 2 + (column - (row.length - 1) / 2) * (WIDTH + GAP);
      places.set(node, { x, y, height: detail ? HEIGHT : BARRIER_HEIGHT, row: index, style });
    });
    y += (row.some(({ detail }) => detail) ? HEIGHT : BARRIER_HEIGHT) + DROP;
  });
  const lines = edges.map(({ from, to, why }) => {
    const [a, b] = [places.get(from), places.get(to)];
    if (!a || !b) return undefined;
    const [top, middle] = [a.y + a.height, (a.y + a.height + b.y) / 2];
    const side = WIDTH / 2 + Math.min(10 * (b.row - a.row), 1.5 * MARGIN);
    const d =
      b.row - a.row > 1 && a.x === b.x
        ? `M${a.x + WIDTH / 2},${top - 8} C${a.x + side},${top} ${b.x + side},${b.y} ${b.x + WIDTH / 2},${b.y + 8}`
        : `M${a.x},${top} C${a.x},${middle} ${b.x},${middle} ${b.x},${b.y}`;
    return h("path", { d, class: b.row - a.row > 1 ? "far" : undefined }, h("title", {}, why));
  });
  const boxes = nodes.map(({ node, label, detail, tip, style }) => {
    const { x, y, height } = places.get(node) ?? { x: 0, y: 0, height: 0 };
    return h(
      "g",
      { class: style, transform: `translate(${x},${y})` },
      h("title", {}, tip ?? label),
      h("rect", { x: -WIDTH / 2, width: WIDTH, height, rx: 6 }),
      h("text", { y: detail ? 17 : 12 }, shorten(label)),
      h("text", { y: 32, class: "detail" }, detail),
    );
  });
  const props = {
    class: "graph",
    role: "img",
    "aria-label": "Graph of the systems",
    width,
    viewBox: `0 0 ${width} ${y}`,
  };
  return h("svg", props, lines, boxes);
}
