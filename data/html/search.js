// The search: it hides all that does not match, and opens what hides a match.

/** The smallest things that are shown or hidden whole. */
const SEARCHED = "article, tbody tr, li, p, pre, .lane";

/** @type {Element[]} The folds that the search has opened, to close them again. */
let openedBySearch = [];

/**
 * Its text, and the variable and files behind each event or finding that it leads to.
 * @param {HTMLElement} element
 */
function searchText(element) {
  const anchors = findAll("a", element).map((link) => link.getAttribute("href")?.slice(1));
  const terms = [anchorOf(element), ...anchors].map((anchor) => PANELS.get(anchor)?.dataset.terms);
  const cells = element.matches("tr, .lane") ? findAll("td, code, small", element) : [element];
  return [...cells.map((cell) => cell.textContent), ...terms].join(" ").toLowerCase();
}

/**
 * Keeps a match in view with all that it stands in.
 * @param {Element} match
 */
function keepMatch(match) {
  groupOf(match)?.classList.add("found");
  for (const part of match.matches(".group") ? partsOf(match) : []) part.classList.add("in-found");
  /** @type {Element | null} */
  let element = match;
  for (; element && !element.matches("main"); element = element.parentElement) {
    element.classList.add("found");
    if (element instanceof HTMLDetailsElement && !element.open) {
      element.open = true;
      openedBySearch.push(element);
    }
  }
}

/** A heading stays if anything under it does. */
function keepHeadings() {
  /** @type {Element[]} */
  let above = [];
  for (const block of findAll("main > *")) {
    if (block.matches("h2")) above = [block];
    else if (block.matches("h3")) above = [...above.filter((one) => one.matches("h2")), block];
    else if (block.matches(".found")) for (const heading of above) heading.classList.add("found");
  }
}

/** @param {string} query Each of its words must match; an empty one ends the search. */
function search(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  for (const fold of openedBySearch) fold.removeAttribute("open");
  openedBySearch = [];
  for (const element of findAll(".found, .in-found")) element.classList.remove("found", "in-found");
  document.body.classList.toggle("searching", words.length > 0);
  byId("matches").textContent = "";
  if (words.length === 0) return;

  const matches = findAll(SEARCHED, findAll("main")[0]).filter((element) => {
    if (element.parentElement?.closest("article")) return false;
    const text = searchText(element);
    return words.every((word) => text.includes(word));
  });
  matches.forEach(keepMatch);
  keepHeadings();
  byId("matches").textContent = matches.length === 1 ? "1 match" : `${matches.length || "No"} matches`;
}

function endSearch() {
  /** @type {HTMLInputElement} */ (byId("search")).value = "";
  search("");
}

function enableSearch() {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.addEventListener("input", () => {
    search(input.value);
    scrollTo(0, 0);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
  });
}
