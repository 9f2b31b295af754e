// The upper part of a chart: blocks of known size, stacked so that the outline is the memory held.

/**
 * @typedef {object} Block
 * @property {string} event
 * @property {string} label
 * @property {string} place
 * @property {string} phase
 * @property {boolean} once
 * @property {boolean} pinned
 * @property {number | null} bytes
 * @property {number} card
 * @property {number} begin
 * @property {number} end
 * @property {number} busyFrom It is idle before this step,
 * @property {number} busyUntil and from this one on.
 *
 * @typedef {object} Timeline
 * @property {number} steps
 * @property {string} unit
 * @property {number | null} devicePeak Null if it is not known.
 * @property {number | null} pinnedPeak
 * @property {Block[]} blocks
 * @property {{name: string, begin: number, end: number}[]} locks
 * @property {Card[]} cards
 *
 * @typedef {{card: number, requested: number, footprint: number}} Card At its fullest.
 * @typedef {{from: number, until: number, floor: number}} Shelf Where a block rests for a while.
 * @typedef {{block: Block, bytes: number, shelves: Shelf[]}} Layer
 * @typedef {{layers: Layer[], top: number, from: number, until: number}} Pile With when it is highest.
 * @typedef {{x: (step: number) => number, y: (bytes: number) => number}} Scale
 */

const CHARACTER_WIDTH = 6.8;
const LINE_HEIGHT = 13;

/**
 * Stacks each block on the older ones that are still live.
 * @param {Block[]} blocks
 * @returns {Pile}
 */
function pileUp(blocks) {
  /** @type {Layer[]} */
  const layers = blocks.map((block) => ({ block, bytes: block.bytes ?? 0, shelves: [] }));
  layers.sort((a, b) => a.block.begin - b.block.begin);
  const steps = [...new Set(blocks.flatMap(({ begin, end }) => [begin, end]))].sort((a, b) => a - b);
  const pile = { layers, top: 0, from: 0, until: 0 };
  steps.slice(0, -1).forEach((from, index) => {
    const until = steps[index + 1];
    let floor = 0;
    for (const { block, bytes, shelves } of layers) {
      if (block.begin > from || block.end <= from) continue;
      const last = shelves[shelves.length - 1];
      if (last?.floor === floor) last.until = until;
      else shelves.push({ from, until, floor });
      floor += bytes;
    }
    if (floor > pile.top) Object.assign(pile, { top: floor, from, until });
  });
  return pile;
}

/**
 * The outline of a layer between two steps.
 * @param {Layer} layer
 * @param {number} begin
 * @param {number} end
 * @param {Scale} scale
 */
function outline({ bytes, shelves }, begin, end, { x, y }) {
  const part = shelves.filter(({ from, until }) => from < end && until > begin);
  /** @param {number} lift */
  const edge = (lift) =>
    part.flatMap(({ from, until, floor }) =>
      [Math.max(from, begin), Math.min(until, end)].map((step) => `${x(step)},${y(floor + lift)}`),
    );
  return [...edge(0), ...edge(bytes).reverse()].join(" ");
}

/**
 * Writes the name across the block or, in a narrow one, upwards. The lanes name the smallest.
 * @param {Element} group
 * @param {Layer} layer
 * @param {Scale} scale
 */
function labelLayer(group, { block, bytes, shelves }, { x, y }) {
  const shelf = shelves.reduce((a, b) => (b.until - b.from > a.until - a.from ? b : a));
  const [width, height] = [x(shelf.until) - x(shelf.from), y(0) - y(bytes)];
  const [cx, cy] = [x(shelf.from) + width / 2, y(shelf.floor) - height / 2];
  for (const text of [`${block.label}: ${formatBytes(bytes)}`, block.label]) {
    const length = text.length * CHARACTER_WIDTH + 4;
    const across = length <= width && LINE_HEIGHT <= height;
    if (!across && (length > height || LINE_HEIGHT > width)) continue;
    const transform = `translate(${cx} ${cy}) rotate(${across ? 0 : -90})`;
    draw(group, "text", { y: 4, "text-anchor": "middle", transform }, text);
    return;
  }
}

