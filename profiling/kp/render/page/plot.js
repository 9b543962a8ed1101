// Line plots. Positions come from 0 to 1, and the text is HTML, so a plot fits any width.

/** @type {(x: number, y: number) => string} */
const plotted = (x, y) => `${100 * x},${100 - 100 * y}`;

/** @type {(line: Plot["lines"][number], index: number) => Element[]} */
function lineShapes({ style, points }, index) {
  const tops = points.flatMap(({ x, range }) => (range ? [plotted(x, range[1])] : []));
  const bottoms = points.flatMap(({ x, range }) => (range ? [plotted(x, range[0])] : []));
  const corners = points.flatMap(({ x, y }, at) => (style === "steps" && at > 0 ? [plotted(x, points[at - 1].y), plotted(x, y)] : [plotted(x, y)]));
  const colour = style === "ideal" ? "ideal" : `line${index}`;
  const shapes = [shape("polygon", { class: `band ${colour}`, points: [...tops, ...bottoms.reverse()].join(" ") }), shape("polyline", { class: colour, points: corners.join(" ") })];
  // A stroke of no length is a round dot, however the plot is stretched.
  if (style === "dots") shapes.push(shape("path", { class: `dots ${colour}`, d: corners.map((corner) => `M${corner}h0`).join("") }));
  return shapes;
}

/**
 * The pointer, or the arrow keys, read out one point.
 * @type {(area: HTMLElement, points: PlotPoint[], reading: HTMLElement) => void}
 */
function offerReadings(area, points, reading) {
  const cursor = element("i", "cursor");
  let current = -1;
  /** @param {number} index */
  const read = (index) => {
    current = Math.min(Math.max(index, 0), points.length - 1);
    const { x, y, text } = points[current];
    Object.assign(cursor.style, { left: `${100 * x}%`, bottom: `${100 * y}%` });
    area.append(cursor);
    reading.textContent = text;
  };
  area.onpointermove = ({ clientX, clientY }) => {
    const { left, bottom, width, height } = area.getBoundingClientRect();
    const distances = points.map(({ x, y }) => 8 * Math.abs(left + x * width - clientX) + Math.abs(bottom - y * height - clientY));
    read(distances.indexOf(Math.min(...distances)));
  };
  area.onkeydown = (event) => {
    const target = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: points.length }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    read(target);
  };
}

/** @type {(plot: Plot, caption?: Node) => HTMLElement} */
function plotFigure({ title, xTitle, xTicks, yTicks, lines }, caption) {
  /** @type {(className: string, side: "left" | "bottom") => (tick: [number, string]) => HTMLElement} */
  const tickAt = (className, side) => ([at, text]) => {
    const made = element("span", className, text);
    made.style[side] = `${100 * at}%`;
    return made;
  };
  const rules = shape("path", { class: "axis", d: yTicks.map(([at]) => `M${plotted(0, at)}H100`).join("") });
  const drawing = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, rules, ...lines.flatMap(lineShapes));
  const area = element("div", "area", drawing, ...xTicks.map(tickAt("x", "left")), ...yTicks.map(tickAt("y", "bottom")));
  area.tabIndex = 0;
  area.setAttribute("role", "group");
  area.setAttribute("aria-label", `${title}. The arrow keys read its points.`);
  const reading = element("p", "reading", xTitle);
  reading.setAttribute("role", "status");
  const points = lines.flatMap((line) => (line.style === "ideal" ? [] : line.points));
  if (points.length > 0) offerReadings(area, points, reading);
  const names = lines.length > 1 ? [legend(lines.map(({ name, style }, index) => ({ key: style === "ideal" ? style : `line${index}`, phrase: name })))] : [];
  return element("figure", "plot", element("figcaption", "", caption ?? title), area, reading, ...names);
}
