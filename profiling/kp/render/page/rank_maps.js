// The account of each rank, and who sends to whom.

/**
 * A bar of the account's parts; `width` is its share of the room.
 * @type {(parts: Part[], width: number) => HTMLElement}
 */
function accountBar(parts, width) {
  const pieces = parts.map(({ key, phrase, share }) => {
    const piece = element("div", key, share * width > 0.06 ? phrase : "");
    piece.title = phrase;
    piece.style.flex = `${share} 0 0`;
    return piece;
  });
  const bar = element("div", "account", ...pieces);
  bar.style.width = `${100 * width}%`;
  return bar;
}

/** @param {Bar[]} groups */
function rankAccounts(groups) {
  const rows = groups.flatMap(({ name, width, parts }) => [element("span", "", name), accountBar(parts, width)]);
  return element("div", groups.length > 16 ? "rank-bars dense" : "rank-bars", ...rows);
}

/** @param {Exchanges} exchanges */
function exchangeMap({ names: groups, cells: exchanges }) {
  const [margin, size] = [110, Math.min(55 * groups.length, 440)];
  const cell = size / groups.length;
  const every = groups.length > 16 ? 8 : 1;
  const cells = exchanges.map(({ from, to, strength, text }) =>
    shape("rect", { x: margin + to * cell, y: margin + from * cell, width: cell, height: cell, "fill-opacity": 0.15 + 0.85 * strength }, shape("title", {}, text)),
  );
  const names = groups.flatMap((name, index) => {
    const middle = margin + (index + 0.5) * cell + 4;
    const atSide = shape("text", { x: margin - 6, y: middle, "text-anchor": "end" }, name);
    return index % every === 0 ? [atSide, shape("text", { transform: `translate(${middle},${margin - 6}) rotate(-90)` }, name)] : [];
  });
  return shape(
    "svg",
    { style: `max-width: ${margin + size}px`, viewBox: `0 0 ${margin + size + 1} ${margin + size + 1}`, role: "img", "aria-label": "Bytes from each row's ranks to each column's" },
    shape("path", { class: "axis", fill: "none", d: `M${margin},${margin}h${size}v${size}h${-size}z` }),
    ...cells,
    ...names,
  );
}
