// The side panel, which shows an event or a finding next to the row that it belongs to.

/** The anchor of what the panel shows; empty while it is closed. */
let shownPanel = "";
/** @type {HTMLElement | null} What opened the panel, which gets the focus back. */
let panelOpener = null;

function markSelection() {
  for (const element of findAll("[data-event], [data-anchor]")) {
    element.classList.toggle("selected", anchorOf(element) === shownPanel);
  }
}

/**
 * Runs `change`, which may reflow the page, and leaves the element as high on the screen as it was.
 * @param {Element | null} element
 * @param {() => void} change
 */
function keepingInPlace(element, change) {
  const before = element?.getBoundingClientRect().top ?? 0;
  change();
  scrollBy(0, (element?.getBoundingClientRect().top ?? 0) - before);
}

/**
 * Scrolls as little as it takes for neither the search bar nor the panel to cover the element.
 * @param {Element} element
 */
function bringIntoView(element) {
  const margin = 8;
  const panel = byId("panel").getBoundingClientRect();
  const ceiling = findAll("header")[0].getBoundingClientRect().bottom + margin;
  const floor = (panel.top > 0 ? panel.top : innerHeight) - margin;
  const { top, bottom } = element.getBoundingClientRect();
  scrollBy(0, Math.min(Math.max(bottom - floor, 0), top - ceiling));
}

/**
 * @param {string} anchor Of a panel, or of a step in one: "leak-a.cu:3/2".
 * @param {HTMLElement | null} opener
 */
function openPanel(anchor, opener) {
  const panel = byId("panel");
  shownPanel = anchor.split("/")[0];
  panelOpener = opener;
  const content = /** @type {DocumentFragment} */ (PANELS.get(shownPanel)?.content.cloneNode(true));
  for (const heading of findAll("[id]", content)) heading.removeAttribute("id");
  panel.lastElementChild?.replaceChildren(content);
  keepingInPlace(opener, () => (panel.hidden = false));
  if (opener) bringIntoView(opener);
  markSelection();
  const step = findAll("[data-step]", panel).find((one) => one.dataset.step === anchor);
  step?.classList.add("selected");
  panel.scrollTop = step ? step.offsetTop - 48 : 0;
  panel.focus({ preventScroll: true });
}

function closePanel() {
  if (!shownPanel) return;
  shownPanel = "";
  keepingInPlace(panelOpener, () => (byId("panel").hidden = true));
  markSelection();
  panelOpener?.focus({ preventScroll: true });
}
