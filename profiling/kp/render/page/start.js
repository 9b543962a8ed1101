// Shows one of the page's programs, diffs or scaling studies at a time.

/**
 * The header has places for some sections. Any other is made when something goes into it.
 * @type {(blocks: Block[], paths?: Paths) => void}
 */
function showBlocks(blocks, paths) {
  const main = byId("main");
  for (const section of main.querySelectorAll(":scope > section:not(#flame)")) section.remove();
  for (const id of ["headline", "account", "notes"]) byId(id).replaceChildren();
  let [id, title] = ["headline", ""];
  for (const block of blocks) {
    if (block.id) [id, title] = [block.id, block.text];
    if (block.figure?.graph) main.append(byId("flame"));
    const content = block.id || block.type === "title" ? [] : blockElements(block, paths);
    if (content.length > 0 && !byId(id)) {
      const section = element("section", "", ...(title && block.type !== "heading" ? [element("h2", "", title)] : []));
      main.append(Object.assign(section, { id }));
    }
    byId(id)?.append(...content);
  }
}

/** @param {Block[]} blocks */
const titleOf = (blocks) => blocks.find(({ type }) => type === "title")?.text ?? "";

function showContents() {
  const links = [...document.querySelectorAll("main > section:not([hidden], #study)")].map((section) =>
    button("link", section.querySelector("h2")?.textContent?.split(",")[0] ?? "", () => {
      section.scrollIntoView();
      section.setAttribute("tabindex", "-1");
      /** @type {HTMLElement} */ (section).focus({ preventScroll: true });
    }),
  );
  byId("contents").replaceChildren(...(links.length > 1 ? links : []));
}

/** @type {(program: number) => View} */
function show(program) {
  const blocks = documents[program];
  /** @type {HTMLSelectElement} */ (byId("program")).selectedIndex = program;
  document.title = `${titleOf(blocks)} - Kokkos Tools`;
  byId("command").textContent = titleOf(blocks);
  const tree = blocks.find(({ figure }) => figure?.graph)?.figure?.graph;
  const paths = tree && new Paths(tree);
  byId("flame").hidden = byId("panel").hidden = byId("to-panel").hidden = !paths;
  const graph = paths && new FlameGraph(paths);
  const search = graph && new Search(graph);
  showBlocks(blocks, paths);
  const tables = blocks.flatMap(({ table }) => (table?.isInPanel ? [table] : []));
  const cards = blocks.flatMap(({ figure }) => (figure?.card ? [figure.card] : []));
  if (paths) offerPanel(paths, tables, cards);
  showContents();
  return { program, graph, search };
}

function offerChoices() {
  const root = document.documentElement;
  root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  byId("theme").onclick = () => root.classList.toggle("dark");

  const choice = /** @type {HTMLSelectElement} */ (byId("program"));
  choice.append(...documents.map((blocks, index) => element("option", "", `${index + 1}. ${titleOf(blocks).slice(0, 80)}`)));
  byId("program-choice").hidden = documents.length === 1;
  const showProgram = followAddress(show);
  choice.onchange = () => showProgram(choice.selectedIndex);
}

offerShortWays();
offerChoices();
