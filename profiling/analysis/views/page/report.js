// Fills in the sections of the page.

/**
 * A section with nothing to show is hidden.
 * @type {(id: string, title: string, content: Node[]) => void}
 */
function fillSection(id, title, content) {
  byId(id).hidden = content.length === 0;
  byId(id).replaceChildren(element("h2", "", title), ...content);
}

/** @param {Program} program */
function showHeader({ command, headline, account, notes }) {
  document.title = `${command} - Kokkos Tools`;
  byId("command").textContent = command;
  byId("headline").replaceChildren(...headline.map((line) => element("p", "", line)));
  byId("notes").replaceChildren(...notes.map((note) => element("li", "", note)));
  byId("account").replaceChildren(accountBar(account, 1));
}

/** @param {Finding} finding */
function findingCard({ title, stake, evidence, source, cure }) {
  return element("article", "finding", element("h3", "", title, element("span", "", stake)), element("p", "", evidence, ...sourceTag(source)), element("p", "cure", cure));
}

/** @param {Table} table */
const titledTable = (table) => element("div", "", element("h3", "", table.title), sortableTable(table));

/** @param {Space} space */
function memoryChart({ name, peak, end, peakAt, points }) {
  const [left, right, top, bottom] = [70, 590, 12, 180];
  /** @param {number} across */
  const x = (across) => left + (right - left) * across;
  const steps = points.map(([across, up]) => `H${x(across)}V${bottom - (bottom - top) * up}`).join("");
  return shape(
    "svg",
    { viewBox: "0 0 600 200", role: "img", "aria-label": `Live bytes in ${name} over time` },
    shape("path", { class: "area", d: `M${left},${bottom}${steps}H${right}V${bottom}` }),
    shape("path", { class: "axis", fill: "none", d: `M${left},${top}V${bottom}H${right}` }),
    shape("circle", { cx: x(peakAt), cy: top, r: 4 }),
    shape("text", { x: left - 8, y: top + 4, "text-anchor": "end" }, peak),
    shape("text", { x: left - 8, y: bottom, "text-anchor": "end" }, "0"),
    shape("text", { x: right, y: bottom + 16, "text-anchor": "end" }, end),
  );
}

/** @param {Program} program */
function showMemory({ memory, spaces, leaks }) {
  const peaks = spaces.flatMap((space) => [
    element("h3", "", space.views.title),
    element("div", "pair", memoryChart(space), sortableTable(space.views)),
  ]);
  fillSection("memory", "Memory", [element("p", "", memory), ...peaks, ...leaks.map(titledTable)]);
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

/** @param {Program} program */
function show(program) {
  const { findings, remarks, transfers } = program;
  showHeader(program);
  fillSection("findings", "Findings", findings.length > 0 ? findings.map(findingCard) : [element("p", "", "None.")]);
  fillSection("remarks", "Remarks, which claim no time", remarks.map(findingCard));
  new FlameGraph(program);
  fillSection("kernels", "Kernels", [...program.kernels.map(sortableTable), ...(program.sourceAdvice ? [element("p", "cure", program.sourceAdvice)] : [])]);
  fillSection("regions", "Regions", program.regions.map(sortableTable));
  fillSection("hot", "Hot spots", program.hot.map(titledTable));
  fillSection("mpi", "MPI", program.mpi.map(titledTable));
  showMemory(program);
  fillSection("copies", "Copies", [...(transfers.length > 0 ? [transferMatrix(transfers)] : []), ...program.copies.map(titledTable)]);
  fillSection("further", "Sections and metrics", program.further.map(titledTable));
  showRanks(program);
}

function offerChoices() {
  const root = document.documentElement;
  root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  byId("theme").onclick = () => root.classList.toggle("dark");

  const choice = /** @type {HTMLSelectElement} */ (byId("program"));
  choice.append(...programs.map(({ command }, index) => element("option", "", `${index + 1}. ${command.slice(0, 80)}`)));
  choice.onchange = () => show(programs[choice.selectedIndex]);
  byId("program-choice").hidden = programs.length === 1;
}

offerChoices();
show(programs[0]);
