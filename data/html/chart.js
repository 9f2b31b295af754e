// The charts: one for each card and one for pinned memory, each a legend, a stack and lanes.

/**
 * Names what this chart shows, and nothing that it does not.
 * @param {Element} parent
 * @param {Timeline} timeline
 * @param {Block[]} blocks
 * @param {number} [footprint]
 */
function addLegend(parent, timeline, blocks, footprint) {
  const sized = blocks.filter(({ bytes }) => bytes !== null);
  const idle = sized.find((block) => block.busyFrom > block.begin || block.busyUntil < block.end);
  /** @type {[boolean, string, string][]} */
  const keys = [
    [sized.some(({ once }) => once), "once busy", "allocated once"],
    [sized.some(({ once }) => !once), "each busy", `allocated in every ${timeline.unit}`],
    [idle !== undefined, `${idle?.once ? "once" : "each"} block`, "pale: idle; solid: in use, or may be"],
    [sized.length < blocks.length, "block unknown", "size unknown"],
    [timeline.locks.length > 0, "lock", "lock held"],
    [footprint !== undefined, "footprint", `footprint, about ${formatBytes(footprint ?? 0)}`],
  ];
  const legend = add(parent, "div", { class: "legend" });
  for (const [applies, kind, text] of keys) {
    if (!applies) continue;
    const key = add(legend, "span");
    add(key, "i", { class: kind });
    key.append(text);
  }
}

/**
 * @param {Element} figure
 * @param {Timeline} timeline
 * @param {Block[]} blocks Those of one card, or the pinned ones.
 * @param {{title: string, height: number, peak: number | null, card?: Card}} options
 */
function addChart(figure, timeline, blocks, { title, height, peak, card }) {
  if (blocks.length === 0) return;
  const chart = add(figure, "div", { class: "chart" });
  const pile = pileUp(blocks.filter(({ bytes }) => bytes !== null));
  const complete = pile.layers.length === blocks.length;
  // A footprint that dwarfs the blocks would leave nothing of them to see.
  const footprint = complete && card && card.footprint <= 4 * pile.top ? card.footprint : undefined;
  const caption = add(chart, "div", { class: "caption" });
  add(caption, "strong", {}, title);
  if (card && !footprint) caption.append(`; its footprint is about ${formatBytes(card.footprint)}`);
  addLegend(chart, timeline, blocks, footprint);
  // The pile need not reach the peak: it lacks unknown sizes, and most turns of a long loop.
  const isPeak = complete && (pile.top === peak || pile.top === card?.requested);
  // A stack of the few sizes that are known would pass for the whole.
  if (pile.top > 0 && pile.layers.length >= 0.75 * blocks.length) {
    const kind = isPeak ? "peak" : complete ? "most in this chart:" : "known sizes:";
    const label = `${kind} ${formatBytes(pile.top)}`;
    const svg = draw(chart, "svg", { role: "img", "aria-label": `${title}: ${label}`, height });
    // Drawn at the width that it has, so that its text keeps its size on a narrow screen.
    let drawn = 0;
    new ResizeObserver(() => {
      const width = chart.clientWidth;
      if (width === 0 || width === drawn) return;
      drawn = width;
      const gutter = parseFloat(getComputedStyle(chart).getPropertyValue("--gutter"));
      drawStack(svg, timeline, pile, { width, height, gutter, peakLabel: label, footprint });
      markSelection();
    }).observe(chart);
  }
  addLanes(chart, timeline, blocks, isPeak ? (pile.from + pile.until) / 2 : null);
}

function drawCharts() {
  /** @type {Record<string, Timeline>} */
  const timelines = JSON.parse(byId("timelines").textContent ?? "{}");
  for (const figure of findAll("figure")) {
    const timeline = timelines[figure.dataset.entry ?? ""];
    const onCards = timeline.blocks.filter(({ pinned }) => !pinned);
    const numbers = [...new Set(onCards.map(({ card }) => card))].sort((a, b) => a - b);
    for (const number of numbers) {
      addChart(figure, timeline, onCards.filter(({ card }) => card === number), {
        title: numbers.length > 1 ? `Card ${number}` : "Device memory",
        height: numbers.length > 1 ? 200 : 280,
        peak: timeline.devicePeak,
        card: timeline.cards.find(({ card }) => card === number),
      });
    }
    const pinned = timeline.blocks.filter((block) => block.pinned);
    addChart(figure, timeline, pinned, { title: "Pinned host memory", height: 140, peak: timeline.pinnedPeak });
  }
}
