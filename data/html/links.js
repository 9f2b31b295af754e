// The address says what the page shows, so a link can be shared, reloaded and gone back to.

/** @type {Map<string, HTMLElement>} What was last clicked for each anchor. */
const clickedFor = new Map();

function currentAnchor() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return "";
  }
}

/**
 * Where an anchor belongs on the page: a row or a link to it, before a lane of the chart.
 * @param {string} anchor
 */
function homeOf(anchor) {
  const linksTo = (/** @type {Element} */ element) => element.getAttribute("href") === `#${anchor}`;
  return (
    findAll("main tr[data-event]").find((row) => anchorOf(row) === anchor) ??
    findAll("main article a, main td a").find(linksTo) ??
    findAll("main a").find(linksTo) ??
    null
  );
}

/**
 * Opens all that the element is folded into, and ends a search that hides it.
 * @param {Element} element
 */
function reveal(element) {
  if (element.getClientRects().length === 0 && document.body.matches(".searching")) endSearch();
  const row = element.closest("tr");
  const group = row?.getClientRects().length === 0 && groupOf(row);
  for (let fold = element.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
  if (group) expand(group, true);
}

function showAddress() {
  const anchor = currentAnchor();
  // The browser would otherwise scroll back to where it was, after the anchor is brought into view.
  history.scrollRestoration = anchor ? "manual" : "auto";
  if (PANELS.has(anchor.split("/")[0])) {
    const home = clickedFor.get(anchor) ?? homeOf(anchor);
    if (home) reveal(home);
    openPanel(anchor, home);
    return;
  }
  closePanel();
  const heading = findAll("main [id]").find(({ id }) => id === anchor);
  if (!heading) return;
  reveal(heading);
  heading.scrollIntoView();
}

/**
 * @param {string} anchor Empty for the page with no panel.
 * @param {HTMLElement} [clicked]
 */
function goTo(anchor, clicked) {
  if (clicked) clickedFor.set(anchor, clicked);
  if (anchor !== currentAnchor()) history.pushState(null, "", `#${anchor}`);
  showAddress();
}

/** @param {MouseEvent} event */
function followClick(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey || !(event.target instanceof Element)) return;
  const target = event.target.closest("a, [data-event]");
  if (!target) return;
  event.preventDefault();
  const anchor = target.getAttribute("href")?.slice(1) ?? anchorOf(target);
  const row = target.closest("tr");
  if (row && anchorOf(row) === anchor) return goTo(anchor, row);
  if (target instanceof HTMLElement) return goTo(anchor, target);
  // A block of the stack is drawn anew at each width, so its chart stands in for it.
  goTo(anchor, /** @type {HTMLElement} */ (target.closest(".chart")));
}

function linkSections() {
  const menu = /** @type {HTMLSelectElement} */ (byId("sections"));
  for (const heading of findAll("main h2, main h3")) {
    if (heading.matches("h2")) add(menu, "option", { value: heading.id }, heading.textContent ?? "");
    const parts = [...heading.childNodes];
    add(heading, "a", { href: `#${heading.id}` }).append(...parts);
  }
  menu.addEventListener("change", () => {
    goTo(menu.value);
    menu.value = "";
  });
}

function enableLinks() {
  linkSections();
  for (const row of findAll("tr[data-event]")) {
    row.tabIndex = 0;
    // A real link, for a reader to copy or to open in another tab.
    const cell = row.children[0];
    const parts = [...cell.childNodes];
    if (!cell.querySelector("a")) add(cell, "a", { href: `#${anchorOf(row)}`, tabindex: -1 }).append(...parts);
    row.addEventListener("keydown", ({ key, target }) => {
      if (key === "Enter" && target === row) goTo(anchorOf(row), row);
    });
  }
  for (const chart of findAll(".chart")) chart.tabIndex = -1;
  findAll("main")[0].addEventListener("click", followClick);
  findAll("#panel > button")[0].addEventListener("click", () => goTo(""));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && shownPanel && goTo(""));
  addEventListener("hashchange", showAddress);
  showAddress();
}
