// Tables that sort, and whose rows select their path.

const byName = new Intl.Collator("en", { numeric: true, sensitivity: "base" });

/** @type {(table: Table, row: Row, paths: Paths) => boolean} */
function isOfSelection({ isByLabel }, { node }, paths) {
  return node !== undefined && (node === paths.selected || (Boolean(isByLabel) && paths.haveOneLabel(node, paths.selected)));
}

/**
 * A name that is cut shows whole while the keyboard is on it.
 * @type {(row: Row, paths?: Paths) => HTMLElement}
 */
function nameCell({ name, fullName, source, node }, paths) {
  const label = paths && node !== undefined && paths.has(node) ? button("link", "", () => paths.select(node)) : element("span", "");
  label.append(element("span", fullName ? "cut" : "", ...wrappable(name)));
  if (fullName) {
    label.append(element("span", "whole", fullName));
    label.title = fullName;
    label.tabIndex = 0;
  }
  return element("td", "text", label, ...sourceTag(source));
}

/**
 * Column 0 is the name. The rows stay in the order that they came in until a heading is pressed.
 * @type {(table: Table, paths?: Paths, firstRows?: number) => HTMLElement}
 */
function sortableTable(table, paths, firstRows = 12) {
  const { nameHeading, headings, rows } = table;
  const firsts = rows.filter((row) => !row.isRest).map((row) => row.values[0] ?? 0);
  let descending = firsts[0] > firsts[firsts.length - 1] && firsts.every((value, index) => index === 0 || value <= firsts[index - 1]);
  let sortedBy = descending ? 1 : -1;
  let sorted = rows;
  let shown = rows.length > firstRows + 2 ? firstRows : rows.length;
  /** @type {Map<Row, HTMLElement>} */
  let lines = new Map();
  const body = element("tbody", "");
  const more = button("more", "", () => {
    const firstNew = shown;
    shown += 200;
    fill();
    // The button has gone or moved far down, so the keyboard goes on from the new rows.
    Object.assign(/** @type {HTMLElement} */ (body.children[firstNew]), { tabIndex: -1 }).focus({ preventScroll: true });
  });
  const titles = [nameHeading, ...headings].map((title, index) => element("th", index > 0 ? "" : "text", button("", title, () => sortBy(index))));

  /** @param {number} column */
  function sortBy(column) {
    descending = column === sortedBy ? !descending : column > 0;
    sortedBy = column;
    /** @type {(a: Row, b: Row) => number} */
    const ascending = (a, b) => (column === 0 ? byName.compare(a.name, b.name) : (a.values[column - 1] ?? 0) - (b.values[column - 1] ?? 0));
    sorted = [...rows].sort((a, b) => Number(a.isRest ?? false) - Number(b.isRest ?? false) || (descending ? ascending(b, a) : ascending(a, b)));
    fill();
  }

  /** @param {Row} row */
  const isSelected = (row) => paths !== undefined && paths.hasSelection && isOfSelection(table, row, paths);

  function mark() {
    for (const [row, line] of lines) line.classList.toggle("selected", isSelected(row));
  }

  /** The selected row shows even if it is beyond those that do. */
  function fill() {
    const visible = [...sorted.slice(0, shown), ...sorted.slice(shown).filter(isSelected).slice(0, 1)];
    lines = new Map(visible.map((row) => [row, element("tr", "", nameCell(row, paths), ...row.texts.map((text) => element("td", "", text)))]));
    body.replaceChildren(...lines.values());
    mark();
    for (const title of titles) title.removeAttribute("aria-sort");
    titles[sortedBy]?.setAttribute("aria-sort", descending ? "descending" : "ascending");
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${(rows.length - shown).toLocaleString("en-US")} left)`;
  }

  paths?.follow(() => ([...lines.keys()].some(isSelected) || !rows.some(isSelected) ? mark() : fill()));
  fill();
  // Short names leave their room to the figures.
  const longest = rows.reduce((most, { name, source }) => Math.max(most, name.length + (source?.length ?? 0)), 0);
  body.style.setProperty("--name", `${Math.min(longest + 3, 26)}ch`);
  return element("div", "table", element("div", "scrolls", element("table", "", element("thead", "", element("tr", "", ...titles)), body)), more);
}
