// The side panel: the hits of a search, or one record with its evidence and its source.

const SNIPPET_CHARS = 260;
const SIDE_TONES = { for: "good", against: "bad", "no verdict": "past" };

let panelShows = null;

const part = (title, ...content) => html("section", {}, html("h3", {}, title), ...content);

function highlighted(text, question) {
  const words = question.match(/[\p{L}\p{N}]{4,}|[\u4e00-\u9fff]{2}/gu);
  const flat = text.replace(/^#+ |\*\*|`/gm, "").replace(/\s+/g, " ");
  const pattern = words && new RegExp(`(${words.join("|")})`, "iu");
  const first = pattern ? flat.search(pattern) : 0;
  const start = first > SNIPPET_CHARS / 2 ? flat.lastIndexOf(" ", first - 60) + 1 : 0;
  const end = start + SNIPPET_CHARS;
  const cut =
    (start ? "…" : "") +
    (flat.length > end ? `${flat.slice(start, end).replace(/ \S{0,24}$/, "")}…` : flat.slice(start));
  return pattern ? cut.split(pattern).map((piece, n) => (n % 2 ? html("mark", {}, piece) : piece)) : cut;
}

function hitList() {
  const { hits, confident, notices, error } = memory.found ?? {};
  const hit = (found) =>
    html(
      "li",
      {},
      html("div", { class: "row" }, nodeLink(found), badge(found.standing)),
      html("p", {}, highlighted(found.text, state.q)),
      cite(placeOf(found)),
    );
  const note = (text) => html("p", { class: "note" }, text);
  const close = button("✕", () => go({ q: "" }), { class: "quiet", "aria-label": "Close the search" });
  return [
    html(
      "div",
      { class: "row top" },
      html("h2", {}, hits ? counted(hits.length, "hit") : error ? "Search" : "Searching…"),
      close,
    ),
    error && note(error),
    hits?.length === 0 && note(`Nothing in the notes matches${isFiltered() ? " with these filters" : ""}.`),
    hits?.length > 0 && !confident && note("Nothing matches well; the notes may not cover this. The closest:"),
    html("ol", { class: "hits items" }, hits?.map(hit)),
    notices?.map((text) => html("p", { class: "muted" }, text)),
  ];
}

const witness = (item) =>
  html(
    "li",
    { class: `witness ${SIDE_TONES[item.side]}` },
    html("div", { class: "side" }, item.side, html("span", { class: "muted" }, day(item.date))),
    nodeLink(memory.nodes.get(item.node)),
    item.text && html("p", {}, item.text),
    cite(item.at),
  );

function connections(node) {
  const told = new Set(node.evidence.map((item) => item.node));
  const edges = memory.around.get(node.id).filter((edge) => !told.has(farEnd(edge, node.id)));
  const entry = (edge) =>
    html(
      "li",
      { title: edge.at },
      nodeLink(memory.nodes.get(farEnd(edge, node.id))),
      edge.text && html("p", {}, edge.text),
    );
  return [
    ...grouped(
      edges.sort((a, b) => a.weak - b.weak),
      (edge) => phrase(edge, node.id),
    ),
  ].map(([name, group]) => part(capital(name), html("ul", { class: "items tight" }, paged(group, 8, entry))));
}

function sourceLines(node, record) {
  const line = (text, n) => html("div", {}, html("span", {}, String(node.start_line + n)), html("span", {}, text));
  const rest =
    record.more_lines > 0 && html("p", { class: "muted" }, `${counted(record.more_lines, "more line")} in the file.`);
  const span =
    node.end_line > node.start_line ? `lines ${node.start_line} to ${node.end_line}` : `line ${node.start_line}`;
  const summary = html("summary", {}, `Source: ${span}`);
  return html("details", { id: "source" }, summary, html("div", { class: "source" }, record.source.map(line)), rest);
}

async function copyLink(event) {
  const control = event.currentTarget;
  const address = new URL(addressOf({ view: "graph", node: state.node }), location.href);
  const copied = await navigator.clipboard?.writeText(address.href).then(
    () => true,
    () => false,
  );
  control.textContent = copied ? "Copied" : "Copy it from the address bar";
}

function recordHead(node) {
  const close = state.q ? "← Hits" : "✕";
  const facts = [node.id, day(node.date), ...node.tags.map((tag) => `#${tag}`)].filter(Boolean).join(" · ");
  const reason =
    node.reason && node.standing !== "current" && !/^(status|stage|outcome|verdict): \S+$/.test(node.reason);
  return [
    html(
      "div",
      { class: "row top" },
      html("span", { class: "kind" }, icon(node.kind, node.standing), node.kind, badge(node.standing)),
      state.view !== "graph" && button("Show in graph", () => go({ view: "graph" }), { class: "quiet" }),
      button("Copy link", copyLink, { class: "quiet" }),
      button(close, () => go({ node: "", open: [] }), { class: "quiet", "aria-label": "Close the record" }),
    ),
    html("h2", {}, node.title),
    html("p", { class: "muted" }, facts),
    cite(placeOf(node)),
    reason &&
      html("div", { class: `reason ${toneOf(node.standing)}` }, html("p", {}, node.reason), cite(node.reason_at)),
    node.evidence.length > 0 &&
      part("Evidence, oldest first", html("ol", { class: "items" }, paged(node.evidence, 8, witness))),
  ];
}

async function recordBody(node) {
  if (!node.path) return html("p", { class: "note" }, "An edge names this, but no record has the name.");
  try {
    const record = await source.record(node.id);
    return [prose(record.html), sourceLines(node, record)];
  } catch (error) {
    return html("p", { class: "note" }, error.message);
  }
}

async function drawRecord(panel, shows) {
  const node = memory.nodes.get(state.node);
  if (!node) {
    const close = button("Close", () => go({ node: "" }));
    refill(
      panel,
      html("p", { class: "note" }, `No record is named ${state.node}. It may have been renamed or removed.`),
      close,
    );
    return;
  }
  const text = html("div", {}, html("p", { class: "muted" }, "Loading…"));
  const show = () => refill(panel, recordHead(node), part("Text", text), connections(node));
  const isUpdate = panel.dataset.showing === node.id; // then the old text stays until the new has come
  if (!isUpdate) show().scrollTo(0, 0);
  panel.dataset.showing = node.id;
  refill(text, await recordBody(node));
  if (isUpdate && panelShows === shows) {
    const [wasOpen, top] = [byId("source")?.open, panel.scrollTop];
    show();
    if (wasOpen) byId("source")?.setAttribute("open", "");
    panel.scrollTo(0, top);
  }
}

function drawPanel() {
  const panel = byId("panel");
  const shows = state.node ? JSON.stringify([state.node, state.view, state.q, memory.version]) : null;
  panel.hidden = !state.node && !state.q;
  if (shows && shows === panelShows) return;
  panelShows = shows;
  if (!memory.nodes.has(state.node)) delete panel.dataset.showing;
  if (state.node) drawRecord(panel, shows);
  else refill(panel, state.q && hitList());
}
