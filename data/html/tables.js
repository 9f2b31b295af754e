// Rows that open, and columns that sort.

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

/**
 * The row that opens to this one; null if it is no part.
 * @param {Element} row
 */
function groupOf(row) {
  /** @type {Element | null} */
  let group = row;
  while (group?.matches(".part")) group = group.previousElementSibling;
  return group === row ? null : group;
}

/**
 * @param {Element} group
 * @param {boolean} expanded
 */
function expand(group, expanded) {
  group.setAttribute("aria-expanded", String(expanded));
  for (const part of partsOf(group)) part.toggleAttribute("hidden", !expanded);
}

function enableGroups() {
  for (const row of findAll("tr.group")) {
    const toggle = () => expand(row, row.getAttribute("aria-expanded") !== "true");
    row.addEventListener("click", toggle);
    row.addEventListener("keydown", ({ key }) => key === "Enter" && toggle());
  }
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
 * A total is in the table's foot, and so stays where it is.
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
