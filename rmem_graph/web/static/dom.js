// Building elements. Strings always become text nodes, so a note cannot become markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return refill(element, children);
}

function refill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const button = (label, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, label);

const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

// The one way in for markup: Markdown that rmem rendered with raw HTML turned off.
function prose(markup) {
  const element = html("div", { class: "prose" });
  element.innerHTML = markup;
  return element;
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// The first `step` items, and a button for the next.
function paged(items, step, draw, start = 0) {
  const left = items.length - start - step;
  const more = (event) => {
    const next = paged(items, step, draw, start + step).filter(Boolean);
    event.currentTarget.replaceWith(...next);
    next[0].querySelector("a")?.focus({ preventScroll: true });
  };
  const shown = items.slice(start, start + step).map((item, index) => draw(item, start + index));
  return [...shown, left > 0 && button(`Show more (${left.toLocaleString("en")} left)`, more, { class: "more" })];
}
