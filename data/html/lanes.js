// The lower part of a chart: a named lane for each allocation. All lanes are equally high, so they
// can show what has no known size.

const LANES_IN_VIEW = 10;

/**
 * The blocks of each allocation: those of unknown size first, then the largest.
 * @param {Block[]} blocks
 */
function lanesOf(blocks) {
  /** @type {Map<string, Block[]>} */
  const lanes = new Map();
  for (const block of blocks) lanes.set(block.event, [...(lanes.get(block.event) ?? []), block]);
  /** @param {Block[]} lane */
  const largest = (lane) => Math.max(...lane.map(({ bytes }) => bytes ?? Number.MAX_VALUE));
  return [...lanes.values()].sort((a, b) => largest(b) - largest(a));
}

/** @param {Block[]} lane */
function laneSize(lane) {
  if (lane.some(({ bytes }) => bytes === null)) return "size unknown";
  const sizes = lane.map(({ bytes }) => bytes ?? 0);
  const most = Math.max(...sizes);
  return (Math.min(...sizes) < most ? "up to " : "") + formatBytes(most);
}

/**
 * @param {Element} parent
 * @param {Timeline} timeline
 * @param {Block[]} lane
 * @param {number | null} peakAt The step of the peak, if the chart shows it.
 */
function addLane(parent, timeline, lane, peakAt) {
  const { event, label, place, phase, once } = lane[0];
  const row = add(parent, "a", {
    class: `lane ${once ? "once" : "each"}`,
    href: `#event-${event}`,
    "data-event": event,
    title: `${label}: ${laneSize(lane)}, ${phase}, ${place}`,
  });
  const name = add(row, "span", { class: "name" });
  add(name, "code", {}, label);
  add(name, "small", {}, laneSize(lane));
  const track = add(row, "span", { class: "track" });
  const percent = 100 / Math.max(timeline.steps, 1);
  /** @type {(kind: string, begin: number, end: number) => void} */
  const addBar = (kind, begin, end) => {
    if (begin >= end) return;
    add(track, "i", { class: kind, style: `left:${begin * percent}%;width:${(end - begin) * percent}%` });
  };
  for (const { begin, end } of timeline.locks) addBar("lock", begin, end);
  for (const { bytes, begin, end, busyFrom, busyUntil } of lane) {
    addBar(bytes === null ? "block unknown" : "block", begin, end);
    if (bytes !== null) addBar("busy", busyFrom, busyUntil);
  }
  if (peakAt !== null && lane.some(({ begin, end }) => begin <= peakAt && peakAt < end)) {
    add(track, "i", { class: "at-peak", style: `left:${peakAt * percent}%`, title: "live at the peak" });
  }
}

/**
 * @param {Element} parent
 * @param {Timeline} timeline
 * @param {Block[]} blocks
 * @param {number | null} peakAt
 */
function addLanes(parent, timeline, blocks, peakAt) {
  const lanes = lanesOf(blocks);
  const shown = lanes.length <= LANES_IN_VIEW + 2 ? lanes.length : LANES_IN_VIEW;
  const inOrder = (/** @type {Block[][]} */ some) => some.sort((a, b) => a[0].begin - b[0].begin);
  for (const lane of inOrder(lanes.slice(0, shown))) addLane(parent, timeline, lane, peakAt);
  if (shown === lanes.length) return;
  const rest = add(parent, "details");
  add(rest, "summary", {}, `${lanes.length - shown} more allocations`);
  for (const lane of inOrder(lanes.slice(shown))) addLane(rest, timeline, lane, peakAt);
}
