class FlameGraph {
  /** @param {Program} program */
  constructor({ frames, hasDevice }) {
    this.nodes = frames;
    this.graph = byId("graph");
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.clock = /** @type {HTMLSelectElement} */ (byId("clock"));
    /** @type {number[][]} */
    this.children = frames.map(() => []);
    frames.forEach((node, id) => id > 0 && this.children[node.parent].push(id));
    /** @type {Map<number, HTMLButtonElement>} */
    this.frames = new Map();
    this.zoomed = 0;

    byId("clock-choice").hidden = !hasDevice;
    this.clock.onchange = () => this.weigh();
    this.search.oninput = () => this.highlight();
    this.weigh();
  }

  /**
   * A frame by the clock that is chosen.
   * @param {number} id
   */
  reading(id) {
    const { host, device } = this.nodes[id];
    return this.clock.value === "device" && device ? device : host;
  }

  weigh() {
    for (const siblings of this.children) siblings.sort((a, b) => this.reading(b).extent - this.reading(a).extent);
    this.zoom(0);
  }

  /** @param {number} top */
  zoom(top) {
    const deepest = 64;
    this.zoomed = top;
    this.frames.clear();
    this.graph.replaceChildren();
    const above = [];
    for (let id = top; id !== 0 && above.length < 8; ) above.unshift((id = this.nodes[id].parent));
    above.forEach((id, level) => this.addFrame(id, 0, 1, level));

    let levels = 0;
    const pending = [{ id: top, left: 0, width: 1, level: above.length }];
    for (const { id, left, width, level } of pending) {
      this.addFrame(id, left, width, level);
      levels = level + 1;
      let next = left;
      for (const child of level < deepest ? this.children[id] : []) {
        const share = this.reading(child).extent / this.reading(top).extent;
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
    const frame = element("button", `frame ${this.nodes[id].kind}`, this.nodes[id].name);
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
    if (event.key === "Escape") return this.zoomAndFocus(this.nodes[this.zoomed].parent);
    const parent = this.nodes[id].parent;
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
    const { name, kind, calls, source } = this.nodes[id];
    byId("detail").textContent = `${name}${id === 0 ? "" : ` [${kind}]`}: ${this.reading(id).text}, calls: ${calls}${source ? `, source: ${source}` : ""}`;
  }

  highlight() {
    const sought = this.search.value.toLowerCase();
    const matches = this.nodes.map((node) => node.name.toLowerCase().includes(sought));
    for (const [id, frame] of this.frames) frame.classList.toggle("dim", !matches[id]);
    // A match inside another counts once.
    const inMatch = [false];
    let share = 0;
    for (let id = 1; id < this.nodes.length; id++) {
      const inherited = inMatch[this.nodes[id].parent];
      inMatch[id] = inherited || matches[id];
      if (matches[id] && !inherited) share += this.reading(id).share;
    }
    byId("matches").textContent = sought && `${Math.min(share, 1).toLocaleString("en-US", { style: "percent", minimumFractionDigits: 1 })} of the time matches`;
  }
}
