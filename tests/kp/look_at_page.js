// What a person would see of a page. The tests load this into each page, and call it.
/* exported leastContrast, namesOfRows, shownText, numbersBrokenInPanel, overlaps, centreOf, settledAddress */
const all = (selector) => [...document.querySelectorAll(selector)];

const namesOfRows = (table) => all(`${table} td.text > :first-child > :first-child`).map((name) => name.textContent);

function leastContrast(selector) {
  const luminance = (colour) => {
    const scale = colour.startsWith("color(") ? 1 : 255;
    const [r, g, b] = colour.match(/[\d.]+/g).map((part) => ((part / scale + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const contrasts = all(selector).map((it) => {
    const { color, backgroundColor, opacity } = getComputedStyle(it);
    const ratio = luminance(color) / luminance(backgroundColor);
    return opacity < 1 ? 0 : Math.max(ratio, 1 / ratio);
  });
  return Math.min(...contrasts);
}

/** Each match of `pattern` in the text of `root`, with the boxes that it is drawn in. */
function drawn(root, pattern) {
  const found = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    for (const { 0: text, index } of node.data.matchAll(pattern)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + text.length);
      found.push({ text, boxes: [...range.getClientRects()] });
    }
  }
  return found;
}

/** Without what is cut off at the right. */
const shownText = (selector) =>
  all(selector).map((it) => drawn(it, /./g).filter(({ boxes }) => boxes.every(({ right }) => right <= it.getBoundingClientRect().right + 1)).map(({ text }) => text).join(""));

/** Where a line breaks depends on the fonts, so this tries many widths. */
function numbersBrokenInPanel() {
  const panel = all("#panel")[0];
  const broken = new Set();
  for (let width = 200; width < 460; width += 7) {
    panel.style.flexBasis = `${width}px`;
    for (const { text, boxes } of drawn(panel, /\d+/g)) if (boxes.length > 1) broken.add(text);
  }
  panel.style.flexBasis = "";
  return [...broken];
}

function overlaps(these, those) {
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return all(these).flatMap((a) =>
    all(those).filter((b) => a !== b && meet(a.getBoundingClientRect(), b.getBoundingClientRect())).map((b) => `${a.textContent} | ${b.textContent}`),
  );
}

/** Of the first that holds `text`, once it is scrolled into view. */
function centreOf(selector, text) {
  const found = all(selector).find((it) => it.textContent.includes(text));
  found?.scrollIntoView({ block: "center" });
  const box = found?.getBoundingClientRect();
  return box?.width > 0 ? [box.x + box.width / 2, box.y + box.height / 2] : null;
}

const settledAddress = () => new Promise((resolve) => setTimeout(() => resolve(location.href), 150));
