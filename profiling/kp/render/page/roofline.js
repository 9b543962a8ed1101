// Why kernels take their time: a roofline in shares of the card's or the host's peaks.

/**
 * @typedef {{x: number, y: number, r: number}} Dot
 * @typedef {{left: number, top: number, right: number, bottom: number}} Box
 */

/** @type {Box} */
const rooflineArea = { left: 52, top: 30, right: 740, bottom: 330 };

// Both axes are logarithmic. A kernel on the slope uses all of the memory system, and one on the
// flat part all of an arithmetic unit.
/** @param {number} intensity */
const rooflineX = (intensity) => rooflineArea.left + ((rooflineArea.right - rooflineArea.left) * (Math.log10(intensity) + 3)) / 6;
/** @param {number} share */
const rooflineY = (share) => rooflineArea.top - ((rooflineArea.bottom - rooflineArea.top) * Math.log10(share)) / 3;

function rooflineAxes() {
  const { left, top, right, bottom } = rooflineArea;
  /** @type {(x: number, y: number, anchor: string, words: string) => Element} */
  const label = (x, y, anchor, words) => shape("text", { x, y, "text-anchor": anchor }, words);
  return [
    shape("path", { class: "axis", fill: "none", d: `M${left},${top}V${bottom}H${right}` }),
    shape("path", { fill: "none", stroke: "currentColor", "stroke-width": 2, d: `M${left},${bottom}L${rooflineX(1)},${top}H${right}` }),
    ...[0.1, 1, 10, 100].map((percent) => label(left - 8, rooflineY(percent / 100) + 4, "end", `${percent}%`)),
    ...[0.01, 0.1, 1, 10, 100].map((intensity) => label(rooflineX(intensity), bottom + 26, "middle", String(intensity))),
    label(rooflineX(1), bottom + 44, "middle", "use of the arithmetic units over use of the memory system"),
    label(right, top - 18, "end", "The slope is memory's limit, and the flat part is arithmetic's."),
  ];
}

/**
 * The longest kernels' names each get the nearest room that no dot or other name has, if there is any.
 * @type {(names: string[], dots: Dot[]) => Element[]}
 */
function rooflineNames(names, dots) {
  const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas", "").getContext("2d"));
  ruler.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  /** @type {Box[]} */
  const taken = dots.map(({ x, y, r }) => ({ left: x - r, top: y - r, right: x + r, bottom: y + r }));
  /** @param {Box} box */
  const isFree = ({ left, top, right, bottom }) =>
    left > rooflineArea.left && right < rooflineArea.right && top > rooflineArea.top && bottom < rooflineArea.bottom &&
    !taken.some((it) => left < it.right && it.left < right && top < it.bottom && it.top < bottom);

  const most = 15;
  return dots.slice(0, most).flatMap(({ x, y, r }, index) => {
    const width = ruler.measureText(names[index]).width + 4;
    const places = [3, 24, 48].flatMap((gap) => [0, 16, -16, 32, -32].flatMap((drop) => [1, -1].map((side) => ({ end: x + side * (r + gap), middle: y + drop, side }))));
    for (const { end, middle, side } of places) {
      const left = side > 0 ? end : end - width;
      const box = { left, top: middle - 8, right: left + width, bottom: middle + 8 };
      if (!isFree(box)) continue;
      taken.push(box);
      return [shape("path", { class: "leader", d: `M${x},${y}L${end},${middle}` }), shape("text", { class: "name", x: left + 2, y: middle + 4 }, names[index])];
    }
    return [];
  });
}

/** @type {(points: RooflinePoint[], paths: Paths) => HTMLElement} */
function roofline(points, paths) {
  /** @param {number} share */
  const onAxis = (share) => Math.min(Math.max(share, 1e-3), 1);
  const dots = points.map(({ memory, arithmetic, area }) => ({
    x: rooflineX(onAxis(arithmetic) / onAxis(memory)),
    y: rooflineY(onAxis(arithmetic)),
    r: 14 * Math.sqrt(area),
  }));
  const circles = dots.map(({ x, y, r }, index) => shape("circle", { class: "dot", cx: x, cy: y, r }, shape("title", {}, points[index].text)));
  const ring = shape("circle", { class: "ring" });
  const names = rooflineNames(points.map(({ name }) => name), dots);
  const drawing = /** @type {SVGSVGElement} */ (shape("svg", { viewBox: "0 0 760 382", "aria-hidden": "true" }, ...rooflineAxes(), ...names, ...circles, ring));
  const area = element("div", "area", drawing);
  area.tabIndex = 0;
  area.setAttribute("role", "group");
  area.setAttribute("aria-label", "Roofline. The arrow keys select its kernels.");
  const reading = element("p", "reading");
  reading.setAttribute("role", "status");

  let selected = -1;
  /** @param {number} index */
  const read = (index) => {
    const { x, y, r } = dots[index] ?? { x: 0, y: 0, r: -3 };
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: r + 3 })) ring.setAttribute(name, String(value));
    reading.textContent = points[index]?.text ?? "Press a dot, or use the arrow keys, to select its kernel.";
  };
  /** By the nearest centre, so that a dot can be pressed however small it is, or if it lies under another. @param {MouseEvent} event */
  const dotAt = ({ clientX, clientY }) => {
    const at = new DOMPoint(clientX, clientY).matrixTransform(drawing.getScreenCTM()?.inverse());
    const distances = dots.map(({ x, y }) => Math.hypot(x - at.x, y - at.y));
    const least = Math.min(...distances);
    return least < 20 ? distances.indexOf(least) : -1;
  };
  /** @param {number} index */
  const select = (index) => points[index] && paths.select(points[index].node);
  area.onpointermove = (event) => read(area.classList.toggle("on-dot", dotAt(event) >= 0) ? dotAt(event) : selected);
  area.onpointerleave = () => read(selected);
  area.onclick = (event) => select(dotAt(event));
  area.onkeydown = (event) => {
    const target = { ArrowLeft: selected - 1, ArrowRight: selected + 1, Home: 0, End: points.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    select(target);
  };
  paths.follow((id) => read((selected = points.findIndex(({ node }) => paths.haveOneLabel(node, id)))));
  read(selected);
  return element("figure", "roofline", area, reading);
}
