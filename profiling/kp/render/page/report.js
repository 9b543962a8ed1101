// Fills in the sections of a program's report.

/** @param {Program} program */
function showHeadline({ headline, account, notes }) {
  byId("headline").replaceChildren(...headline.map((line) => element("p", "", line)));
  byId("notes").replaceChildren(...notes.map((note) => element("li", "", note)));
  byId("account").replaceChildren(accountBar(account, 1), legend(account.filter(({ share }) => share > 0)));
}

/** @type {(finding: Finding, paths: Paths) => HTMLElement} */
function findingCard({ title, stake, evidence, source, cure, nodes }, paths) {
  const links = nodes.filter((id) => paths.has(id)).map((id) => button("chip", paths.briefName(id, true), () => paths.goTo(id)));
  const card = element(
    "article",
    "finding",
    element("h3", "", title, element("span", "", stake)),
    element("p", "", evidence, ...sourceTag(source)),
    element("p", "cure", cure),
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
    const figure = plotFigure(plot, button("link", paths.briefName(id, true), () => paths.select(id)));
    paths.follow((selected) => figure.classList.toggle("selected", selected === id));
    return [figure];
  });
  const hint = "The line is the mean time per call, and the band goes from the quickest call to the slowest. Spikes are cut off at the top.";
  return figures.length > 0 ? [element("p", "hint", hint), element("div", "plots", ...figures)] : [];
}

/** @param {Program["transfers"]} transfers */
function transferMatrix(transfers) {
  const spaces = [...new Set(transfers.flatMap(({ from, to }) => [from, to]))];
  const matrix = element("table", "", element("tr", "", element("th", "text", "From \\ to"), ...spaces.map((to) => element("th", "", to))));
  for (const from of spaces) {
    const cells = spaces.map((to) => transfers.find((it) => it.from === from && it.to === to)?.bytes ?? "–");
    matrix.append(element("tr", "", element("th", "text", from), ...cells.map((bytes) => element("td", "", bytes))));
  }
  return element("div", "pair", matrix);
}

/** @type {(program: Program, paths: Paths) => void} */
function showProgram(program, paths) {
  const { findings, remarks, transfers, sourceAdvice } = program;
  /** @type {Table[]} Each of these also shows its rows of the selected path in the panel. */
  const inPanel = [];
  /** @param {Table} table */
  const plain = (table) => sortableTable(table, paths);
  /** @param {Table} table */
  const titled = (table) => element("div", "", element("h3", "", table.title), plain(table));
  /** @param {Table} table */
  const detailed = (table) => (inPanel.push(table), titled(table));
  /** @param {Finding} finding */
  const card = (finding) => findingCard(finding, paths);
  /** @param {Space} space */
  const peak = ({ plot, views }) => (inPanel.push(views), [element("h3", "", views.title), element("div", "pair", plotFigure(plot), plain(views))]);

  showHeadline(program);
  fillSection("findings", "Findings", findings.length > 0 ? findings.map(card) : [element("p", "", "None.")]);
  fillSection("remarks", "Remarks, which claim no time", remarks.map(card));
  fillSection("trends", "Over the run", trendPlots(program.trends, paths));
  fillSection("kernels", "Kernels", [...program.kernels.map(plain), ...(sourceAdvice ? [element("p", "cure", sourceAdvice)] : [])]);
  fillSection("gpu", "On the GPU", [...roofline(program.roofline), ...program.gpu.map(detailed)]);
  fillSection("regions", "Regions", [...program.regions.map(plain), ...program.regionsByRank.map(titled)]);
  fillSection("hot", "Hot spots", program.hot.map(detailed));
  fillSection("mpi", "MPI", program.mpi.map(titled));
  fillSection("memory", "Memory", [element("p", "", program.memory), ...program.spaces.flatMap(peak), ...program.leaks.map(detailed)]);
  fillSection("copies", "Copies", [...(transfers.length > 0 ? [transferMatrix(transfers)] : []), ...program.copies.map(titled)]);
  fillSection("further", "Sections and metrics", program.further.map(titled));
  showRanks(program);
  offerPanel(paths, inPanel, [...findings, ...remarks]);
}
