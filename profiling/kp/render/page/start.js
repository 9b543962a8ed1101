// Shows one of the page's programs, diffs or scaling studies at a time.

/** @type {(block: Block, paths?: Paths) => Node} */
function blockElement({ type, text, table }, paths) {
  if (table) return sortableTable(table, paths);
  return type === "heading" ? element("h2", "", text) : element("p", type, text);
}

/** @type {(study: Study, paths?: Paths) => void} */
function showStudy({ lead, blocks, plots }, paths) {
  byId("headline").replaceChildren(...lead.map((block) => blockElement(block)));
  byId("study").replaceChildren(element("div", "plots large", ...plots.map((plot) => plotFigure(plot))), ...blocks.map((block) => blockElement(block, paths)));
  byId("study").hidden = false;
  if (paths) offerPanel(paths, [], []);
}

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

/** @param {number} index */
function show(index) {
  const content = programs[index];
  document.title = `${content.command} - Kokkos Tools`;
  byId("command").textContent = content.command;
  for (const section of document.querySelectorAll("main > section")) section.toggleAttribute("hidden", true);
  const paths = content.graph && new Paths(content.graph);
  byId("flame").hidden = byId("panel").hidden = !paths;
  if (paths) new Search(new FlameGraph(paths));
  if ("blocks" in content) {
    showStudy(content, paths);
  } else if (paths) {
    showProgram(content, paths);
  }
  showContents();
  paths?.follow((id) => history.replaceState(null, "", `#${index + 1}.${id}`));
  return paths;
}

function offerChoices() {
  const root = document.documentElement;
  root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  byId("theme").onclick = () => root.classList.toggle("dark");

  const choice = /** @type {HTMLSelectElement} */ (byId("program"));
  choice.append(...programs.map(({ command }, index) => element("option", "", `${index + 1}. ${command.slice(0, 80)}`)));
  choice.onchange = () => show(choice.selectedIndex);
  byId("program-choice").hidden = programs.length === 1;

  // The address keeps the selection, so that it can be passed on.
  const [number, id] = location.hash.slice(1).split(".").map(Number);
  choice.selectedIndex = programs[number - 1] ? number - 1 : 0;
  const paths = show(choice.selectedIndex);
  if (paths?.has(id)) paths.select(id);
}

offerChoices();
