// Paints the map: cells first, and entities over them.

/**
 * @typedef {{ x: number, y: number, scale: number }} Camera its centre, and pixels per unit
 * @typedef {{ x: number, y: number, cell_size: number, columns: number, rows: number }} Grid
 * @typedef {{ position: string, count: number, total: number, grid?: Grid,
 *   cells?: { x0: number, y0: number, x1: number, y1: number },
 *   archetypes: { index: number, components: string[], count: number }[] }} Head
 * @typedef {Head & { points: Float64Array, bytes: Uint8Array }} Scene
 */

export const POINT = 4; // id, x, y and archetype
const HUES = 9;
export const TIER_HUES = 3; // added to a tier, to keep it apart from the first archetypes

const TIER = 3;
const AWAKE = 4;
const ASLEEP = 8;

/** @type {Map<number, number>} */
const archetypeHues = new Map();

/**
 * Archetypes take the hues in turn as they are first asked for, and keep them.
 * @param {number} archetype
 */
export function hueOf(archetype) {
  if (!archetypeHues.has(archetype)) archetypeHues.set(archetype, archetypeHues.size % HUES);
  return archetypeHues.get(archetype);
}

/** @type {Record<string, (x: number, y: number, cell: number) => number>} a hue, or -1 for none */
const SHADINGS = {
  tiers: (_x, _y, cell) => (cell & TIER ? (cell & TIER) + TIER_HUES : -1),
  none: () => -1,
  2: (x, y) => (x + y) % 2,
  4: (x, y) => (x % 2) + 2 * (y % 2),
  5: (x, y) => (x + 2 * y) % 5,
  9: (x, y) => (x % 3) + 3 * (y % 3),
};

/**
 * @param {CanvasRenderingContext2D} pen in the world's units
 * @param {Scene} scene
 * @param {number} scale
 * @param {string} shading
 * @param {(name: string) => string} colour
 */
function paintCells(pen, { grid, cells, bytes }, scale, shading, colour) {
  if (!grid) return;
  const size = grid.cell_size;
  const hues = Array.from({ length: HUES }, (_, index) => colour(`hue${index}`));
  const [shade, asleep] = [SHADINGS[shading] ?? SHADINGS.tiers, colour("text")];
  pen.lineWidth = 1 / scale;
  pen.strokeStyle = colour("line");
  pen.strokeRect(grid.x, grid.y, grid.columns * size, grid.rows * size);
  if (!cells) return;
  pen.globalAlpha = 0.2;
  for (let y = cells.y0, at = 0; y <= cells.y1; y++) {
    for (let x = cells.x0; x <= cells.x1; x++, at++) {
      const isAsleep = (bytes[at] & (AWAKE | ASLEEP)) === ASLEEP;
      for (const fill of [hues[shade(x, y, bytes[at])], isAsleep && asleep]) {
        if (!fill) continue;
        pen.fillStyle = fill;
        pen.fillRect(grid.x + x * size, grid.y + y * size, size, size);
      }
    }
  }
  pen.globalAlpha = 1;
  if (size * scale < 8) return;
  pen.beginPath();
  for (let x = cells.x0; x <= cells.x1; x++) {
    pen.moveTo(grid.x + x * size, grid.y);
    pen.lineTo(grid.x + x * size, grid.y + grid.rows * size);
  }
  for (let y = cells.y0; y <= cells.y1; y++) {
    pen.moveTo(grid.x, grid.y + y * size);
    pen.lineTo(grid.x + grid.columns * size, grid.y + y * size);
  }
  pen.stroke();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Camera} camera
 * @param {string} shading
 * @param {number} chosen an entity to ring
 */
export function paint(canvas, scene, { x, y, scale }, shading, chosen) {
  const style = getComputedStyle(canvas);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const zoom = scale * devicePixelRatio;
  pen.setTransform(zoom, 0, 0, zoom, canvas.width / 2 - x * zoom, canvas.height / 2 - y * zoom);
  paintCells(pen, scene, scale, shading, colour);
  const { points, archetypes } = scene;
  const hues = new Map(archetypes.map(({ index }) => [index, colour(`hue${hueOf(index)}`)]));
  const side = (scene.count > 5000 ? 2 : scene.count > 500 ? 4 : 7) / scale;
  for (let at = 0; at < points.length; at += POINT) {
    if (at === 0 || points[at + 3] !== points[at - 1])
      pen.fillStyle = hues.get(points[at + 3]) ?? "";
    pen.fillRect(points[at + 1] - side / 2, points[at + 2] - side / 2, side, side);
  }
  const ringed = points.findIndex((id, at) => at % POINT === 0 && id === chosen);
  if (ringed >= 0) {
    pen.strokeStyle = colour("text");
    pen.lineWidth = 2 / scale;
    pen.beginPath();
    pen.arc(points[ringed + 1], points[ringed + 2], 9 / scale, 0, 2 * Math.PI);
    pen.stroke();
  }
}
