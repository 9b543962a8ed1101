// Short ways for the keyboard: to the search box, and to the panel and back.

function offerShortWays() {
  const panel = byId("panel");
  /** @type {HTMLElement | undefined} Where the keyboard last was outside the panel. */
  let origin;
  byId("main").addEventListener("focusin", ({ target }) => (origin = /** @type {HTMLElement} */ (target)));

  const enter = () => {
    panel.classList.add("open");
    panel.focus({ preventScroll: true });
  };
  const leave = () => {
    panel.classList.remove("open");
    // A frame goes when the graph is drawn again.
    const target = origin?.isConnected ? origin : /** @type {HTMLElement} */ (byId("graph").querySelector('[tabindex="0"]'));
    target.focus();
  };
  byId("to-panel").onclick = enter;
  byId("close").onclick = leave;
  document.onkeydown = (event) => {
    const { key, target, ctrlKey, altKey, metaKey } = event;
    if (panel.hidden || ctrlKey || altKey || metaKey || target instanceof HTMLInputElement) return;
    const isInPanel = panel.contains(document.activeElement);
    const act = { "/": () => byId("search").focus(), p: isInPanel ? leave : enter, escape: isInPanel && leave }[key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
  };
}
