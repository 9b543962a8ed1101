// Draws the blocks of a document.

/** @type {(finding: Finding, paths: Paths) => HTMLElement} */
function findingCard({ title, stake, evidence, source, cure, nodes }, paths) {
  const links = nodes.filter((id) => paths.has(id)).map((id) => button("chip", paths.briefName(id, true), () => paths.goTo(id)));
  const card = element(
    "article",
    "finding",
    element("h3", "", title, element("span", "", stake)),
    element("p", "", evidence, ...sourceTag(source)),
    element("p", "cure", ...withCommands(cure)),
    element("p", "places", ...links),
  );
  paths.follow((id) => card.classList.toggle("selected", nodes.includes(id)));
  return card;
}

/**
 * The series that tell most; the panel has that of any other path.
 * @type {(trends: number[], paths: Paths) => Node[]}
 */
function trendPlots(trends, paths) {
  const figures = trends.flatMap((id) => {
    const plot = paths.graph.details[id]?.plot;
    if (!plot) return [];
    const parent = paths.frame(id)[0];
    const name = (parent === 0 ? "" : `${paths.briefName(parent)} / `) + paths.name(id);
    const link = button("link", "", () => paths.select(id));
    link.append(...wrappable(name));
    const figure = plotFigure(plot, link);
    paths.follow((selected) => figure.classList.toggle("selected", selected === id));
    return [figure];
  });
  return [element("div", "plots", ...figures)];
}

/** @param {Transfer[]} transfers */
function transferMatrix(transfers) {
  const spaces = [...new Set(transfers.flatMap(({ from, to }) => [from, to]))];
  const matrix = element("table", "", element("tr", "", element("th", "text", "From \\ to"), ...spaces.map((to) => element("th", "", to))));
  for (const from of spaces) {
    const cells = spaces.map((to) => transfers.find((it) => it.from === from && it.to === to)?.bytes ?? "–");
    matrix.append(element("tr", "", element("th", "text", from), ...cells.map((bytes) => element("td", "", bytes))));
  }
  return element("div", "pair", matrix);
}

/** @type {(figure: Figure, paths?: Paths) => Node[]} */
function figureElements({ graph, card, account, trends, plot, plots, roofline: points, transfers, bars, exchanges }, paths) {
  if (graph) return [];
  if (card && paths) return [findingCard(card, paths)];
  if (account) return [accountBar(account, 1), legend(account)];
  if (trends && paths) return trendPlots(trends, paths);
  if (plot) return [plotFigure(plot)];
  if (plots) return [element("div", "plots large", ...plots.map((it) => plotFigure(it)))];
  if (points && paths) return [element("h3", "", "Roofline"), roofline(points, paths)];
  if (transfers?.length) return [transferMatrix(transfers)];
  if (bars) return [rankAccounts(bars)];
  return exchanges?.cells.length ? [element("div", "", element("p", "hint", exchanges.scale), exchangeMap(exchanges))] : [];
}

/** @type {(block: Block, paths?: Paths) => Node[]} */
function blockElements({ type, text, table, figure }, paths) {
  if (type === "listing") return [sourceListing(text)];
  const figures = figure ? figureElements(figure, paths) : [];
  if (!table) return figure ? figures : [type === "heading" ? element("h2", "", text) : element("p", type, ...withCommands(text))];
  const rows = sortableTable(table, paths);
  return [...(table.title ? [element("h3", "", table.title)] : []), figures.length > 0 ? element("div", "pair", ...figures, rows) : rows];
}
