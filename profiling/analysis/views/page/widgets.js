// Elements and tables. Labels only ever reach the page as text nodes.
"use strict";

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

/** @param {string | undefined} source */
const sourceTag = (source) => (source ? [" ", element("code", "source", source)] : []);

/** @param {Row} row */
function nameCell({ name, fullName, source }) {
  const cell = element("td", "text", name, ...sourceTag(source));
  if (fullName) cell.title = fullName;
  return cell;
}

/**
 * The rows come sorted by their first figure, largest first. Column 0 is the name.
 * @param {Table} table
 */
function sortableTable({ nameHeading, headings, rows }) {
  let sortedBy = 1;
  let descending = headings[0] !== "rank";
  let shown = 12;
  const body = element("tbody", "");
  const more = element("button", "more");
  const titles = [nameHeading, ...headings].map((title, index) => {
    const button = element("button", "", title);
    button.onclick = () => {
      descending = index === sortedBy ? !descending : index > 0;
      sortedBy = index;
      fill();
    };
    return element("th", index > 0 ? "" : "text", button);
  });

  /** @type {(a: Row, b: Row) => number} */
  const ascending = (a, b) =>
    sortedBy === 0 ? a.name.localeCompare(b.name) : (a.values[sortedBy - 1] ?? 0) - (b.values[sortedBy - 1] ?? 0);

  function fill() {
    const sorted = [...rows].sort(descending ? (a, b) => ascending(b, a) : ascending);
    body.replaceChildren(
      ...sorted.slice(0, shown).map((row) => element("tr", "", nameCell(row), ...row.texts.map((text) => element("td", "", text)))),
    );
    for (const title of titles) title.removeAttribute("aria-sort");
    titles[sortedBy].setAttribute("aria-sort", descending ? "descending" : "ascending");
    more.hidden = rows.length <= shown;
    more.textContent = `Show more (${rows.length - shown} left)`;
  }
  more.onclick = () => {
    shown += 200;
    fill();
  };
  fill();
  return element("div", "", element("table", "", element("thead", "", element("tr", "", ...titles)), body), more);
}