/**
 * @param {Element} svg
 * @param {Layer} layer
 * @param {Scale} scale
 */
function drawLayer(svg, layer, scale) {
  const { block, bytes } = layer;
  const group = draw(svg, "g", { class: block.once ? "once" : "each", "data-event": block.event });
  draw(group, "title", {}, `${block.label}: ${formatBytes(bytes)}, ${block.phase}, ${block.place}`);
  draw(group, "polygon", { class: "block", points: outline(layer, block.begin, block.end, scale) });
  if (block.busyFrom < block.busyUntil) {
    const points = outline(layer, block.busyFrom, block.busyUntil, scale);
    draw(group, "polygon", { class: "busy", points });
  }
  labelLayer(group, layer, scale);
}

/**
 * @param {Element} svg
 * @param {number} top
 * @param {number} steps
 * @param {Scale} scale
 */
function drawAxis(svg, top, steps, { x, y }) {
  const interval = 2 ** Math.max(0, Math.ceil(Math.log2(top / 6)));
  for (let bytes = 0; bytes <= top; bytes += interval) {
    const at = y(bytes);
    draw(svg, "line", { class: "grid", x1: x(0), x2: x(steps), y1: at, y2: at });
    const position = { class: "tick", x: x(0) - 6, y: at + 4, "text-anchor": "end" };
    draw(svg, "text", position, formatBytes(bytes));
  }
}

/**
 * A mark where the pile is highest, with its label on the side that has more room.
 * @param {Element} svg
 * @param {Pile} pile
 * @param {string} label
 * @param {number} steps
 * @param {Scale} scale
 */
function markPeak(svg, { top, from, until }, label, steps, { x, y }) {
  const group = draw(svg, "g", { class: "peak" });
  const [middle, at] = [(x(from) + x(until)) / 2, y(top)];
  draw(group, "line", { x1: x(from), x2: x(until), y1: at, y2: at });
  draw(group, "polygon", { points: `${middle},${at - 1} ${middle - 5},${at - 10} ${middle + 5},${at - 10}` });
  const toLeft = from + until > steps;
  const position = { x: middle + (toLeft ? -9 : 9), y: at - 6, "text-anchor": toLeft ? "end" : "start" };
  draw(group, "text", position, label);
}

/**
 * @typedef {object} StackOptions
 * @property {number} width
 * @property {number} height
 * @property {number} gutter The room left of the first step.
 * @property {string} peakLabel
 * @property {number} [footprint]
 *
 * @param {Element} svg
 * @param {Timeline} timeline
 * @param {Pile} pile
 * @param {StackOptions} options
 */
function drawStack(svg, timeline, pile, { width, height, gutter, peakLabel, footprint }) {
  const [above, below] = [40, 8];
  const top = Math.max(pile.top, footprint ?? 0);
  const steps = Math.max(timeline.steps, 1);
  /** @type {Scale} */
  const scale = {
    x: (step) => gutter + (step / steps) * (width - gutter),
    y: (bytes) => height - below - (bytes / top) * (height - above - below),
  };
  svg.replaceChildren();
  svg.setAttribute("height", String(height));
  for (const lock of timeline.locks) {
    const x = scale.x(lock.begin);
    const span = scale.x(lock.end) - x;
    draw(svg, "rect", { class: "lock", x, y: 0, width: span, height: scale.y(0) });
    if (span > CHARACTER_WIDTH * lock.name.length) draw(svg, "text", { x: x + 4, y: 14 }, lock.name);
  }
  drawAxis(svg, top, steps, scale);
  if (footprint) {
    const at = scale.y(footprint);
    draw(svg, "line", { class: "footprint", x1: gutter, x2: width, y1: at, y2: at });
  }
  for (const layer of pile.layers) drawLayer(svg, layer, scale);
  markPeak(svg, pile, peakLabel, steps, scale);
}
