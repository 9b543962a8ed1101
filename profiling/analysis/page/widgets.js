// Elements, units and tables. Labels only ever reach the page as text nodes.
"use strict";

/**
 * A column has a `format` if it holds numbers.
 * @template Row
 * @typedef {{title: string, value: (row: Row) => string | number,
 *   format?: (value: number, row: Row) => string}} Column
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(string | Node)} content
 */
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(string | Node)} content
 */
function shape(tag, attributes, ...content) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...content);
  return made;
}

/**
 * @param {number} value in the first of `units`
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit + 1 < units.length; unit++) value /= step;
  return `${value.toFixed(unit === 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} seconds */
const timeText = (seconds) => scaled(seconds * 1e9, 1000, ["ns", "µs", "ms", "s"]);
/** @param {number} bytes */
const bytesText = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
/** @param {number} count */
const countText = (count) => count.toLocaleString("en-US", { maximumFractionDigits: 1 });
/** @param {number} share */
const percentText = (share) => `${(100 * (share || 0)).toFixed(1)}%`;

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {number} sortedBy
 */
function sortableTable(rows, columns, sortedBy) {
  let descending = true;
  let shown = 12;
  const body = element("tbody", "");
  const more = element("button", "more");
  const headings = columns.map((column, index) => {
    const button = element("button", "", column.title);
    button.onclick = () => {
      descending = index === sortedBy ? !descending : Boolean(column.format);
      sortedBy = index;
      fill();
    };
    return element("th", column.format ? "" : "text", button);
  });

  /** @type {(row: Row, column: Column<Row>) => HTMLElement} */
  const cell = (row, { value, format }) => {
    if (format) return element("td", "", format(Number(value(row)), row));
    const made = element("td", "text", String(value(row)));
    made.title = String(value(row));
    return made;
  };

  function fill() {
    const { value } = columns[sortedBy];
    const order = descending ? -1 : 1;
    const sorted = [...rows].sort((a, b) => order * (Number(value(a) > value(b)) - Number(value(a) < value(b))));
    body.replaceChildren(...sorted.slice(0, shown).map((row) => element("tr", "", ...columns.map((it) => cell(row, it)))));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[sortedBy].setAttribute("aria-sort", descending ? "descending" : "ascending");
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${rows.length - shown} left)`;
  }
  more.onclick = () => {
    shown += 200;
    fill();
  };
  fill();
  return element("div", "", element("table", "", element("thead", "", element("tr", "", ...headings)), body), more);
}
