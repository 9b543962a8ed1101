// The call tree, and the one path in it that findings, graph, tables, plots and panel all follow.

class Paths {
  /** @param {Graph} graph */
  constructor(graph) {
    this.graph = graph;
    this.selected = 0;
    /** Until then the panel is of the whole run, but nothing is marked. */
    this.hasSelection = false;
    /** @type {((id: number) => void)[]} */
    this.followers = [];
    /** @type {(id: number) => void} Selects a path, and takes the reader to its frame. */
    this.goTo = (id) => this.select(id);
  }

  /** @param {number} id */
  has(id) {
    return Boolean(this.graph.frames[id]);
  }

  /** @param {number} id */
  frame(id) {
    return /** @type {Frame} */ (this.graph.frames[id]);
  }

  /** @param {number} id */
  name(id) {
    return this.frame(id)[2];
  }

  /** @param {number} id */
  style(id) {
    return this.graph.styles[this.frame(id)[1]];
  }

  /** @type {(id: number, measure: number) => number} */
  extent(id, measure) {
    return Number(this.frame(id)[3 + 2 * measure]);
  }

  /** @type {(id: number, measure: number) => string} */
  text(id, measure) {
    return String(this.frame(id)[4 + 2 * measure]);
  }

  /** @param {number} id */
  ownMeasure(id) {
    return Number(this.graph.ownMeasures[id]);
  }

  /**
   * The nearest `most`, outermost first.
   * @type {(id: number, most: number) => number[]}
   */
  above(id, most) {
    const found = [];
    while (id !== 0 && found.length < most) found.unshift((id = this.frame(id)[0]));
    return found;
  }

  /** @type {(a: number, b: number) => boolean} */
  haveOneLabel(a, b) {
    return this.has(a) && this.has(b) && this.name(a) === this.name(b) && this.style(a) === this.style(b);
  }

  /** @param {(id: number) => void} follower */
  follow(follower) {
    this.followers.push(follower);
  }

  /** @param {number} id */
  select(id) {
    this.selected = id;
    this.hasSelection = true;
    for (const follower of this.followers) follower(id);
  }

  /**
   * Its name, with that of its parent where asked.
   * @type {(id: number, withParent?: boolean) => string}
   */
  briefName(id, withParent = false) {
    /** @param {string} name */
    const cut = (name) => (name.length > 60 ? `${name.slice(0, 28)}...${name.slice(-28)}` : name);
    const parent = this.frame(id)[0];
    return (withParent && parent !== 0 ? `${cut(this.name(parent))} / ` : "") + cut(this.name(id));
  }
}
