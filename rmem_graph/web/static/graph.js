// Drawing the graph.

const FONTS = { title: 12, detail: 10.5, label: 10, family: getComputedStyle(document.body).fontFamily };
const TEXT_LEFT = 35;
const CROWD = 45; // with more edges than this, plain ones are paler and a label is not repeated close by
const ruler = document.createElement("canvas").getContext("2d");

let drawing = null;

const textWidth = () => grid.card - TEXT_LEFT - 7;

function widthOfText(text, size) {
  ruler.font = `${size}px ${FONTS.family}`;
  return ruler.measureText(text).width;
}

function shortened(text, size, width, cut = false) {
  const letters = [...text].slice(0, 80);
  if (!cut && letters.length < 80 && widthOfText(text, size) <= width) return text;
  while (letters.length && widthOfText(`${letters.join("")}…`, size) > width) letters.pop();
  return `${letters.join("").trimEnd()}…`;
}

function twoLines(text) {
  const words = text.match(/[\u2e80-\uffff]|[^\s\u2e80-\uffff_/-]{1,16}[\s_/-]*|./gsu) ?? [];
  let first = "";
  while (words.length && widthOfText((first + words[0]).trim(), FONTS.title) <= textWidth()) first += words.shift();
  return [first, shortened(words.join(""), FONTS.title, textWidth())].filter(Boolean);
}

function detailOf(node) {
  const name = node.id.slice(node.id.indexOf(":") + 1);
  const wiki = WIKI_KINDS.includes(node.kind);
  const standing = node.standing === "current" ? "" : (node.standing ?? "");
  const rest = wiki ? name : [node.kind, day(node.date)].filter(Boolean).join(" ");
  return [
    standing && svg("tspan", { class: "standing" }, `${standing} `),
    shortened(rest, FONTS.detail, textWidth() - 6 - widthOfText(standing, FONTS.detail + 1)),
  ];
}

function expand(id) {
  if (!state.node) go({ node: id, open: [] });
  else if (id !== state.node)
    go({ open: state.open.includes(id) ? state.open.filter((o) => o !== id) : [...state.open, id] });
}

function expander(node, picture) {
  const hidden = neighboursOf([node.id]).filter((other) => !picture.ids.has(other.id)).length;
  const opened = state.open.includes(node.id);
  if (picture.mode !== "focus" || node.id === state.node || !(hidden || opened)) return null;
  const click = (event) => {
    event.stopPropagation();
    expand(node.id);
  };
  return svg(
    "g",
    { class: "expander", transform: `translate(${grid.card - 20} -2)`, click },
    svg("title", {}, opened ? "Hide its neighbours" : `Show ${counted(hidden, "more neighbour")}`),
    svg("rect", { x: -15, y: -8, width: 30, height: 15, rx: 7.5 }),
    svg("text", { y: 3 }, opened ? "−" : `+${Math.min(hidden, 99)}`),
  );
}

function card(node, place, picture, hits) {
  const title = twoLines(node.title);
  const top = title.length > 1 ? 17 : 24;
  const flags = {
    card: true,
    [toneOf(node.standing)]: true,
    chosen: node.id === state.node,
    hit: hits.includes(node.id),
  };
  const label = [node.title, node.kind, node.standing].filter(Boolean).join(", ");
  return svg(
    "g",
    {
      class: classes({ ...flags, faint: picture.mode === "hits" && !flags.hit }),
      transform: `translate(${place.x} ${place.y})`,
      "data-node": node.id,
      "aria-label": label,
      role: "link",
      tabindex: 0,
      pointerenter: () => spotlight(node.id),
      pointerleave: () => spotlight(null),
    },
    svg("title", {}, [node.title, node.id, node.reason].filter(Boolean).join("\n")),
    svg("rect", { class: "face", width: grid.card, height: CARD_HEIGHT, rx: 8 }),
    glyph(node.kind, node.standing, { transform: `translate(18 ${CARD_HEIGHT / 2})` }),
    title.map((line, n) => svg("text", { x: TEXT_LEFT, y: top + 14 * n, "font-size": FONTS.title }, line)),
    svg(
      "text",
      { class: "detail", x: TEXT_LEFT, y: top + 14 * title.length + 2, "font-size": FONTS.detail },
      detailOf(node),
    ),
    expander(node, picture),
  );
}

function arrow(line, curves) {
  const at = ({ x, y }) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const path = curves.map(([a, ...rest], n) => `${n ? "L" : "M"}${at(a)}C${rest.map(at).join(" ")}`).join("");
  const [, , control, tip] = curves.at(-1);
  const back = control.x > tip.x ? 7 : -7;
  return svg(
    "g",
    { class: classes({ edge: true, [toneIn(EDGE_TONES, line.type)]: true, weak: line.weak }) },
    svg(
      "title",
      {},
      line.all.map((edge) => `${edge.from} ${edge.type} ${edge.to}${edge.text && `: ${edge.text}`}`).join("\n"),
    ),
    svg("path", { class: "line", d: path }),
    svg("path", { class: "head", d: `M${at(tip)}l${back} -3.4v6.8Z` }),
  );
}

