// Where things go. Cards stand in columns, edges pass between cards, and a label is placed only where it is free.

const CARD_HEIGHT = 56;
const RANGES = { card: [176, 270], gutter: [88, 170], gap: [12, 44] };
const LEAST_COLUMN_PIXELS = 235;
const MOST_SHARED_ROWS = 12;
const HEADER = 34;
const LOOP_ROOM = 56;
const SWEEPS = 8;
const LABEL = { height: 14, stops: [0.5, 0.35, 0.65, 0.22, 0.78], apart: 150 };

// The sizes of the current picture, which stretch to use the window.
const grid = { card: 0, gutter: 0, gap: 0, pitch: 0 };

function stretchGrid(columns, rows, frame) {
  const within = (name, value) => Math.min(Math.max(value, RANGES[name][0]), RANGES[name][1]);
  const scale = Math.min(frame.height / (HEADER + rows * (CARD_HEIGHT + RANGES.gap[0])), 1);
  const share = frame.width / Math.max(scale, ZOOM.readable) / (columns - 0.1);
  grid.card = within("card", share * 0.62);
  grid.gutter = within("gutter", share - grid.card);
  grid.gap = within("gap", (frame.height - 2 * HEADER) / rows - CARD_HEIGHT);
  grid.pitch = CARD_HEIGHT + grid.gap;
}

// Where the window is too narrow for a column a kind, short neighbours with few edges between them share one.
function packColumns(groups, lines, frame) {
  const columns = groups.map((group) => ({ groups: [group], nodes: group.nodes }));
  const cost = (n) => {
    const [left, right] = [n, n + 1].map((at) => new Set(columns[at].nodes.map((node) => node.id)));
    const joins = (line) => [line.from, line.to].some((id) => left.has(id) && right.has(farEnd(line, id)));
    const rows = left.size + right.size;
    return rows > MOST_SHARED_ROWS
      ? Infinity
      : rows + lines.filter(joins).reduce((sum, line) => sum + 2 * weightOf(line), 0);
  };
  while (columns.length > Math.max(frame.width / LEAST_COLUMN_PIXELS, 3)) {
    const costs = columns.slice(1).map((_, n) => cost(n));
    const n = costs.indexOf(Math.min(...costs));
    if (costs[n] === Infinity) break;
    const pair = columns.slice(n, n + 2);
    columns.splice(n, 2, { groups: pair.flatMap((one) => one.groups), nodes: pair.flatMap((one) => one.nodes) });
  }
  return columns;
}

// Move each card towards the mean height of its neighbours, a column at a time, which untangles the edges.
function placeCards(columns, lines, rows) {
  const places = new Map();
  const partners = grouped(
    lines.flatMap((line) => [
      [line.from, line],
      [line.to, line],
    ]),
    ([id]) => id,
  );
  const stack = (nodes, column, wishes) => {
    const spare = rows - nodes.length;
    let skipped = 0;
    nodes.forEach((node, row) => {
      const fair = Math.round(((row + 0.5) * spare) / nodes.length);
      const wish = wishes ? Math.round(wishes.get(node.id)) - row : fair;
      skipped = Math.max(skipped, Math.min(wish, spare));
      places.set(node.id, { column, row: row + skipped });
    });
  };
  const wishOf = (node, column) => {
    const pulls = (partners.get(node.id) ?? [])
      .map(([, line]) => ({ ...places.get(farEnd(line, node.id)), weight: weightOf(line) }))
      .filter((place) => place.column !== column);
    const weight = pulls.reduce((sum, pull) => sum + pull.weight, 0);
    return weight ? pulls.reduce((sum, pull) => sum + pull.row * pull.weight, 0) / weight : places.get(node.id).row;
  };
  const byCluster = (a, b) => (a.cluster ?? Infinity) - (b.cluster ?? Infinity) || 0;
  const orders = columns.map((column) => [...column.nodes].sort(byCluster));
  orders.forEach((nodes, column) => stack(nodes, column));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const step of orders.keys()) {
      const column = sweep % 2 ? orders.length - 1 - step : step;
      const wishes = new Map(orders[column].map((node) => [node.id, wishOf(node, column)]));
      stack(
        orders[column].sort((a, b) => wishes.get(a.id) - wishes.get(b.id)),
        column,
        wishes,
      );
    }
  }
  for (const place of places.values())
    Object.assign(place, { x: leftOf(place.column), y: HEADER + place.row * grid.pitch });
  return places;
}

const leftOf = (column) => column * (grid.card + grid.gutter);

