// Uses a page as a person would, and leaves what it saw in the page for the test to read. The test
// defines `wanted`, with what to search for.
/* global wanted */
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const textOf = (selector) => one(selector)?.textContent ?? "";
const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key }));
const panelTitle = () => textOf("#panel h2");
const seen = { images: all("img").length, overflows: document.documentElement.scrollWidth > innerWidth };

function choose(selector, value) {
  const control = one(selector);
  control.focus();
  control.value = value;
  control.dispatchEvent(new Event(control.tagName === "SELECT" ? "change" : "input"));
}

function contrastOf(frame) {
  const { color, backgroundColor, opacity } = getComputedStyle(frame);
  const luminance = (colour) => {
    const [r, g, b] = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const ratio = luminance(color) / luminance(backgroundColor);
  return opacity < 1 ? 0 : Math.max(ratio, 1 / ratio);
}

function sortTable() {
  const table = one("#kernels table") ?? all("#study table").at(-1);
  const names = () => [...table.querySelectorAll("td.text > :first-child > :first-child")].map((name) => name.textContent);
  const headings = table.querySelectorAll("th button");
  seen.nameWidth = table.querySelector("td").offsetWidth;
  seen.asGiven = names();
  headings[0].click();
  seen.byName = names();
  headings[1].click();
  seen.byFigure = names();
  headings[1].click();
  seen.byFigureBackwards = names();
  headings[1].click();
}

function followLinks() {
  const chip = one(".finding .chip");
  chip?.click();
  seen.finding = chip && {
    link: chip.textContent,
    frame: textOf(".frame.selected:focus"),
    panel: panelTitle(),
    isMarked: chip.closest(".finding.selected") !== null,
  };
  const link = all("#kernels td .link, #study td .link").at(-1);
  link.click();
  seen.row = { link: link.lastChild.textContent, frame: textOf(".frame.selected"), isMarked: link.closest("tr.selected") !== null };
  seen.panel = textOf("#selected");
  seen.roofline = all("#gpu svg circle").map((dot) => dot.textContent);
  seen.isPanelShown = one("#panel").offsetHeight > 0;
}

function searchAndZoom() {
  one("#reset").click();
  const framesAtFirst = all(".frame").length;
  choose("#search", wanted);
  seen.matches = textOf("#matches");
  press("Enter");
  seen.match = { panel: panelTitle(), facts: textOf("#panel dl"), isLit: one(".frame.selected")?.dataset.light === "match", width: one(".frame.selected")?.offsetWidth };
  seen.match.details = textOf("#selected");
  seen.leastContrast = Math.min(...all(".frame").map(contrastOf));
  one("#theme").click();
  seen.leastContrastInDark = Math.min(...all(".frame").map(contrastOf));
  choose("#search", "no such name");
  seen.noMatch = textOf("#matches");
  choose("#search", "");

  one("#reset").click();
  one(".frame").focus();
  press("ArrowDown");
  const top = document.activeElement.textContent;
  document.activeElement.click();
  const isZoomed = () => !one("#reset").hidden && all(".frame:not(.above)")[0].textContent === top;
  seen.zoom = { top, zooms: isZoomed() };
  choose("#measure", all("#measure option").at(-1).value);
  seen.zoom.staysOnAnotherMeasure = isZoomed();
  choose("#measure", one("#measure option").value);
  one(".frame:not(.above)").focus();
  press("Escape");
  seen.zoom.escapes = one("#reset").hidden;
  press("ArrowDown");
  document.activeElement.click();
  one("#reset").click();
  seen.zoom.resets = all(".frame").length === framesAtFirst;
  seen.legend = all("#graph-legend li").map((item) => item.textContent);
}

function readPlot() {
  const area = one("main .plot .area");
  area?.focus();
  press("End");
  seen.plots = all("main .plot figcaption").map((caption) => caption.textContent);
  seen.reading = textOf("main .plot .reading");
}

try {
  const background = getComputedStyle(document.body).backgroundColor;
  seen.regressed = all(".frame.slower").map((frame) => frame.textContent);
  seen.sections = all("#contents button").map((link) => link.textContent);
  seen.regions = textOf("#regions");
  sortTable();
  readPlot();
  if (!one("#flame").hidden) {
    followLinks();
    searchAndZoom();
    seen.themeChanges = getComputedStyle(document.body).backgroundColor !== background;
  }
} catch (error) {
  seen.error = error.stack;
}
document.body.append(`\nRESULT ${encodeURIComponent(JSON.stringify(seen))}\n`);
