// Finds paths by name, also those too small to be drawn.

/**
 * The paths whose name holds `sought`. If none does, it is taken for a shortened name or a path:
 * its words must then come in order from the top down, the last of them in the name itself.
 * @type {(paths: Paths, sought: string) => boolean[]}
 */
function matchesOf(paths, sought) {
  const names = paths.graph.frames.map((frame, id) => (frame && id > 0 ? frame[2].toLowerCase() : ""));
  const whole = names.map((name) => name.includes(sought));
  const words = sought.match(/[\p{L}\p{N}_]+/gu) ?? [];
  if (whole.includes(true) || words.length === 0) return whole;

  /** @type {(name: string, first: number) => number} */
  const nextWord = (name, first) => {
    let word = first;
    for (let at = 0; word < words.length && (at = name.indexOf(words[word], at)) >= 0; ) at += words[word++].length;
    return word;
  };
  const found = [0];
  return names.map((name, id) => {
    if (id === 0 || !paths.has(id)) return false;
    found[id] = nextWord(name, found[paths.frame(id)[0]]);
    if (found[id] < words.length) return false;
    found[id] = 0;
    return true;
  });
}

/**
 * What `ids` amount to, marked as the figures that it is the sum of are.
 * @type {(paths: Paths, ids: number[], measure: number) => string}
 */
function shareText(paths, ids, measure) {
  const { whole, wholeName, bases } = paths.graph.measures[measure];
  if (ids.every((id) => bases[id] === "?")) return `? of ${wholeName}`;
  const share = Math.min(ids.reduce((sum, id) => sum + paths.extent(id, measure), 0) / whole || 0, 1);
  const mark = ids.every((id) => bases[id] === "=") ? "" : "~";
  return `${mark}${share.toLocaleString("en-US", { style: "percent", minimumFractionDigits: 1 })} of ${wholeName}`;
}

class Search {
  /** @param {FlameGraph} graph */
  constructor(graph) {
    this.graph = graph;
    this.box = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {number[]} Largest first. */
    this.hits = [];
    this.place = -1;
    this.summary = "";

    this.box.oninput = () => this.update();
    this.box.onkeydown = ({ key, shiftKey }) => {
      if (key === "Enter") this.step(shiftKey ? -1 : 1);
      if (key !== "Escape") return;
      this.seek("");
      graph.focus();
    };
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
    graph.afterChoice = () => this.update();
    this.update();
  }

  /** @param {string} text */
  seek(text) {
    this.box.value = text;
    this.update();
  }

  update() {
    const { paths, chosen } = this.graph;
    const sought = this.box.value.trim().toLowerCase();
    const matches = sought ? matchesOf(paths, sought) : [];
    const holdsMatch = matches.map(() => false);
    for (let id = matches.length - 1; id > 0; id--) {
      if (matches[id] || holdsMatch[id]) holdsMatch[paths.frame(id)[0]] = true;
    }
    // A match inside another counts once.
    const inMatch = [false];
    /** @type {number[]} */
    const outermost = [];
    for (let id = 1; id < matches.length; id++) {
      const inherited = paths.has(id) && inMatch[paths.frame(id)[0]];
      inMatch[id] = inherited || matches[id];
      if (matches[id] && !inherited) outermost.push(id);
    }
    const choices = [chosen ?? paths.ownMeasure(0), ...new Set(outermost.map((id) => paths.ownMeasure(id)))];
    const measure = choices.find((it) => outermost.some((id) => this.graph.hasWidth(id, it))) ?? choices[0];
    this.hits = matches.flatMap((isMatch, id) => (isMatch ? [id] : [])).sort((a, b) => paths.extent(b, measure) - paths.extent(a, measure));
    this.place = -1;
    const count = `${this.hits.length.toLocaleString("en-US")} ${this.hits.length === 1 ? "match" : "matches"}`;
    this.summary = !sought ? "" : this.hits.length === 0 ? "No match" : `${count}, ${shareText(paths, outermost, measure)}`;
    byId("matches").textContent = this.summary;
    byId("previous").hidden = byId("next").hidden = this.hits.length === 0;
    this.graph.lightBy((id) => (!sought ? "" : matches[id] ? "match" : holdsMatch[id] ? "holds" : "dim"));
  }

  /** @param {number} direction */
  step(direction) {
    if (this.hits.length === 0) return;
    this.place = this.place < 0 && direction < 0 ? this.hits.length - 1 : (this.place + direction + this.hits.length) % this.hits.length;
    byId("matches").textContent = `${(this.place + 1).toLocaleString("en-US")} of ${this.summary}`;
    this.graph.paths.select(this.hits[this.place]);
  }
}
