// All that is known of the selected path: its own details, and its rows in any table.

/** @param {[string, string][]} facts */
const factList = (facts) => element("dl", "", ...facts.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", ...wrappable(text))]));

/**
 * A table's title is of all its rows, so where the panel has only some, it says so. The whole run
 * has all of a table by path.
 * @type {(table: Table, paths: Paths) => Node[]}
 */
function rowsOfSelection(table, paths) {
  const rows = table.rows.filter((row) => (paths.selected === 0 && !table.isByLabel) || isOfSelection(table, row, paths));
  if (rows.length === 0) return [];
  const title = [element("h3", "", table.title)];
  if (!table.isByLabel && rows.length < table.rows.length)
    title.push(element("p", "hint", `Only this path's rows: ${rows.length.toLocaleString("en-US")} of ${table.rows.length.toLocaleString("en-US")}`));
  if (rows.length === 1 && table.headings.length > 3) {
    const { name, texts } = rows[0];
    /** @type {[string, string][]} */
    const facts = table.headings.map((heading, index) => [heading, texts[index]]);
    return [...title, factList([[table.nameHeading, name], ...facts.filter(([, text]) => text)])];
  }
  const narrow = rows.map((row) => ({ ...row, texts: row.texts.slice(0, 2) }));
  return [...title, sortableTable({ ...table, headings: table.headings.slice(0, 2), rows: narrow }, undefined, 4)];
}

/** @type {(paths: Paths, id: number) => Node[]} */
function otherPathsOf(paths, id) {
  const most = 6;
  const others = paths.graph.frames.flatMap((_, other) => (other !== id && paths.haveOneLabel(other, id) ? [other] : []));
  if (others.length === 0) return [];
  /** @param {number} other */
  const work = (other) => paths.extent(other, paths.ownMeasure(other));
  others.sort((a, b) => work(b) - work(a));
  const items = others.slice(0, most).map((other) => {
    const parent = paths.frame(other)[0];
    const link = button("link", parent === 0 ? "at the top level" : `in ${paths.briefName(parent, true)}`, () => paths.select(other));
    return element("li", "", link, `: ${paths.text(other, paths.ownMeasure(other))}`);
  });
  if (others.length > most) items.push(element("li", "", `and ${(others.length - most).toLocaleString("en-US")} more, which a search finds`));
  return [element("h3", "", "The same label elsewhere"), element("ul", "", ...items)];
}

/** @type {(paths: Paths, tables: Table[], findings: Finding[]) => void} */
function offerPanel(paths, tables, findings) {
  const panel = byId("panel");
  /** @param {number} id */
  const fill = (id) => {
    const { measures, details } = paths.graph;
    /** @type {Details} */
    const { facts, account, plot, listing } = details[id] ?? { facts: measures.map(({ name }, measure) => [name, paths.text(id, measure)]) };
    const trail = paths.above(id, 8).flatMap((outer) => [button("link", paths.briefName(outer), () => paths.select(outer)), " / "]);
    const hadFocus = byId("selected").contains(document.activeElement);
    byId("selected").replaceChildren(
      element("p", "trail", ...trail),
      element("h2", "", ...wrappable(paths.name(id))),
      ...findings.filter(({ nodes }) => id === 0 || nodes.includes(id)).map(({ title }) => element("p", "alert", title)),
      factList(facts),
      ...(listing ? [sourceListing(listing)] : []),
      ...(plot ? [plotFigure(plot)] : []),
      ...(account ? [accountBar(account, 1), legend(account)] : []),
      ...tables.flatMap((table) => rowsOfSelection(table, paths)),
      ...otherPathsOf(paths, id),
    );
    panel.scrollTop = 0;
    if (hadFocus) panel.focus({ preventScroll: true });
  };
  fill(0);
  panel.classList.remove("open");
  paths.follow((id) => {
    fill(id);
    if (panel.classList.contains("open")) return;
    panel.classList.add("open");
    // From below, it may have come up over what was pressed.
    if (byId("main").contains(document.activeElement)) document.activeElement?.scrollIntoView({ block: "nearest" });
  });
  byId("to-graph").onclick = () => paths.goTo(paths.selected);
}
