// Fills in the sections of the page.

function showHeader() {
  const command = report.profile.run.command.join(" ");
  document.title = `${command} - Kokkos Tools`;
  byId("command").textContent = command;
  const parts = [timeText(report.time), `${percentText(Math.min(report.kernel_time / report.time, 1))} in kernels`];
  if (ranks.length > 1) parts.push(`${ranks.length} ranks (figures are means per rank)`);
  for (const { name, busy, span } of devices) parts.push(`${name} idle ${percentText(1 - busy / span)}`);
  byId("headline").textContent = parts.join(" · ");
  byId("notes").append(...report.notes.map((note) => element("li", "", note)));

  const root = document.documentElement;
  root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  byId("theme").onclick = () => root.classList.toggle("dark");
}

function showFindings() {
  const cards = report.findings.map(({ title, stake, evidence, cure }) =>
    element("article", "finding", element("h3", "", title, element("span", "", stake)), element("p", "", evidence), element("p", "cure", cure)),
  );
  byId("findings").append(...(cards.length > 0 ? cards : [element("p", "", "None.")]));
}

/** @type {(id: string, labels: Label[]) => void} */
function showLabels(id, labels) {
  /** @type {Column<Label>[]} */
  const columns = [
    { title: "Name", value: (it) => it.name },
    { title: "Time", value: (it) => it.time, format: (time, it) => (it.estimated ? "~" : "") + timeText(time) },
    { title: "Share", value: (it) => it.share, format: percentText },
    { title: "Calls", value: (it) => it.calls, format: countText },
    { title: "Each", value: (it) => it.time / it.calls, format: timeText },
  ];
  if (devices.length > 0) {
    columns[1].title = "Host time";
    columns.splice(1, 0, { title: "Device time", value: (it) => it.device_time, format: timeText });
  }
  byId(id).hidden = labels.length === 0;
  byId(id).append(sortableTable(labels, columns, 1));
}

/** @param {Space} space */
function memoryChart({ name, timeline, peak }) {
  const [left, right, top, bottom] = [70, 590, 12, 180];
  const end = Math.max(report.time, ...timeline.map(([time]) => time));
  /** @param {number} time */
  const x = (time) => left + ((right - left) * time) / (end || 1);
  /** @param {number} bytes */
  const y = (bytes) => bottom - ((bottom - top) * bytes) / peak.bytes;
  const steps = timeline.map(([time, bytes]) => `H${x(time)}V${y(bytes)}`).join("");
  return shape(
    "svg",
    { viewBox: "0 0 600 200", role: "img", "aria-label": `Live bytes in ${name} over time` },
    shape("path", { class: "area", d: `M${left},${bottom}${steps}H${right}V${bottom}` }),
    shape("path", { class: "axis", fill: "none", d: `M${left},${top}V${bottom}H${right}` }),
    shape("circle", { cx: x(peak.time), cy: top, r: 4 }),
    shape("text", { x: left - 8, y: top + 4, "text-anchor": "end" }, bytesText(peak.bytes)),
    shape("text", { x: left - 8, y: bottom, "text-anchor": "end" }, "0"),
    shape("text", { x: right, y: bottom + 16, "text-anchor": "end" }, timeText(end)),
  );
}

function showMemory() {
  const section = byId("memory");
  const spaces = report.profile.spaces.filter((space) => space.peak.bytes > 0);
  section.hidden = spaces.length === 0;
  for (const space of spaces) {
    const where = space.ranks ? ` on rank ${space.ranks.highest}` : "";
    /** @type {Column<Views>[]} */
    const columns = [
      { title: "Live at the peak", value: (it) => it.label || "(no label)" },
      { title: "Allocated in", value: (it) => pathOf(it.node) },
      { title: "Count", value: (it) => it.count, format: countText },
      { title: "Bytes", value: (it) => it.bytes, format: bytesText },
    ];
    section.append(
      element("h3", "", `${space.name}: peak ${bytesText(space.peak.bytes)} after ${timeText(space.peak.time)}${where}`),
      element("div", "pair", memoryChart(space), sortableTable(space.peak.views, columns, 3)),
    );
  }
  if (report.leaks.length === 0) return;
  /** @type {Column<ReportData["leaks"][0]>[]} */
  const columns = [
    { title: "Allocation", value: (it) => `${it.name} (${it.space})` },
    { title: "Allocated in", value: (it) => it.path },
    { title: "Bytes", value: (it) => it.bytes, format: bytesText },
  ];
  section.append(element("h3", "", "Never freed"), sortableTable(report.leaks, columns, 2));
}

function showCopies() {
  byId("copies").hidden = report.copies.length === 0;
  const spaces = [...new Set(report.copies.flatMap((it) => [it.from_space, it.to_space]))];
  const matrix = element("table", "", element("tr", "", element("th", "text", "From \\ to"), ...spaces.map((to) => element("th", "", to))));
  for (const from of spaces) {
    const cells = spaces.map((to) => report.copies.find((it) => it.from_space === from && it.to_space === to));
    matrix.append(element("tr", "", element("th", "text", from), ...cells.map((it) => element("td", "", it ? bytesText(it.bytes) : "–"))));
  }
  /** @type {Column<TreeNode>[]} */
  const columns = [
    { title: "Copy", value: (it) => `${it.copy?.from} → ${it.copy?.to}` },
    { title: "Caller", value: (it) => pathOf(it.parent ?? 0) },
    { title: "Calls", value: (it) => it.calls / ranks.length, format: countText },
    { title: "Bytes", value: (it) => (it.copy?.bytes ?? 0) / ranks.length, format: bytesText },
    { title: "Time", value: (it) => it.time / ranks.length, format: timeText },
  ];
  const transfers = nodes.filter((node) => node.copy?.type === "transfer");
  byId("copies").append(element("div", "pair", matrix, sortableTable(transfers, columns, 3)));
}

function showRanks() {
  /** @type {Column<Rank>[]} */
  const columns = [
    { title: "Rank", value: (it) => it.rank, format: String },
    { title: "Host", value: (it) => it.host },
    { title: "Run time", value: (it) => it.time, format: timeText },
    { title: "In kernels", value: (it) => it.kernel_time, format: timeText },
    { title: "Process memory", value: (it) => it.process_peak_bytes, format: bytesText },
  ];
  byId("ranks").hidden = ranks.length < 2;
  byId("ranks").append(sortableTable(ranks, columns, 3));
}

showHeader();
showFindings();
new FlameGraph();
showLabels("kernels", report.kernels);
showLabels("regions", report.regions);
showMemory();
showCopies();
showRanks();
