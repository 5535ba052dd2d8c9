// Zooming and panning.

const ZOOM = { least: 0.2, most: 3, readable: 0.62, roomy: 1.1, step: 1.25 };
const MARGIN = 22;
const camera = { x: 0, y: 0, scale: 1, size: { left: 0, width: 1, height: 1 }, moved: false };

function aim(changes) {
  Object.assign(camera, changes);
  byId("world").setAttribute("transform", `translate(${camera.x} ${camera.y}) scale(${camera.scale})`);
}

function frameSize() {
  const { width, height } = byId("canvas").getBoundingClientRect();
  return { width: width - 2 * MARGIN, height: height - MARGIN };
}

// Unless the whole picture is asked for, text stays large enough to read and the rest is reached by panning.
function fit({ whole = false } = {}) {
  const frame = byId("canvas").getBoundingClientRect();
  const { left, width, height } = camera.size;
  const fitting = Math.min((frame.width - 2 * MARGIN) / width, (frame.height - MARGIN) / height, ZOOM.roomy);
  const scale = Math.max(fitting, whole ? ZOOM.least : ZOOM.readable);
  const x = Math.max((frame.width - width * scale) / 2, MARGIN) + left * scale;
  aim({ scale, x, y: Math.max((frame.height - height * scale) / 2.5, MARGIN / 2), moved: false });
}

function zoom(factor, point) {
  const frame = byId("canvas").getBoundingClientRect();
  const [x, y] = point ? [point.clientX - frame.left, point.clientY - frame.top] : [frame.width / 2, frame.height / 2];
  const scale = Math.min(Math.max(camera.scale * factor, ZOOM.least), ZOOM.most);
  const grown = scale / camera.scale;
  aim({ scale, x: x - (x - camera.x) * grown, y: y - (y - camera.y) * grown, moved: true });
}

function reveal(element) {
  const [frame, box] = [byId("canvas"), element].map((item) => item.getBoundingClientRect());
  const shift = (near, far) => Math.max(frame[near] - box[near], 0) || Math.min(frame[far] - box[far], 0);
  const padded = (distance) => distance + Math.sign(distance) * MARGIN;
  aim({ x: camera.x + padded(shift("left", "right")), y: camera.y + padded(shift("top", "bottom")) });
}

const ZOOMS = { in: () => zoom(ZOOM.step), out: () => zoom(1 / ZOOM.step), fit: () => fit({ whole: true }) };

function wireCanvas() {
  const canvas = byId("canvas");
  let held = null;
  canvas.addEventListener("pointerdown", (event) => {
    held = { x: event.clientX - camera.x, y: event.clientY - camera.y };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!held || !event.buttons) return;
    const [x, y] = [event.clientX - held.x, event.clientY - held.y];
    if (!canvas.hasPointerCapture(event.pointerId) && Math.hypot(x - camera.x, y - camera.y) < 5) return;
    canvas.setPointerCapture(event.pointerId); // which also keeps the drag from ending as a click on a card
    aim({ x, y, moved: true });
  });
  canvas.addEventListener("pointerup", () => (held = null));
  const wheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.0015)), event);
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
  for (const control of byId("zoom").children) control.addEventListener("click", ZOOMS[control.dataset.zoom]);
}
