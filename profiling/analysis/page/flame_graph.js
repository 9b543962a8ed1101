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
