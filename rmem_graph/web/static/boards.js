// The views that are lists: claims, dead ends, the timeline and the pack.

const CLAIM_ORDER = ["contested", "refuted", "partial", "supported", "untested"];
const DEAD_END_GROUPS = {
  idea: "Ideas",
  claim: "Refuted claims",
  finding: "Findings",
  rejected: "Options turned down",
};
const PAGE = 60;

const boardHead = (title, text) =>
  html("div", { class: "board-head" }, html("h1", {}, title), html("p", { class: "muted" }, text));

const nothing = (text) => html("p", { class: "note" }, isFiltered() ? "Nothing here passes the filters." : text);

const groupTitle = (title, number) =>
  html("h2", {}, title, html("span", { class: "count" }, number.toLocaleString("en")));

function claimRow(claim) {
  const side = (name, title) => {
    const items = claim.evidence.filter((item) => item.side === name);
    const entry = (item) =>
      html("li", { title: item.at }, nodeLink(memory.nodes.get(item.node)), item.text && html("p", {}, item.text));
    const list = html("ul", { class: "items tight" }, paged(items, 3, entry));
    return items.length > 0 && html("div", { class: SIDE_TONES[name] }, html("div", { class: "side" }, title), list);
  };
  const none = (title) => html("div", { class: "muted" }, html("div", { class: "side" }, title), "None recorded");
  const facts = html("p", {}, badge(claim.standing), " ", cite(claim.id));
  const reason = claim.reason && !claim.evidence.length && html("p", { class: "muted" }, claim.reason);
  return html(
    "article",
    { class: `tile claim ${toneOf(claim.standing)}` },
    html("div", { class: "lead" }, nodeLink(claim), facts, reason),
    html("div", { class: "for" }, side("for", "For") || none("For"), side("no verdict", "Tested, no verdict")),
    html("div", { class: "against" }, side("against", "Against") || none("Against")),
  );
}

function claimsBoard() {
  const claims = passingNodes().filter((node) => node.kind === "claim");
  const groups = grouped(
    claims.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true })),
    (claim) => claim.standing,
  );
  const present = CLAIM_ORDER.filter((standing) => groups.has(standing));
  return [
    boardHead("Claims", "Each claim, how it stands, and the experiments for and against it."),
    !claims.length && nothing("There are no claims yet. They are the pages in research-wiki/claims/."),
    present.map((name) => [
      groupTitle(capital(name), groups.get(name).length),
      paged(groups.get(name), PAGE, claimRow),
    ]),
  ];
}

function deadEndsBoard() {
  const ends = memory.dead_ends
    .map((end) => ({ ...end, record: memory.nodes.get(end.node) }))
    .filter((end) => admitted(end.record));
  const tile = ({ record, what, how, why, at }) =>
    html(
      "article",
      { class: `tile ${toneOf(how)}` },
      html("div", { class: "row lead" }, nodeLink({ ...record, standing: how }, what), badge(how)),
      why && html("p", {}, why),
      cite([day(record.date), at].filter(Boolean).join(" · ")),
    );
  const groups = grouped(ends, (end) => (end.how === "rejected" ? end.how : end.record.kind));
  return [
    boardHead("Dead ends", "What was tried or considered and did not hold, and why."),
    !ends.length && nothing("No idea has failed, no claim is refuted, and no option was turned down."),
    [...groups].map(([key, group]) => [
      groupTitle(DEAD_END_GROUPS[key] ?? kindName(key), group.length),
      html("div", { class: "tiles" }, paged(group, PAGE, tile)),
    ]),
  ];
}

function timelineBoard() {
  const nodes = passingNodes();
  const dated = nodes.filter((node) => node.date).sort((a, b) => b.date.localeCompare(a.date));
  const entry = (node) =>
    html("li", { class: "row" }, nodeLink(node), badge(node.standing), html("span", { class: "muted" }, node.kind));
  const oneDay = ([date, entries]) =>
    html("section", { class: "day" }, html("time", {}, date), html("ul", {}, paged(entries, 15, entry)));
  const undated = nodes.length - dated.length;
  return [
    boardHead("Timeline", `Newest first.${undated ? ` Leaves out ${counted(undated, "record")} with no date.` : ""}`),
    !dated.length && nothing("No record has a date."),
    html("div", { class: "timeline" }, paged([...grouped(dated, (node) => day(node.date))], PAGE, oneDay)),
  ];
}

async function packBoard() {
  const pack = await source.pack();
  const spent = Object.values(pack.spent).reduce((sum, chars) => sum + chars, 0);
  const names = [...new Set([...Object.keys(pack.spent), ...Object.keys(pack.omitted)])];
  const row = (name, chars, omitted) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, name),
      html(
        "td",
        {},
        html("progress", { max: pack.budget, value: chars, "aria-label": `${name}: share of the budget` }),
      ),
      html("td", {}, chars.toLocaleString("en")),
      html("td", { class: "muted" }, omitted ? omitted.toLocaleString("en") : ""),
    );
  const head = html(
    "tr",
    {},
    ["Section", "Share of the budget", "Characters", "Left out"].map((name) => html("th", {}, name)),
  );
  const rows = names.map((name) => row(capital(name.replaceAll("_", " ")), pack.spent[name] ?? 0, pack.omitted[name]));
  const used = `${pack.used.toLocaleString("en")} of ${counted(pack.budget, "character")}`;
  const table = html(
    "table",
    {},
    head,
    rows,
    row("Title and footer", pack.used - spent),
    row("Unspent", pack.budget - pack.used),
  );
  return [
    boardHead("Pack", `What an agent is given of this project: ${used}, about ${counted(pack.tokens, "token")}.`),
    html(
      "div",
      { class: "pack" },
      html("div", { class: "tile budget" }, table),
      html("div", { class: "tile" }, prose(pack.html)),
    ),
  ];
}

const BOARDS = { claims: claimsBoard, "dead-ends": deadEndsBoard, timeline: timelineBoard, pack: packBoard };

let boardShows = null;

async function drawBoard() {
  const board = byId("board");
  const shows = `${memory.version} ${addressOf({ ...state, node: "", open: [], q: "" })}`;
  if (shows === boardShows) return;
  boardShows = shows;
  if (board.dataset.view !== state.view) refill(board).scrollTo(0, 0);
  board.dataset.view = state.view;
  const content = await Promise.resolve(BOARDS[state.view]()).catch((error) =>
    html("p", { class: "note" }, error.message),
  );
  if (boardShows === shows) refill(board, content);
}