// Label as many edges as there is room for: those of `centre` first, then verdicts, then the rest.
function drawLabels(centre, only) {
  const { picture, layout, labels } = drawing;
  const touches = (line) => line.from === centre || line.to === centre;
  const urgency = (line) => 4 * touches(line) + 2 * (toneIn(EDGE_TONES, line.type) !== "plain") + !line.weak;
  const lines = picture.lines.filter((line) => !only || touches(line)).sort((a, b) => urgency(b) - urgency(a));
  const words = (line) => shortened(phrase(line, line.from), FONTS.label, grid.gutter - 12);
  const spots = placeLabels(
    lines,
    layout,
    (line) => widthOfText(words(line), FONTS.label),
    !only && picture.lines.length > CROWD,
  );
  const label = ([line, { x, y }]) =>
    svg(
      "text",
      { class: `label ${toneIn(EDGE_TONES, line.type)}`, x, y: y + 3, "font-size": FONTS.label },
      words(line),
    );
  refill(labels, [...spots].map(label));
}

// Bring one record's edges forward, or with null put them back.
function spotlight(id) {
  const near = new Set([id]);
  for (const [line, element] of drawing.arrows) {
    const touches = line.from === id || line.to === id;
    if (touches) near.add(farEnd(line, id));
    element.classList.toggle("lit", touches);
  }
  for (const [other, element] of drawing.cards) element.classList.toggle("lit", near.has(other));
  byId("world").classList.toggle("spotlit", id !== null);
  drawLabels(id ?? state.node, id !== null);
}

function columnHeading({ groups, nodes }, column) {
  const total = groups.reduce((sum, group) => sum + group.total, 0);
  const name = capital(groups.map((group) => kindName(group.key).toLowerCase()).join(", "));
  const more = () => {
    for (const { key } of groups) extraRows.set(key, (extraRows.get(key) ?? 0) + COLUMN_SIZE);
    drawGraph();
    byId("world").querySelectorAll(".heading")[column]?.querySelector(".grow")?.focus();
  };
  const grow = { class: "grow", dx: 8, role: "button", tabindex: 0, "aria-label": `Show more: ${name}`, click: more };
  const count = nodes.length < total ? `${nodes.length} of ${total.toLocaleString("en")}` : String(total);
  return svg(
    "text",
    { class: "heading", x: leftOf(column), y: 16 },
    name,
    svg("tspan", { class: "count", dx: 6 }, count),
    nodes.length < total && svg("tspan", grow, "more"),
  );
}

function caption({ mode, ids }) {
  const records = (nodes) => nodes.filter((node) => node.path).length;
  const shown = `${records(known([...ids]))} of ${counted(records([...memory.nodes.values()]), "record")}`;
  if (mode === "overview") {
    const none = memory.nodes.size ? "No record passes the filters." : "No notes yet. Add one and it will appear here.";
    return ids.size ? [html("b", {}, "Overview"), `${shown}. Click one to see what it is joined to.`] : none;
  }
  const title = mode === "hits" ? `Hits for “${state.q}”` : `Around ${state.node || state.open[0]}`;
  return [
    button("← Overview", () => go({ node: "", open: [], q: "" }), { class: "quiet" }),
    html("b", {}, title),
    shown,
  ];
}

function drawGraph() {
  const scene = addressOf({ ...state, open: [] });
  const isNew = scene !== drawing?.scene;
  if (isNew) extraRows.clear();
  const picture = choosePicture();
  const frame = frameSize();
  const layout = layOut(picture, frame);
  const hits = hitIds();
  const inOrder = [...layout.places].sort(([, a], [, b]) => a.column - b.column || a.row - b.row);
  const cards = new Map(inOrder.map(([id, place]) => [id, card(memory.nodes.get(id), place, picture, hits)]));
  const arrows = new Map(picture.lines.map((line) => [line, arrow(line, layout.routes.get(line))]));
  const world = byId("world");
  const focused = world.contains(document.activeElement) && document.activeElement.dataset.node;
  drawing = { scene, frame, picture, layout, cards, arrows, labels: svg("g") };
  refill(world, [...arrows.values()], layout.columns.map(columnHeading), [...cards.values()], drawing.labels);
  refill(byId("caption"), caption(picture));
  world.classList.toggle("crowded", picture.lines.length > CROWD);
  spotlight(null);
  camera.size = layout;
  if (isNew || !camera.moved) fit();
  if (isNew && cards.has(state.node)) reveal(cards.get(state.node));
  cards.get(focused)?.focus({ preventScroll: true });
}

function redrawIfResized() {
  const changed = drawing && JSON.stringify(frameSize()) !== JSON.stringify(drawing.frame);
  if (changed && state.view === "graph") drawGraph();
}

// The nearest card in the direction of an arrow key.
function cardBeside(id, [across, down]) {
  const from = drawing.layout.places.get(id);
  const distance = ([, to]) => Math.abs(to.column - from.column) * 1000 + Math.abs(to.row - from.row);
  const ahead = ([, to]) =>
    across ? (to.column - from.column) * across > 0 : to.column === from.column && (to.row - from.row) * down > 0;
  const [nearest] = [...drawing.layout.places].filter(ahead).sort((a, b) => distance(a) - distance(b));
  return nearest && drawing.cards.get(nearest[0]);
}

function drawLegend() {
  const entry = (standings) => html("span", {}, icon("idea", standings[0]), standings.slice(0, 2).join(", "));
  refill(
    byId("legend"),
    Object.values(TONES).map(entry),
    html("span", {}, html("i", { class: "dashes" }), "only a mention"),
  );
}
