// The HTML report's behaviour: the memory chart, the side panel and sortable tables. Names from the
// project reach the page only as text nodes and attribute values.
"use strict";

/**
 * @typedef {object} Block
 * @property {string} event
 * @property {string} label
 * @property {string} phase
 * @property {boolean} once
 * @property {boolean} pinned
 * @property {boolean} atPeak
 * @property {number | null} bytes
 * @property {number} card
 * @property {number} begin
 * @property {number} end
 *
 * @typedef {{name: string, begin: number, end: number}} LockSpan
 * @typedef {{card: number, requested: number, footprint: number}} Card At its fullest.
 * @typedef {{steps: number, blocks: Block[], locks: LockSpan[], cards: Card[]}} Timeline
 * @typedef {{step: number, floor: number}} Level Where a block rests from that step on.
 * @typedef {{block: Block, height: number, levels: Level[]}} Layer
 * @typedef {{x: (step: number) => number, y: (bytes: number) => number}} Scale
 */

const CHART = { width: 1100, left: 76, right: 12, top: 26, bottom: 10 };

/** @param {number} bytes */
function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const unit = bytes < 1 ? 0 : Math.floor(Math.log2(bytes) / 10);
  return `${Number((bytes / 1024 ** unit).toFixed(2))} ${units[unit]}`;
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function draw(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/**
 * Stacks each block on the older ones that are still live, so that the outline is the total.
 * @param {Block[]} blocks
 * @returns {{layers: Layer[], top: number}}
 */
function stack(blocks) {
  const largest = blocks.reduce((most, block) => Math.max(most, block.bytes ?? 0), 1);
  /** @type {Layer[]} */
  const layers = blocks.map((block) => ({ block, height: block.bytes ?? largest, levels: [] }));
  layers.sort((a, b) => a.block.begin - b.block.begin);
  const steps = [...new Set(blocks.flatMap((block) => [block.begin, block.end]))];
  /** @type {Layer[]} */
  let live = [];
  let next = 0;
  let top = 1;
  for (const step of steps.sort((a, b) => a - b)) {
    live = live.filter((layer) => layer.block.end > step);
    while (next < layers.length && layers[next].block.begin <= step) live.push(layers[next++]);
    let floor = 0;
    for (const layer of live) {
      if (layer.levels[layer.levels.length - 1]?.floor !== floor) layer.levels.push({ step, floor });
      floor += layer.height;
    }
    top = Math.max(top, floor);
  }
  return { layers, top };
}

/**
 * @param {Element} svg
 * @param {Layer} layer
 * @param {Scale} scale
 */
function drawLayer(svg, { block, height, levels }, { x, y }) {
  const end = Math.max(block.end, block.begin + 1);
  const stretches = levels.map((level, i) => ({ ...level, until: levels[i + 1]?.step ?? end }));
  const thickness = Math.max(y(0) - y(height), 1.5);
  /** @param {number} lift */
  const edge = (lift) =>
    stretches.flatMap(({ step, until, floor }) =>
      [step, until].map((at) => `${x(at)},${y(floor) - lift}`),
    );
  const shape = draw(svg, "polygon", {
    points: [...edge(0), ...edge(thickness).reverse()].join(" "),
    class: "block",
    "data-event": block.event,
  });
  shape.classList.toggle("once", block.once);
  shape.classList.toggle("at-peak", block.atPeak);
  shape.classList.toggle("unknown", block.bytes === null);
  const size = block.bytes === null ? "size unknown" : formatBytes(block.bytes);
  draw(shape, "title", {}, `${block.label}: ${size}, ${block.phase}`);

  const widest = stretches.reduce((a, b) => (b.until - b.step > a.until - a.step ? b : a));
  const room = (x(widest.until) - x(widest.step) - 6) / 7;
  const label = [`${block.label}  ${size}`, block.label].find((text) => text.length <= room);
  if (label && thickness >= 13) {
    draw(svg, "text", { x: x(widest.step) + 4, y: y(widest.floor) - thickness / 2 + 4 }, label);
  }
}

/**
 * @param {Element} svg
 * @param {number} top
 * @param {Scale} scale
 */
function drawAxis(svg, top, { y }) {
  const interval = 2 ** Math.max(0, Math.ceil(Math.log2(top / 7)));
  for (let bytes = 0; bytes <= top; bytes += interval) {
    const at = y(bytes);
    draw(svg, "line", { class: "grid", x1: CHART.left, x2: CHART.width, y1: at, y2: at });
    draw(svg, "text", { x: CHART.left - 6, y: at + 4, "text-anchor": "end" }, formatBytes(bytes));
  }
}

/**
 * What the driver adds to the requested bytes, as a band above their peak.
 * @param {Element} svg
 * @param {Card} card
 * @param {Scale} scale
 */
function drawFootprint(svg, { requested, footprint }, { y }) {
  const [x1, x2, at] = [CHART.left, CHART.width - CHART.right, y(footprint)];
  const height = y(requested) - at;
  draw(svg, "rect", { class: "overhead", x: x1, y: at, width: x2 - x1, height });
  draw(svg, "line", { class: "footprint", x1, x2, y1: at, y2: at });
  const label = `footprint about ${formatBytes(footprint)}, for ${formatBytes(requested)} requested`;
  draw(svg, "text", { x: x2 - 4, y: at - 5, "text-anchor": "end" }, label);
}

/**
 * @param {Element} figure
 * @param {Timeline} timeline
 * @param {Block[]} blocks Those of one card, or the pinned ones.
 * @param {string} title
 * @param {number} height
 * @param {Card} [card]
 */
function drawChart(figure, timeline, blocks, title, height, card) {
  if (blocks.length === 0) return;
  const toScale = blocks.every((block) => block.bytes !== null);
  const { layers, top: requested } = stack(blocks);
  // A footprint that dwarfs the blocks would leave nothing of them to see.
  const fits = toScale && card !== undefined && card.footprint <= 4 * requested;
  const top = fits ? Math.max(requested, card.footprint) : requested;
  const steps = Math.max(timeline.steps, 1);
  /** @type {Scale} */
  const scale = {
    x: (step) => CHART.left + (step / steps) * (CHART.width - CHART.left - CHART.right),
    y: (bytes) => height - CHART.bottom - (bytes / top) * (height - CHART.top - CHART.bottom),
  };
  const svg = draw(figure, "svg", { viewBox: `0 0 ${CHART.width} ${height}` });
  for (const lock of timeline.locks) {
    const x = scale.x(lock.begin);
    const width = scale.x(lock.end) - x;
    draw(svg, "rect", { class: "lock", x, y: 0, width, height: scale.y(0) });
    if (width > 7 * lock.name.length) draw(svg, "text", { x: x + 4, y: 15 }, lock.name);
  }
  if (fits) drawFootprint(svg, card, scale);
  if (toScale) drawAxis(svg, top, scale);
  for (const layer of layers) drawLayer(svg, layer, scale);

  const caption = figure.appendChild(document.createElement("figcaption"));
  caption.textContent =
    `${title}${card && !fits ? `; its footprint is about ${formatBytes(card.footprint)}` : ""}. ` +
    `Green is allocated once, blue every time; ` +
    `locks are shaded. ${toScale ? "" : "Dashed blocks have no known size. "}Click a block.`;
}

function drawCharts() {
  /** @type {Timeline[]} */
  const timelines = JSON.parse(document.getElementById("timelines")?.textContent ?? "[]");
  for (const figure of document.querySelectorAll("figure")) {
    const timeline = timelines[Number(figure.dataset.entry)];
    const onCards = timeline.blocks.filter((block) => !block.pinned);
    const numbers = [...new Set(onCards.map((block) => block.card))].sort((a, b) => a - b);
    for (const number of numbers) {
      const blocks = onCards.filter((block) => block.card === number);
      const card = timeline.cards.find((one) => one.card === number);
      const [title, height] = numbers.length > 1 ? [`Card ${number}`, 240] : ["Device memory", 360];
      drawChart(figure, timeline, blocks, title, height, card);
    }
    const pinned = timeline.blocks.filter((block) => block.pinned);
    drawChart(figure, timeline, pinned, "Pinned host memory", 160);
  }
}

/**
 * The rows that a group's row opens to; none for another row.
 * @param {Element} row
 */
function partsOf(row) {
  const parts = [];
  for (let next = row.nextElementSibling; next?.matches(".part"); next = next.nextElementSibling) {
    parts.push(next);
  }
  return parts;
}

function enableGroups() {
  for (const row of document.querySelectorAll("tr.group")) {
    const toggle = () => {
      const wasOpen = row.getAttribute("aria-expanded") === "true";
      row.setAttribute("aria-expanded", String(!wasOpen));
      for (const part of partsOf(row)) part.toggleAttribute("hidden", wasOpen);
    };
    row.addEventListener("click", toggle);
    row.addEventListener("keydown", (event) => {
      if (event instanceof KeyboardEvent && event.key === "Enter") toggle();
    });
  }
}

/** @param {string | null} event The event to explain; null closes the panel. */
function select(event) {
  const panel = /** @type {HTMLElement} */ (document.getElementById("panel"));
  const templates = [...document.querySelectorAll("template")];
  const template = templates.find((candidate) => candidate.dataset.explains === event);
  panel.hidden = !template;
  if (template) panel.lastElementChild?.replaceChildren(template.content.cloneNode(true));
  for (const element of document.querySelectorAll("[data-event]")) {
    element.classList.toggle("selected", element.getAttribute("data-event") === event);
  }
}

function enablePanel() {
  for (const element of document.querySelectorAll("[data-event]")) {
    element.setAttribute("tabindex", "0");
    element.addEventListener("click", () => select(element.getAttribute("data-event")));
  }
  document.querySelector("#panel > button")?.addEventListener("click", () => select(null));
  document.addEventListener("keydown", ({ key }) => {
    const focused = document.activeElement?.getAttribute("data-event");
    if (key === "Enter" && focused) select(focused);
    if (key === "Escape") select(null);
  });
}

/**
 * Numbers come after text such as "unknown"; text compares as a person would, 9 before 10.
 * @param {HTMLElement} a
 * @param {HTMLElement} b
 */
function compareCells(a, b) {
  const difference = Number(a.dataset.sort ?? -1) - Number(b.dataset.sort ?? -1);
  return difference || (a.textContent ?? "").localeCompare(b.textContent ?? "", "en", { numeric: true });
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} header
 */
function sortBy(table, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const column = header.cellIndex;
  const rows = [...table.tBodies[0].rows].filter((row) => !row.matches(".part"));
  rows.sort((a, b) => sign * compareCells(a.cells[column], b.cells[column]));
  table.tBodies[0].append(...rows.flatMap((row) => [row, ...partsOf(row)]));
}

function enableSorting() {
  for (const table of document.querySelectorAll("table")) {
    for (const header of table.querySelectorAll("th")) {
      const button = document.createElement("button");
      button.append(...header.childNodes);
      header.append(button);
      header.addEventListener("click", () => sortBy(table, header));
    }
  }
}

drawCharts();
enablePanel();
enableGroups();
enableSorting();
