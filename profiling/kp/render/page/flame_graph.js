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
    /** @type {number | undefined} The reader's own choice of a measure. */
    this.chosen = undefined;
    this.isSelecting = false;
    /** @type {(id: number) => string} How a search lights a frame. */
    this.lightOf = () => "";
    this.afterChoice = () => {};
    this.afterChange = () => {};

    this.choice = /** @type {HTMLSelectElement} */ (byId("measure"));
    this.choice.replaceChildren(...measures.map(({ name }) => element("option", "", name)));
    this.choice.onchange = () => this.choose(this.choice.selectedIndex);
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
      this.focus();
    };
    this.weighBy(paths.ownMeasure(0));
  }

  /** @param {number} measure */
  choose(measure) {
    this.chosen = measure;
    this.weighBy(measure);
    this.afterChoice();
  }

  /** @param {number} measure */
  weighBy(measure) {
    this.measure = this.choice.selectedIndex = measure;
    for (const siblings of this.children) siblings.sort((a, b) => this.paths.extent(b, measure) - this.paths.extent(a, measure));
    let top = this.zoomed;
    while (top !== 0 && !this.hasWidth(top)) top = this.paths.frame(top)[0];
    this.zoom(top);
  }

  /** @param {number} id */
  hasWidth(id, measure = this.measure) {
    return this.paths.extent(id, measure) > 0;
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
    const { key, phrase, sign } = this.paths.style(id);
    const frame = button(`frame ${key}`, this.paths.name(id), () => {
      if (this.children[id].some((child) => this.hasWidth(child)) || width < 0.01) this.zoomAndFocus(id);
      this.select(id);
    });
    if (sign) frame.dataset.sign = sign;
    frame.title = `${this.paths.name(id)}: ${phrase}`;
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

  /** A selection from within the graph keeps its measure. @param {number} id */
  select(id) {
    this.isSelecting = true;
    this.paths.select(id);
    this.isSelecting = false;
  }

  focus() {
    this.drawn.get(this.stop())?.frame.focus();
  }

  /**
   * Goes over to the clock that did the path's work, unless the reader chose one that has it too.
   * Zooms only if the frame cannot be seen, and then no further than it takes.
   * @param {number} id
   */
  reveal(id) {
    const measure = this.chosen !== undefined && this.hasWidth(id, this.chosen) ? this.chosen : this.paths.ownMeasure(id);
    if (!this.isSelecting && measure !== this.measure) this.weighBy(measure);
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
    /** @param {number} outer */
    const within = (outer) => this.children[outer].filter((child) => this.hasWidth(child));
    const siblings = id === 0 ? [] : within(parent);
    const place = siblings.indexOf(id);
    /** @type {Record<string, number | undefined>} */
    const targets = { ArrowUp: parent, ArrowDown: within(id)[0], ArrowLeft: siblings[place - 1], ArrowRight: siblings[place + 1] };
    if (!(event.key in targets)) return;
    event.preventDefault();
    this.select(targets[event.key] ?? id);
    this.focus();
  }

  /** @param {number} id */
  describe(id) {
    byId("detail").textContent = `${this.paths.briefName(id)}: ${this.paths.text(id, this.measure)}`;
  }

  /** @param {(id: number) => string} lightOf */
  lightBy(lightOf) {
    this.lightOf = lightOf;
    this.mark();
  }

  /** The graph's only stop for the Tab key. */
  stop() {
    return this.drawn.has(this.paths.selected) ? this.paths.selected : this.zoomed;
  }

  mark() {
    const stop = this.stop();
    for (const [id, { frame }] of this.drawn) {
      frame.tabIndex = id === stop ? 0 : -1;
      frame.classList.toggle("selected", id === this.paths.selected && id > 0);
      frame.dataset.light = this.lightOf(id);
    }
    this.describe(stop);
    this.afterChange();
  }
}
