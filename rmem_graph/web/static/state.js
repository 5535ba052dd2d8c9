// What is being looked at. It lives in the address, so that every view can be linked to and Back works.

const VIEWS = { graph: "Graph", claims: "Claims", "dead-ends": "Dead ends", timeline: "Timeline", pack: "Pack" };
const LIST_FILTERS = ["kind", "standing", "type", "tag", "phase"];
const TEXT_FILTERS = ["path", "since", "until"];
const TEXT_KEYS = ["node", "q", "cluster", ...TEXT_FILTERS];
const LIST_KEYS = ["open", ...LIST_FILTERS];

function stateIn(address) {
  const [, view, query] = address.match(/^#\/([\w-]*)\??(.*)/) ?? [];
  const given = new URLSearchParams(query);
  return {
    view: Object.hasOwn(VIEWS, view) ? view : "graph",
    ...Object.fromEntries(TEXT_KEYS.map((key) => [key, given.get(key) ?? ""])),
    ...Object.fromEntries(LIST_KEYS.map((key) => [key, given.getAll(key)])),
  };
}

function addressOf(wanted) {
  const query = new URLSearchParams();
  for (const key of TEXT_KEYS) if (wanted[key]) query.set(key, wanted[key]);
  for (const key of LIST_KEYS) for (const value of wanted[key] ?? []) query.append(key, value);
  return `#/${wanted.view}${query.size ? "?" : ""}${query}`;
}

let state = stateIn(location.hash);

function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...state, ...changes });
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  state = stateIn(address);
  render();
}

// The project, indexed for the page. `found` is the answer to the current search.
const memory = { nodes: new Map(), around: new Map(), edges: [], clusters: [], dead_ends: [], found: null };

function remember(graph) {
  Object.assign(memory, graph, {
    nodes: new Map(graph.nodes.map((node) => [node.id, node])),
    around: new Map(graph.nodes.map((node) => [node.id, []])),
    phrases: new Map(Object.entries(graph.phrases)),
  });
  for (const edge of graph.edges) {
    memory.around.get(edge.from).push(edge);
    memory.around.get(edge.to).push(edge);
  }
}

const farEnd = (edge, id) => (edge.from === id ? edge.to : edge.from);

const hitIds = () => (state.q && memory.found?.hits ? memory.found.hits.map((hit) => hit.id) : []);

// An edge's type as it reads from one of its ends.
function phrase(edge, id) {
  const [forwards, backwards] = memory.phrases.get(edge.type) ?? [edge.type, `← ${edge.type}`];
  return edge.from === id ? forwards : backwards;
}
