class FlameGraph {
  /** @param {Paths} paths */
  constructor(paths) {
    const { title, measureTitle, measures, styles, frames, note } = paths.graph;
    this.paths = paths;
    this.area = byId("graph");
    /** @type {number[][]} */
    this.children = frames.map(() => []);
    frames.forEach((frame, id) => frame && id > 0 && this.children[frame[0]].push(id));
    /** @type {Map<number, {frame: HTMLButtonElement, width: number}>} */
    this.drawn = new Map();
    this.zoomed = 0;
    this.measure = 0;
    /** @type {(id: number) => string} How a search lights a frame. */
    this.lightOf = () => "";
    this.afterWeighing = () => {};

    const choice = /** @type {HTMLSelectElement} */ (byId("measure"));
    choice.replaceChildren(...measures.map(({ name }) => element("option", "", name)));
    choice.onchange = () => this.weighBy(choice.selectedIndex);
    byId("measure-choice").hidden = measures.length === 1;
    byId("measure-title").textContent = measureTitle;
    byId("graph-title").textContent = title;
    byId("graph-note").textContent = note;
    const used = new Set(frames.map((frame) => frame?.[1]));
    byId("graph-legend").replaceChildren(legend(styles.filter((_, index) => used.has(index))));
    byId("reset").onclick = () => this.zoomAndFocus(0);
    this.area.onmouseleave = () => this.describe(paths.selected);

    paths.follow((id) => this.reveal(id));
    paths.goTo = (id) => {
      paths.select(id);
      byId("flame").scrollIntoView();
      this.drawn.get(id)?.frame.focus({ preventScroll: true });
    };
    this.weighBy(0);
  }

  /** @param {number} measure */
  weighBy(measure) {
    this.measure = measure;
    for (const siblings of this.children) siblings.sort((a, b) => this.paths.extent(b, measure) - this.paths.extent(a, measure));
    this.zoom(this.zoomed);
    this.afterWeighing();
  }

  /** @param {number} top */
  zoom(top) {
    const deepest = 64;
    this.zoomed = top;
    this.drawn.clear();
    this.area.replaceChildren();
    const above = this.paths.above(top, 8);
    above.forEach((id, level) => this.addFrame(id, 0, 1, level).classList.add("above"));

    let levels = 0;
    const pending = [{ id: top, left: 0, width: 1, level: above.length }];
    for (const { id, left, width, level } of pending) {
      this.addFrame(id, left, width, level);
      levels = level + 1;
      let next = left;
      for (const child of level < deepest ? this.children[id] : []) {
        const share = this.paths.extent(child, this.measure) / this.paths.extent(top, this.measure);
        if (!(share >= 0.001)) break;
        pending.push({ id: child, left: next, width: share, level: levels });
        next += share;
      }
    }
    this.area.style.height = `${24 * levels}px`;
    byId("reset").hidden = top === 0;
    this.mark();
  }

  /** @type {(id: number, left: number, width: number, level: number) => HTMLElement} */
  addFrame(id, left, width, level) {
    const frame = button(`frame ${this.paths.style(id).key}`, this.paths.name(id), () => {
      if (this.children[id].length > 0 || width < 0.01) this.zoomAndFocus(id);
      this.paths.select(id);
    });
    Object.assign(frame.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${24 * level}px` });
    frame.onmouseenter = frame.onfocus = () => this.describe(id);
    frame.onkeydown = (event) => this.onKey(event, id);
    this.drawn.set(id, { frame, width });
    this.area.append(frame);
    return frame;
  }

  /** @param {number} id */
  zoomAndFocus(id) {
    this.zoom(id);
    this.drawn.get(id)?.frame.focus();
  }

  /**
   * Zooms only if the frame cannot be seen, and then no further than it takes.
   * @param {number} id
   */
  reveal(id) {
    const leastWidth = 0.01;
    if ((this.drawn.get(id)?.width ?? 0) >= leastWidth) return this.mark();
    const extent = this.paths.extent(id, this.measure);
    this.zoom(this.paths.above(id, 32).find((top) => extent > leastWidth * this.paths.extent(top, this.measure)) ?? id);
  }

  /** @type {(event: KeyboardEvent, id: number) => void} */
  onKey(event, id) {
    if (event.key === "Escape") return this.zoomAndFocus(this.paths.frame(this.zoomed)[0]);
    if (event.key === "Home") return void (event.preventDefault(), this.zoomAndFocus(0));
    const parent = this.paths.frame(id)[0];
    const siblings = id === 0 ? [] : this.children[parent];
    const place = siblings.indexOf(id);
    /** @type {Record<string, number | undefined>} */
    const targets = { ArrowUp: parent, ArrowDown: this.children[id][0], ArrowLeft: siblings[place - 1], ArrowRight: siblings[place + 1] };
    if (!(event.key in targets)) return;
    event.preventDefault();
    this.paths.select(targets[event.key] ?? id);
    this.drawn.get(this.paths.selected)?.frame.focus();
  }

  /** @param {number} id */
  describe(id) {
    byId("detail").textContent = `${this.paths.name(id)}: ${this.paths.text(id, this.measure)}`;
  }

  /** @param {(id: number) => string} lightOf */
  lightBy(lightOf) {
    this.lightOf = lightOf;
    this.mark();
  }

  /** The selected frame is the graph's only stop for the Tab key. */
  mark() {
    const stop = this.drawn.has(this.paths.selected) ? this.paths.selected : this.zoomed;
    for (const [id, { frame }] of this.drawn) {
      frame.tabIndex = id === stop ? 0 : -1;
      frame.classList.toggle("selected", id === this.paths.selected && id > 0);
      frame.dataset.light = this.lightOf(id);
    }
    this.describe(stop);
  }
}