// Edges that meet a card on one side are spread along that side, so that their arrowheads stay apart.
function portsOf(lines, places) {
  const ends = lines.flatMap((line) =>
    [line.from, line.to].map((id) => {
      const [own, other] = [places.get(id), places.get(farEnd(line, id))];
      return {
        line,
        id,
        own,
        other,
        side: other.column > own.column || (other.column === own.column && own.column > 0) ? 1 : 0,
      };
    }),
  );
  const ports = new Map(lines.map((line) => [line, []]));
  for (const side of grouped(ends, (end) => `${end.side} ${end.id}`).values()) {
    const step = Math.min(9, (CARD_HEIGHT - 14) / side.length);
    side
      .sort((a, b) => a.other.y - b.other.y)
      .forEach(({ line, id, own, side: right }, n) => {
        const y = own.y + CARD_HEIGHT / 2 + (n - (side.length - 1) / 2) * step;
        ports.get(line)[id === line.from ? 0 : 1] = { x: own.x + right * grid.card, y };
      });
  }
  return ports;
}

// The height nearest to `y` at which an edge can cross a column without passing behind a card.
function laneThrough(column, y, cards, crossings) {
  const row = Math.floor((y - HEADER) / grid.pitch);
  const inCard = y - HEADER - row * grid.pitch;
  if (!cards.has(`${column} ${row}`) && inCard < CARD_HEIGHT) return y;
  const gap = row + (inCard > CARD_HEIGHT / 2 ? 1 : 0);
  const before = crossings.get(`${column} ${gap}`) ?? 0;
  crossings.set(`${column} ${gap}`, before + 1);
  return HEADER + gap * grid.pitch - grid.gap / 2 + [0, -3, 3][before % 3];
}

const curve = (a, b, bulge = 0) => {
  const middle = (a.x + b.x) / 2 + bulge;
  return [a, { x: middle, y: a.y }, { x: middle, y: b.y }, b];
};

// An edge as a list of Bézier curves, one for each gutter that it crosses.
function route([start, end], from, to, cards, crossings) {
  const bulge = Math.min(26 + 5 * Math.abs(from.row - to.row), 56);
  if (from.column === to.column) return [curve(start, end, from.column ? bulge : -bulge)];
  const way = Math.sign(to.column - from.column);
  const curves = [];
  let at = start;
  for (let column = from.column + way; column !== to.column; column += way) {
    const share = (column - from.column) / (to.column - from.column);
    const y = laneThrough(column, start.y + (end.y - start.y) * share, cards, crossings);
    const [near, far] = way > 0 ? [0, grid.card] : [grid.card, 0];
    curves.push(curve(at, { x: leftOf(column) + near, y }));
    at = { x: leftOf(column) + far, y };
  }
  return [...curves, curve(at, end)];
}

function pointOn([a, b, c, d], t) {
  const along = (key) => (1 - t) ** 3 * a[key] + 3 * t * (1 - t) * ((1 - t) * b[key] + t * c[key]) + t ** 3 * d[key];
  return { x: along("x"), y: along("y") };
}

function layOut({ groups, lines }, frame) {
  const columns = packColumns(groups, lines, frame);
  const rows = Math.max(...columns.map((column) => column.nodes.length), 1);
  stretchGrid(columns.length, rows, frame);
  const places = placeCards(columns, lines, rows);
  const ports = portsOf(lines, places);
  const cards = new Set([...places.values()].map((place) => `${place.column} ${place.row}`));
  const crossings = new Map();
  const routes = new Map(
    lines.map((line) => [line, route(ports.get(line), places.get(line.from), places.get(line.to), cards, crossings)]),
  );
  const loopsIn = (column) =>
    lines.some((line) => [line.from, line.to].every((id) => places.get(id).column === column));
  const [left, right] = [0, columns.length - 1].map((column) => (loopsIn(column) ? LOOP_ROOM : 0));
  const width = left + leftOf(columns.length) - grid.gutter + right;
  return { columns, places, routes, left, width, height: HEADER + rows * grid.pitch };
}

// The first free spot along each edge, taking them in the order given. An edge with none goes unlabelled,
// and so, with `sparse`, does one that has the same label close by.
function placeLabels(lines, { places, routes }, widthOf, sparse) {
  const boxes = [...places.values()].map((place) => ({ ...place, width: grid.card, height: CARD_HEIGHT }));
  const overlaps = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const spots = new Map();
  for (const line of lines) {
    const width = widthOf(line) + 4;
    const curves = routes.get(line);
    const centres = curves.flatMap((part) => LABEL.stops.map((t) => pointOn(part, t)));
    const [start, , , end] = curves[0];
    const besideLoop =
      start.x === end.x ? centres.map(({ y }) => ({ x: start.x + (start.x ? 1 : -1) * (8 + width / 2), y })) : [];
    const free = [...centres, ...besideLoop]
      .map(({ x, y }) => ({ x: x - width / 2, y: y - LABEL.height / 2, width, height: LABEL.height }))
      .find((box) => !boxes.some((other) => overlaps(box, other)));
    const repeats = (box) => box.type === line.type && Math.hypot(box.x - free.x, box.y - free.y) < LABEL.apart;
    if (free && !(sparse && boxes.some(repeats))) {
      boxes.push({ ...free, type: line.type });
      spots.set(line, { x: free.x + width / 2, y: free.y + LABEL.height / 2 });
    }
  }
  return spots;
}
