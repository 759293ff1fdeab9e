// The Map view: its data, its camera, and the mouse and keys that move that.

import { get, request } from "./api.js";
import { h } from "./dom.js";
import { POINT, TIER_HUES, hueOf, paint } from "./drawing.js";
import { entityPanel } from "./entity.js";
import { adjust, linkTo, setting } from "./place.js";
import { choice, count } from "./widgets.js";

/**
 * @typedef {import("./drawing.js").Scene} Scene
 * @typedef {import("./drawing.js").Camera} Camera
 */

const CLICK_PIXELS = 12;
/** @type {[string, string][]} */
const SHADINGS = [
  ["tiers", "Shade tiers"],
  ["2", "Shade 2 colours"],
  ["4", "Shade 4 colours"],
  ["5", "Shade 5 colours"],
  ["9", "Shade 9 colours"],
  ["none", "No shading"],
];

/** @type {Scene | undefined} */
let scene;
/** @type {Camera | undefined} */
let camera;
let dragged = 0;
let settling = 0;

const [x, y, scale] = setting("camera").split(",").map(Number);
if (scale > 0 && Number.isFinite(x + y + scale)) camera = { x, y, scale };

const canvas = () => document.querySelector("canvas");

/**
 * The camera that shows the whole grid, or without one all the entities.
 * @param {Scene} scene
 * @param {HTMLCanvasElement} element
 */
function fit({ grid, points }, element) {
  const [xs, ys] = [1, 2].map((axis) => points.filter((_, at) => at % POINT === axis).sort());
  const [left, top] = grid ? [grid.x, grid.y] : [xs[0] ?? 0, ys[0] ?? 0];
  const width = grid ? grid.columns * grid.cell_size : (xs.at(-1) ?? 0) - left;
  const height = grid ? grid.rows * grid.cell_size : (ys.at(-1) ?? 0) - top;
  const most = Math.min(element.clientWidth / (width || 1), element.clientHeight / (height || 1));
  return { x: left + width / 2, y: top + height / 2, scale: most * 0.96 };
}

/** Paints the canvas, if it is on the page. */
export function repaintMap() {
  const element = canvas();
  if (!element || !scene) return;
  if (scene.grid || scene.count > 0) camera ??= fit(scene, element);
  if (camera) paint(element, scene, camera, setting("shade"), Number(setting("entity")));
}

/**
 * Moves the camera by pixels, and zooms about a point that is given in pixels from the centre.
 * @param {number} right
 * @param {number} down
 */
function move(right, down, factor = 1, aboutX = 0, aboutY = 0) {
  if (!camera) return;
  const scale = Math.max(1e-6, Math.min(camera.scale * factor, 1e6));
  const shift = 1 / camera.scale - 1 / scale;
  const x = camera.x + right / scale + aboutX * shift;
  const y = camera.y + down / scale + aboutY * shift;
  camera = { x, y, scale };
  repaintMap();
  clearTimeout(settling);
  settling = setTimeout(() => adjust({ camera: [x, y, scale].join() }), 100);
}

function showAll() {
  clearTimeout(settling);
  camera = scene = undefined;
  adjust({ camera: undefined });
}

/** @param {MouseEvent} event */
function fromCentre(event) {
  const { clientWidth, clientHeight } = /** @type {Element} */ (event.target);
  return [event.offsetX - clientWidth / 2, event.offsetY - clientHeight / 2];
}

/**
 * Opens the entity that is nearest to a point, if one is within that many pixels.
 * @param {number[]} point
 * @param {number} reach
 */
function open([right, down], reach) {
  if (!scene || !camera) return;
  const [x, y] = [camera.x + right / camera.scale, camera.y + down / camera.scale];
  let [nearest, least] = [0, reach / camera.scale];
  for (let at = 0; at < scene.points.length; at += POINT) {
    const distance = Math.hypot(scene.points[at + 1] - x, scene.points[at + 2] - y);
    if (distance < least) [nearest, least] = [scene.points[at], distance];
  }
  if (nearest) location.assign(linkTo({ entity: nearest }));
}

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => move(-60, 0),
  ArrowRight: () => move(60, 0),
  ArrowUp: () => move(0, -60),
  ArrowDown: () => move(0, 60),
  "+": () => move(0, 0, 1.5),
  "=": () => move(0, 0, 1.5),
  "-": () => move(0, 0, 1 / 1.5),
  Enter: () => open([0, 0], Infinity),
};

