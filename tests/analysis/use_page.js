// Uses the report as a person would, and leaves what it saw in the page for the test to read.
const all = (selector) => [...document.querySelectorAll(selector)];
const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key }));
const firstKernel = () => all("#kernels td")[0].textContent.slice(0, 5);
const background = () => getComputedStyle(document.body).backgroundColor;

const seen = {
  images: all("img").length,
  findings: all(".finding").length,
  frames: all(".frame").length,
  charts: all("#memory svg").length,
  ranks: all("#ranks tbody tr").length,
  matrix: all("#copies td")[1].textContent,
  firstKernel: firstKernel(),
};

all(".frame").find((frame) => frame.tabIndex === 0).focus();
press("ArrowDown");
press("ArrowDown");
seen.byKeyboard = document.activeElement.textContent;
document.activeElement.click();
seen.zoomedWidth = document.activeElement.style.width;
press("Escape");
seen.framesAfterEscape = all(".frame").length;

const searchBox = document.getElementById("search");
searchBox.value = "SWEEP";
searchBox.dispatchEvent(new Event("input"));
seen.matches = document.getElementById("matches").textContent;

all("#kernels th button")[1].click();
seen.firstKernelAscending = firstKernel();

const before = background();
document.getElementById("theme").click();
seen.themeChanges = background() !== before;

document.body.append(`\n~RESULT ${JSON.stringify(seen)}~\n`);
