// Putting it together: rendering, searching, keys, the theme, and following the files.

const POLL_MS = 1000;
const TYPING_MS = 300;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STOPPED = "The service has stopped, so this page is no longer current. Run rmem explore for a new address.";

let searched = null;
let typing = null;

function render() {
  const onGraph = state.view === "graph";
  document.title = [memory.nodes.get(state.node)?.title, memory.project, "rmem"].filter(Boolean).join(" · ");
  for (const link of byId("views").children) {
    link.href = addressOf({ ...state, view: link.dataset.view, node: link.dataset.view === "graph" ? state.node : "" });
    link.ariaCurrent = link.dataset.view === state.view ? "page" : null;
  }
  if (!typing && byId("query").value.trim() !== state.q) byId("query").value = state.q;
  byId("stage").hidden = !onGraph;
  byId("board").hidden = onGraph;
  search();
  showFilters();
  drawPanel();
  if (onGraph) drawGraph();
  else drawBoard();
}

async function search() {
  const asked = JSON.stringify([state.q, memory.version, SEARCH_FILTERS.map((key) => state[key])]);
  if (asked === searched) return;
  if (JSON.parse(searched)?.[0] !== state.q) memory.found = null;
  searched = asked;
  if (!state.q) return;
  const found = await source.search(state.q).catch((error) => ({ error: error.message }));
  if (searched !== asked) return;
  memory.found = found;
  render();
}

function ask() {
  clearTimeout(typing);
  typing = null;
  go({ q: byId("query").value.trim(), node: "", open: [] }, { replace: Boolean(state.q) && !state.node });
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => storage.setItem("rmem-theme", theme));
}

// Some browsers refuse storage to a page that is opened from a file; the theme then lasts only for the visit.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark");
}

const KEYS = {
  "/": () => byId("query").select(),
  "?": () => byId("keys").showModal(),
  "+": ZOOMS.in,
  "=": ZOOMS.in,
  "-": ZOOMS.out,
  0: ZOOMS.fit,
  t: switchTheme,
  g: () => {
    go({ view: "graph" });
    (drawing.cards.get(state.node) ?? byId("world").querySelector(".card"))?.focus();
  },
  Escape: () => closeMenus(null) || go(state.node || state.open.length ? { node: "", open: [] } : { q: "" }),
  ...Object.fromEntries([...Object.keys(VIEWS).keys()].map((n) => [n + 1, () => byId("views").children[n].click()])),
};

// What a key does where the focus is, if anything.
function actionFor({ key, target }) {
  const steps = [byId("query"), ...document.querySelectorAll(".hits .node-link")];
  if (steps.includes(target) && ARROWS[key]?.[1]) return () => steps[steps.indexOf(target) + ARROWS[key][1]]?.focus();
  if (target.matches("input:not([type=checkbox]), select")) return key === "Escape" && (() => target.blur());
  if (target.matches(".card") && ARROWS[key]) return () => cardBeside(target.dataset.node, ARROWS[key])?.focus();
  if (target.matches(".card") && key === "e") return () => expand(target.dataset.node);
  if (target.matches(".card, .grow") && (key === "Enter" || key === " ")) {
    return () => target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  }
  return KEYS[key];
}

function onKey(event) {
  const taken = event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("keys").open;
  const action = !taken && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
}

function onClick(event) {
  closeMenus(event.target);
  const link = event.target.closest("[data-node]");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (event.shiftKey && link.matches(".card")) expand(link.dataset.node);
  else go({ node: link.dataset.node, open: [] });
}

function onCardFocus({ type, target }) {
  if (!target.matches(".card")) return;
  const byKeyboard = type === "focusin" && target.matches(":focus-visible");
  if (byKeyboard) reveal(target);
  spotlight(byKeyboard ? target.dataset.node : null);
}

function wire() {
  refill(
    byId("views"),
    Object.entries(VIEWS).map(([view, name]) => html("a", { "data-view": view }, name)),
  );
  addEventListener("hashchange", () => go(stateIn(location.hash), { replace: true }));
  document.addEventListener("keydown", onKey);
  document.addEventListener("click", onClick);
  document.addEventListener("focusin", onCardFocus);
  document.addEventListener("focusout", onCardFocus);
  byId("theme").addEventListener("click", switchTheme);
  byId("help").addEventListener("click", KEYS["?"]);
  byId("keys")
    .querySelector("button")
    .addEventListener("click", () => byId("keys").close());
  byId("query").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(ask, TYPING_MS);
  });
  byId("search").addEventListener("submit", (event) => {
    event.preventDefault();
    ask();
  });
  wireCanvas();
  new ResizeObserver(redrawIfResized).observe(byId("stage"));
  drawLegend();
}

async function load() {
  remember(await source.graph());
  byId("project").textContent = memory.project;
  if (!byId("filters").contains(document.activeElement)) buildFilters();
  render();
}

function report(status, problem = "") {
  if (byId("status").textContent !== status) byId("status").textContent = status;
  byId("status").className = status === "Live" ? "live" : "";
  Object.assign(byId("alert"), { textContent: problem, hidden: !problem });
}

async function follow() {
  try {
    if ((await source.version()) !== memory.version) await load();
    report("Live");
  } catch (error) {
    report("Offline", error.name === "Error" ? error.message : STOPPED);
  }
  setTimeout(follow, POLL_MS);
}

const savedTheme = withStorage((storage) => storage.getItem("rmem-theme"));
if (savedTheme) setTheme(savedTheme);
wire();
refill(byId("caption"), "Reading the project…");
if (source.live) follow();
else load().then(() => report(`Copy of ${source.date}`));
