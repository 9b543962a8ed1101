// Why kernels take their time: a roofline in shares of the card's or the host's peaks.

/** @typedef {{name: string, memory: number, arithmetic: number, weight: number, text: string}} RooflinePoint */

/**
 * Both axes are logarithmic. A kernel on the slope uses all of the memory system, and one on the
 * flat part all of an arithmetic unit.
 * @param {RooflinePoint[]} points
 */
function rooflinePlot(points) {
  const [left, right, top, bottom] = [60, 620, 22, 280];
  const least = 1e-3;
  /** @param {number} intensity */
  const x = (intensity) => left + ((right - left) * (Math.log10(intensity) + 3)) / 6;
  /** @param {number} share */
  const y = (share) => top - ((bottom - top) * Math.log10(share)) / 3;
  /** @type {(atX: number, atY: number, anchor: string, words: string) => Element} */
  const label = (atX, atY, anchor, words) => shape("text", { x: atX, y: atY, "text-anchor": anchor }, words);

  /** @type {number[][]} */
  const named = [];
  const marks = points.flatMap(({ name, memory, arithmetic, weight, text }) => {
    const share = Math.max(arithmetic, least);
    const [cx, cy, r] = [x(share / Math.max(memory, least)), y(share), 3 + 12 * Math.sqrt(weight)];
    const dot = shape("circle", { cx, cy, r, "fill-opacity": 0.65 }, shape("title", {}, text));
    // The longest kernels come first, and keep their names where two would collide.
    if (named.some(([otherX, otherY]) => Math.abs(otherX - cx) < 130 && Math.abs(otherY - cy) < 13)) return [dot];
    named.push([cx, cy]);
    const atY = Math.min(Math.max(cy + 4, top + 15), bottom - 4);
    return [dot, cx > right - 150 ? label(cx - r - 4, atY, "end", name) : label(cx + r + 4, atY, "start", name)];
  });
  const plot = shape(
    "svg",
    { viewBox: "0 0 640 320", role: "img", "aria-label": "Roofline of the kernels; the table beside it has the figures" },
    shape("path", { class: "axis", fill: "none", d: `M${left},${top}V${bottom}H${right}` }),
    shape("path", { fill: "none", stroke: "currentColor", "stroke-width": 2, d: `M${left},${bottom}L${x(1)},${top}H${right}` }),
    ...[0.1, 1, 10, 100].map((percent) => label(left - 8, y(percent / 100) + 4, "end", `${percent}%`)),
    ...[0.01, 0.1, 1, 10, 100].map((intensity) => label(x(intensity), bottom + 16, "middle", String(intensity))),
    label(x(1), bottom + 34, "middle", "use of the arithmetic units over use of the memory system"),
    label(x(0.03) - 12, y(0.03), "end", "memory's limit"),
    label(right, top - 8, "end", "arithmetic's limit"),
    ...marks,
  );
  plot.style.maxWidth = "720px";
  return plot;
}

/**
 * @param {RooflinePoint[]} points
 * @returns {Node[]}
 */
function roofline(points) {
  if (points.length === 0) return [];
  const hint =
    "Height is the busiest arithmetic unit's share of its peak, and area is time. A kernel far below the line waits, or is too small to fill the machine.";
  return [element("h3", "", "Roofline"), element("p", "hint", hint), rooflinePlot(points)];
}
