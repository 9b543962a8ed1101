// The page's address holds the whole view, so that it can be passed on.

/** @typedef {{program: number, graph?: FlameGraph, search?: Search}} View */

/** @param {View} view */
function addressOf({ program, graph, search }) {
  const fields = new URLSearchParams({ program: String(program + 1) });
  if (graph && search) {
    const { paths, measure, zoomed } = graph;
    if (paths.graph.measures.length > 1) fields.set("times", paths.graph.measures[measure].name);
    if (paths.hasSelection) fields.set("path", String(paths.selected));
    fields.set("zoom", String(zoomed));
    if (search.box.value) fields.set("search", search.box.value);
  }
  return `#${fields}`;
}

/**
 * Whatever the page does not have is passed over.
 * @type {(fields: URLSearchParams, view: View) => void}
 */
function restoreGraph(fields, { graph, search }) {
  if (!graph || !search) return;
  const { paths } = graph;
  const [path, zoom] = ["path", "zoom"].map((name) => Number(fields.get(name) ?? NaN));
  const measure = paths.graph.measures.findIndex(({ name }) => name === fields.get("times"));
  if (paths.has(path)) paths.select(path);
  if (measure >= 0 && measure !== graph.measure) graph.choose(measure);
  if (paths.has(zoom)) graph.zoom(zoom);
  search.seek(fields.get("search") ?? "");
  if (paths.hasSelection || graph.zoomed !== 0 || search.box.value) byId("flame").scrollIntoView();
}

/**
 * Shows what the address says, now and whenever it is changed. Returns what shows a program.
 * @type {(show: (program: number) => View) => (program: number) => void}
 */
function followAddress(show) {
  let timer = 0;
  /** Browsers refuse to change the address as often as a held key repeats. @param {View} view */
  const record = (view) => {
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", addressOf(view)), 100);
  };
  /** @param {View} view */
  const watch = (view) => view.graph && (view.graph.afterChange = () => record(view));
  const restore = () => {
    clearTimeout(timer);
    const fields = new URLSearchParams(location.hash.slice(1));
    const program = Number(fields.get("program")) - 1;
    const view = show(documents[program] ? program : 0);
    restoreGraph(fields, view);
    watch(view);
  };
  addEventListener("hashchange", restore);
  restore();
  return (program) => {
    const view = show(program);
    record(view);
    watch(view);
  };
}
