// Draws the report from the data that `kp report --format json` also prints.
// Labels only ever reach the page as text nodes.
"use strict";

/**
 * @typedef {{name: string, kind: string, calls: number, time: number, share: number,
 *   device_time: number, estimated: boolean}} Label
 * @typedef {{to: string, from: string, type: string, bytes: number}} Copy
 * @typedef {{parent?: number, kind: string, name: string, calls: number, time: number, self: number,
 *   estimated?: boolean, on_device?: {time: number}, copy?: Copy,
 *   ranks?: {min: number, max: number, slowest: number}}} TreeNode
 * @typedef {{label: string, node: number, count: number, bytes: number}} Views
 * @typedef {{name: string, timeline: number[][],
 *   peak: {bytes: number, time: number, views: Views[]}, ranks?: {highest: number}}} Space
 * @typedef {{rank: number, host: string, time: number, kernel_time: number,
 *   process_peak_bytes: number}} Rank
 * @typedef {{notes: string[], time: number, kernel_time: number, kernels: Label[], regions: Label[],
 *   findings: {title: string, stake: string, evidence: string, cure: string}[],
 *   copies: {from_space: string, to_space: string, bytes: number}[],
 *   leaks: {name: string, space: string, path: string, bytes: number}[],
 *   profile: {run: {command: string[]}, nodes: TreeNode[], spaces: Space[], ranks: Rank[],
 *     devices: {name: string, busy: number, span: number}[]}}} ReportData
 */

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

/** @type {ReportData} */
const report = JSON.parse(byId("data").textContent ?? "");
const { nodes, ranks, devices } = report.profile;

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

/** @param {number} id */
function pathOf(id) {
  const names = [];
  for (; id !== 0 && names.length < 32; id = nodes[id].parent ?? 0) names.unshift(nodes[id].name);
  return names.join(" / ") || "(top level)";
}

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

class FlameGraph {
  constructor() {
    this.graph = byId("graph");
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.clock = /** @type {HTMLSelectElement} */ (byId("clock"));
    /** @type {number[][]} */
    this.children = nodes.map(() => []);
    nodes.forEach((node, id) => id > 0 && this.children[node.parent ?? 0].push(id));
    /** @type {number[]} */
    this.times = [];
    /** @type {Map<number, HTMLButtonElement>} */
    this.frames = new Map();
    this.zoomed = 0;

    byId("clock-choice").hidden = devices.length === 0;
    this.clock.onchange = () => this.weigh();
    this.search.oninput = () => this.highlight();
    this.weigh();
  }

  weigh() {
    const onDevice = this.clock.value === "device";
    const below = nodes.map(() => 0);
    for (let id = nodes.length - 1; id >= 0; id--) {
      const own = onDevice ? below[id] + (nodes[id].on_device?.time ?? 0) : nodes[id].time;
      // Threads and estimates can make children outweigh their parent.
      this.times[id] = Math.max(own, below[id]);
      if (id > 0) below[nodes[id].parent ?? 0] += this.times[id];
    }
    for (const siblings of this.children) siblings.sort((a, b) => this.times[b] - this.times[a]);
    this.zoom(0);
  }

  /** @param {number} top */
  zoom(top) {
    const deepest = 64;
    this.zoomed = top;
    this.frames.clear();
    this.graph.replaceChildren();
    const above = [];
    for (let id = top; id !== 0 && above.length < 8; ) above.unshift((id = nodes[id].parent ?? 0));
    above.forEach((id, level) => this.addFrame(id, 0, 1, level));

    let levels = 0;
    const pending = [{ id: top, left: 0, width: 1, level: above.length }];
    for (const { id, left, width, level } of pending) {
      this.addFrame(id, left, width, level);
      levels = level + 1;
      let next = left;
      for (const child of level < deepest ? this.children[id] : []) {
        const share = this.times[child] / this.times[top];
        if (share >= 0.001) pending.push({ id: child, left: next, width: share, level: levels });
        next += share;
      }
    }
    this.graph.style.height = `${24 * levels}px`;
    this.select(top);
    this.highlight();
  }

  /** @type {(id: number, left: number, width: number, level: number) => void} */
  addFrame(id, left, width, level) {
    const frame = element("button", `frame ${nodes[id].kind}`, id === 0 ? "whole run" : nodes[id].name);
    Object.assign(frame.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${24 * level}px` });
    frame.onclick = () => this.zoomAndFocus(id);
    frame.onmouseenter = frame.onfocus = () => this.select(id);
    frame.onkeydown = (event) => this.onKey(event, id);
    this.frames.set(id, frame);
    this.graph.append(frame);
  }

  /** @param {number} id */
  zoomAndFocus(id) {
    this.zoom(id);
    this.frames.get(id)?.focus();
  }

  /** @type {(event: KeyboardEvent, id: number) => void} */
  onKey(event, id) {
    if (event.key === "Escape") return this.zoomAndFocus(nodes[this.zoomed].parent ?? 0);
    const parent = nodes[id].parent ?? 0;
    const siblings = id === 0 ? [] : this.children[parent];
    const place = siblings.indexOf(id);
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowUp: parent,
      ArrowDown: this.children[id].find((child) => this.frames.has(child)),
      ArrowLeft: siblings[place - 1],
      ArrowRight: siblings[place + 1],
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    const target = targets[event.key] ?? id;
    this.frames.get(target)?.focus();
    if (this.frames.has(target)) this.select(target);
  }

  /**
   * Describes a frame, and makes it the graph's only stop for the Tab key.
   * @param {number} id
   */
  select(id) {
    for (const [other, frame] of this.frames) frame.tabIndex = other === id ? 0 : -1;
    const node = nodes[id];
    const time = this.clock.value === "device" ? this.times[id] : node.time;
    const parts = [
      `${node.estimated ? "about " : ""}${timeText(time / ranks.length)} (${percentText(time / this.times[0])})`,
      `calls: ${countText(node.calls / ranks.length)}`,
      `self: ${timeText(node.self / ranks.length)}`,
    ];
    if (node.ranks) parts.push(`slowest: rank ${node.ranks.slowest} with ${timeText(node.ranks.max)}`);
    byId("detail").textContent = `${id === 0 ? "whole run" : `${node.name} [${node.kind}]`}: ${parts.join(", ")}`;
  }

  highlight() {
    const sought = this.search.value.toLowerCase();
    const matches = nodes.map((node) => node.name.toLowerCase().includes(sought));
    for (const [id, frame] of this.frames) frame.classList.toggle("dim", !matches[id]);
    // A match inside another counts once.
    const inMatch = [false];
    let time = 0;
    for (let id = 1; id < nodes.length; id++) {
      const inherited = inMatch[nodes[id].parent ?? 0];
      inMatch[id] = inherited || matches[id];
      if (matches[id] && !inherited) time += this.times[id];
    }
    byId("matches").textContent = sought && `${percentText(time / this.times[0])} of the time matches`;
  }
}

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
