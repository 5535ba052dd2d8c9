// How a record looks: a shape for its kind, and both a colour and a mark for its standing.

const SHAPES = {
  paper: "M-8-10H4L8-6V10H-8Z",
  gap: "M0-11L11.5 9H-11.5Z",
  idea: "M-10 0A10 10 0 1 0 10 0A10 10 0 1 0-10 0Z",
  experiment: "M-5.5-9.5H5.5L11 0L5.5 9.5H-5.5L-11 0Z",
  claim: "M0-12L12 0L0 12L-12 0Z",
  decision: "M-10-8H5L11 0L5 8H-10Z",
  finding: "M0-11L10.5-3.4L6.5 9H-6.5L-10.5-3.4Z",
};
const OTHER_SHAPE = "M-7-7H7Q10-7 10-4V4Q10 7 7 7H-7Q-10 7-10 4V-4Q-10-7-7-7Z";

const MARKS = {
  good: "M-4 0.5L-1.2 3.3L4-3",
  bad: "M-3.3-3.3L3.3 3.3M3.3-3.3L-3.3 3.3",
  doubt: "M0-4.5V1M0 4V4.1",
  open: "M-2.6 0A2.6 2.6 0 1 0 2.6 0A2.6 2.6 0 1 0-2.6 0",
  past: "M-4 0H4",
};
const TONES = {
  good: ["supported", "succeeded"],
  bad: ["refuted", "failed", "rejected"],
  doubt: ["contested", "partial", "mixed"],
  open: ["open", "untested"],
  past: ["shelved", "superseded", "closed"],
};
const EDGE_TONES = { good: ["supports", "confirms"], bad: ["invalidates", "refutes", "contradicts"] };
const KIND_NAMES = { devlog: "Devlog", status: "Status", unresolved: "Unresolved", other: "Notes" };

const toneIn = (tones, value) => Object.keys(tones).find((tone) => tones[tone].includes(value)) ?? "plain";

const toneOf = (standing) => toneIn(TONES, standing);

const kindName = (kind) => KIND_NAMES[kind] ?? `${capital(kind)}s`;

function glyph(kind, standing, attributes = {}) {
  const tone = toneOf(standing);
  return svg(
    "g",
    { class: `glyph ${tone}`, ...attributes },
    svg("path", { class: "shape", d: SHAPES[kind] ?? OTHER_SHAPE }),
    MARKS[tone] && svg("path", { class: "mark", d: MARKS[tone], transform: kind === "gap" && "translate(0 2.5)" }),
  );
}

const icon = (kind, standing) =>
  svg("svg", { class: "icon", viewBox: "-13 -13 26 26", "aria-hidden": "true" }, glyph(kind, standing));

const badge = (standing) => standing && html("span", { class: `badge ${toneOf(standing)}` }, standing);

const cite = (place) => place && html("span", { class: "cite" }, place);

const day = (date) => (date ?? "").slice(0, 10);

const placeOf = (record) => record.path && `${record.path}:${record.start_line}`;

const nodeLink = (node, title = node.title) =>
  html(
    "a",
    { class: "node-link", href: addressOf({ ...state, node: node.id }), "data-node": node.id },
    icon(node.kind, node.standing),
    html("span", {}, title),
  );