const CANVAS = {
  tabindex: 0,
  role: "img",
  "aria-label": "Map. Arrows pan, plus and minus zoom, and Enter opens the entity in the middle.",
  onpointerdown: (/** @type {PointerEvent} */ event) => {
    canvas()?.setPointerCapture(event.pointerId);
    dragged = 0;
  },
  onpointermove: (/** @type {PointerEvent} */ event) => {
    if (event.buttons !== 1) return;
    dragged += Math.hypot(event.movementX, event.movementY);
    move(-event.movementX, -event.movementY);
  },
  onclick: (/** @type {MouseEvent} */ event) =>
    dragged < 4 && open(fromCentre(event), CLICK_PIXELS),
  onwheel: (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const [right, down] = fromCentre(event);
    move(0, 0, Math.exp(-event.deltaY / 400), right, down);
  },
  onkeydown: (/** @type {KeyboardEvent} */ event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key]();
  },
};

/** @returns {Promise<Scene>} */
async function load() {
  /** @type {Record<string, number>} */
  let area = {};
  if (camera) {
    const { x, y, scale } = camera;
    const across = (canvas()?.clientWidth ?? innerWidth) / 2 / scale;
    const down = (canvas()?.clientHeight ?? innerHeight) / 2 / scale;
    area = { x0: x - across, y0: y - down, x1: x + across, y1: y + down };
  }
  const bytes = new Uint8Array(await (await request("map", area)).arrayBuffer());
  const start = bytes.indexOf(10) + 1;
  /** @type {import("./drawing.js").Head} */
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, start)));
  head.archetypes.sort((a, b) => b.count - a.count);
  const stop = start + head.count * POINT * Float64Array.BYTES_PER_ELEMENT;
  const points = new Float64Array(bytes.slice(start, stop).buffer);
  return { ...head, points, bytes: bytes.subarray(stop) };
}

/**
 * @param {string} swatch
 * @param {string} text
 */
const key = (swatch, text) => h("span", {}, h("i", { class: `swatch ${swatch}` }), text);

/** @param {Scene} scene */
function legend({ archetypes, grid, cells, bytes, position }) {
  const isShared = (/** @type {string} */ name) =>
    archetypes.length > 1 ? archetypes.every(({ components }) => components.includes(name)) : false;
  const kinds = archetypes.slice(0, 12).map(({ index, components }) => {
    const others = components.filter((name) => !isShared(name));
    return key(`hue${hueOf(index)}`, others.join(", ") || position);
  });
  const showsTiers = (setting("shade") || "tiers") === "tiers";
  const tiers = [1, 2, 3].filter((tier) => showsTiers && bytes.some((cell) => cell % 4 === tier));
  return h(
    "div",
    { class: "legend" },
    kinds,
    archetypes.length > kinds.length && `and ${archetypes.length - kinds.length} more`,
    tiers.map((tier) => key(`cell hue${tier + TIER_HUES}`, `tier ${tier}`)),
    bytes.some((cell) => cell >> 2 === 2) && key("cell", "asleep"),
    grid && !cells && "Zoom in to see the cells.",
  );
}

export async function mapView() {
  const panel = setting("entity")
    ? get("types").then(({ types }) => entityPanel(types))
    : undefined;
  const [loaded, aside] = await Promise.all([load(), panel]);
  scene = loaded;
  const sampled = scene.count < scene.total ? `, of which ${count(scene.count)} are drawn` : "";
  return [
    h(
      "div",
      { class: "content map" },
      h(
        "div",
        { class: "tools" },
        choice("Cells", setting("shade") || "tiers", SHADINGS, (shade) => adjust({ shade })),
        h("button", { onclick: KEYS["+"] }, "Zoom in"),
        h("button", { onclick: KEYS["-"] }, "Zoom out"),
        h("button", { onclick: showAll }, "Show all"),
        h("span", { class: "note" }, `${count(scene.total)} in view${sampled}`),
      ),
      h("canvas", CANVAS),
      legend(scene),
    ),
    aside,
  ];
}
