// The filter bar. The same filters narrow the graph, the boards and the search.

const SEARCH_FILTERS = ["kind", "standing", "tag", "phase", ...TEXT_FILTERS];
const MOST_CHOICES = 60;
const MENUS = {
  kind: { name: "Kind", of: (node) => (node.path ? [node.kind] : []), icon: (value) => icon(value) },
  standing: { name: "Standing", of: (node) => [node.standing], icon: (value) => icon("idea", value) },
  type: { name: "Edge", of: (edge) => [edge.type] },
  tag: { name: "Tag", of: (node) => node.tags.map((tag) => tag.toLowerCase()) },
  phase: { name: "Phase", of: (node) => node.phases.map((phase) => phase.toLowerCase()) },
};

function isUnder(path, given) {
  const pattern = given.replace(/^\.\/|\/$/g, "");
  if (!/[*?]/.test(pattern)) return `/${path}/`.startsWith(`/${pattern}/`) || path.endsWith(`/${pattern}`);
  const glob = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${glob}$`).test(path);
}

function admitted(node) {
  const passes = (key) => !state[key].length || MENUS[key].of(node).some((value) => state[key].includes(value));
  return (
    ["kind", "standing", "tag", "phase"].every(passes) &&
    (!state.path || isUnder(node.path ?? "", state.path)) &&
    (!state.since || day(node.date) >= state.since) &&
    (!state.until || (Boolean(node.date) && day(node.date) <= state.until)) &&
    (!state.cluster || node.cluster === Number(state.cluster))
  );
}

const passingNodes = () => [...memory.nodes.values()].filter(admitted);

const edgeAdmitted = (edge) => !state.type.length || state.type.includes(edge.type);

const isFiltered = () => [...LIST_FILTERS, ...TEXT_FILTERS, "cluster"].some((key) => state[key].length);

function menu(key) {
  const { name, of, icon: iconOf } = MENUS[key];
  const values = (key === "type" ? memory.edges : [...memory.nodes.values()]).flatMap(of).filter(Boolean);
  const counts = [...grouped(values, String)].sort((a, b) => b[1].length - a[1].length).slice(0, MOST_CHOICES);
  const choice = ([value, all]) => {
    const change = (event) =>
      go({ [key]: event.target.checked ? [...state[key], value] : state[key].filter((other) => other !== value) });
    const box = html("input", { type: "checkbox", name: key, value, change });
    return html("label", {}, box, iconOf?.(value), value, html("span", { class: "count" }, String(all.length)));
  };
  const choices = html("div", { class: "choices" }, counts.map(choice));
  return counts.length > 0 && html("details", { class: "menu", "data-key": key }, html("summary", {}, name), choices);
}

function field(key, label, attributes) {
  const change = (event) => go({ [key]: event.target.value.trim() });
  return html("label", { class: "field" }, label, html("input", { name: key, change, ...attributes }));
}

function buildFilters() {
  const cleared = Object.fromEntries([...LIST_FILTERS, ...TEXT_FILTERS, "cluster"].map((key) => [key, ""]));
  const clusters = memory.clusters.slice(0, MOST_CHOICES).map((name, n) => html("option", { value: n }, name));
  const change = (event) => go({ cluster: event.target.value, node: "", open: [] });
  const all = html("option", { value: "" }, "All clusters");
  refill(
    byId("filters"),
    LIST_FILTERS.map(menu),
    clusters.length > 1 && html("select", { name: "cluster", "aria-label": "Cluster", change }, all, clusters),
    field("since", "Since", { type: "date" }),
    field("until", "Until", { type: "date" }),
    field("path", "Path", { type: "text", placeholder: "folder or glob", size: 13 }),
    button("Clear filters", () => go(cleared), { id: "clear", class: "quiet" }),
  );
}

function showFilters() {
  const bar = byId("filters");
  for (const input of bar.querySelectorAll("input, select")) {
    if (input.type === "checkbox") input.checked = state[input.name].includes(input.value);
    else if (input !== document.activeElement) input.value = state[input.name];
  }
  for (const details of bar.querySelectorAll(".menu")) {
    const { key } = details.dataset;
    const chosen = state[key].length > 2 ? `${state[key].length} chosen` : state[key].join(", ");
    details.firstChild.textContent = MENUS[key].name + (chosen && `: ${chosen}`);
    details.classList.toggle("on", Boolean(chosen));
  }
  byId("clear").hidden = !isFiltered();
}

function closeMenus(except) {
  const open = [...document.querySelectorAll(".menu[open]")].filter((details) => !details.contains(except));
  for (const details of open) details.open = false;
  return open.length > 0;
}
