// Which records to draw. A column holds only so many, so the picture stays readable however large the project is.

const WIKI_KINDS = ["paper", "gap", "idea", "experiment", "claim"];
const COLUMN_ORDER = [...WIKI_KINDS, "finding", "decision", "review", "overview", "note", "devlog", "other"];
const ALWAYS_WORTH_A_PLACE = ["claim", "idea", "gap"];
const COLUMN_SIZE = 10;
const MOST_COLUMNS = 5;
const MOST_MENTIONS = 2;

// Rows that the reader has added to a column of the current picture.
const extraRows = new Map();

const roomIn = (column) => COLUMN_SIZE + (extraRows.get(column) ?? 0);

const edgesAt = (id) => memory.around.get(id).filter(edgeAdmitted);

const strength = (edge) => (edge.weak ? 0.15 : 1);

const weightOf = (edge) => (toneIn(EDGE_TONES, edge.type) === "plain" ? strength(edge) : 2);

function orderOf(kind) {
  const place = COLUMN_ORDER.indexOf(kind);
  return place < 0 ? COLUMN_ORDER.length : place;
}

// A column for each kind; when there are many kinds, those outside the wiki share one.
function columnNamer(nodes) {
  const crowded = new Set(nodes.map((node) => node.kind)).size > MOST_COLUMNS;
  return (node) => (crowded && !WIKI_KINDS.includes(node.kind) ? "other" : node.kind);
}

// Grow from the seeds, always taking the candidate most tied to those taken, so that the picture hangs together.
function gather(seeds, candidates, { loose }) {
  const columnOf = columnNamer([...seeds, ...candidates]);
  const taken = new Map([...seeds, ...candidates].map((node) => [columnOf(node), []]));
  const pull = new Map();
  const top = candidates.reduce((most, node) => Math.max(most, node.rank), 1);
  const worth = (node) => (pull.get(node.id) ?? 0) + node.rank / top;
  const take = (node) => {
    taken.get(columnOf(node)).push(node);
    for (const edge of edgesAt(node.id)) {
      const other = farEnd(edge, node.id);
      pull.set(other, (pull.get(other) ?? 0) + strength(edge));
    }
  };
  const fits = (node) => taken.get(columnOf(node)).length < roomIn(columnOf(node));
  const wanted = (node) =>
    extraRows.has(columnOf(node)) || loose(node, pull.get(node.id) ?? 0, taken.get(columnOf(node)));
  seeds.forEach(take);
  let left = candidates.filter((node) => !seeds.includes(node)).sort((a, b) => day(b.date).localeCompare(day(a.date)));
  const totals = grouped([...seeds, ...left], columnOf);
  for (;;) {
    left = left.filter(fits);
    const best = left.reduce(
      (most, node) => (wanted(node) && (!most || worth(node) > worth(most)) ? node : most),
      null,
    );
    if (!best) break;
    take(best);
    left.splice(left.indexOf(best), 1);
  }
  return [...taken]
    .filter(([, nodes]) => nodes.length)
    .map(([key, nodes]) => ({ key, nodes, total: totals.get(key).length }))
    .sort((a, b) => orderOf(a.key) - orderOf(b.key));
}

const neighboursOf = (ids, keep = () => true) =>
  [
    ...new Set(
      ids.flatMap((id) =>
        edgesAt(id)
          .filter(keep)
          .map((edge) => farEnd(edge, id)),
      ),
    ),
  ]
    .map((id) => memory.nodes.get(id))
    .filter(admitted);

const known = (ids) => [...new Set(ids)].map((id) => memory.nodes.get(id)).filter(Boolean);

const isStated = (edge) => !edge.weak || state.type.length > 0;

function overview() {
  const passing = passingNodes().filter((node) => !state.type.length || edgesAt(node.id).length);
  const present = [...new Set(passing.map((node) => node.kind))].sort((a, b) => orderOf(a) - orderOf(b));
  const kinds = isFiltered() ? present : present.slice(0, MOST_COLUMNS);
  const loose = (node, pull, column) =>
    pull >= 1 || !column.length || !node.rank || isFiltered() || ALWAYS_WORTH_A_PLACE.includes(node.kind);
  return gather(
    [],
    passing.filter((node) => kinds.includes(node.kind)),
    { loose },
  );
}

// A record, its neighbours and those of any record that was expanded. A small picture also gets the next ring.
function neighbourhood(ids) {
  const stated = neighboursOf(ids, isStated);
  const near = [...new Set([...stated, ...neighboursOf(ids)])];
  const ring =
    stated.length <= 4
      ? neighboursOf(
          stated.map((node) => node.id),
          isStated,
        )
      : [];
  const next = ring.length <= 2 * COLUMN_SIZE ? ring : [];
  return gather(known(ids), [...new Set([...near, ...next])], { loose: () => true });
}

function aroundHits(ids) {
  const hits = known(ids);
  return gather(
    hits,
    neighboursOf(
      hits.map((node) => node.id),
      isStated,
    ),
    { loose: () => true },
  );
}

// One line for each pair of records: the most telling of its edges. Mentions are drawn only around the focus,
// or a few for a record that would otherwise stand alone.
function linesBetween(ids, centres) {
  const edges = [...ids].flatMap((id) => edgesAt(id).filter((edge) => edge.from === id && ids.has(edge.to)));
  const tied = new Set(edges.filter(isStated).flatMap((edge) => [edge.from, edge.to]));
  const drawn = new Map();
  const adds = (edge) => {
    const ends = [edge.from, edge.to];
    if (centres.length) return ends.some((id) => centres.includes(id));
    if (ends.every((id) => tied.has(id) || drawn.get(id) >= MOST_MENTIONS)) return false;
    for (const id of ends) drawn.set(id, (drawn.get(id) ?? 0) + 1);
    return true;
  };
  const pairs = grouped(
    edges.filter((edge) => isStated(edge) || adds(edge)),
    (edge) => JSON.stringify([edge.from, edge.to].sort()),
  );
  return [...pairs.values()].map((all) => ({ ...all.sort((a, b) => weightOf(b) - weightOf(a))[0], all }));
}

function choosePicture() {
  const centres = known([state.node, ...state.open]).map((node) => node.id);
  const hits = hitIds();
  const mode = centres.length ? "focus" : hits.length ? "hits" : "overview";
  const groups = { focus: () => neighbourhood(centres), hits: () => aroundHits(hits), overview }[mode]();
  const ids = new Set(groups.flatMap((group) => group.nodes.map((node) => node.id)));
  return { mode, groups, ids, lines: linesBetween(ids, centres) };
}
