// What every page uses. Users' text is only ever made into text nodes, never parsed as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const el = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

/** A table whose first column names its rows. A cell is text, or a ready `td`. */
function table(header, rows) {
  const cell = (content) => (content instanceof Node ? content : el("td", {}, content));
  const heading = (scope, name) => el("th", { scope, title: name.textContent ?? name }, name);
  const line = ([name, ...cells]) => el("tr", {}, heading("row", name), ...cells.map(cell));
  const head = el("tr", {}, ...header.map((name) => heading("col", name)));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...rows.map(line)));
}

/** Clear a canvas, and match it to the screen's pixels and the page's colours. */
function easel(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  return { pen, width, height, colour: (name) => style.getPropertyValue(`--${name}`) };
}

/** Run `actions(key)`, if there is one, unless the focused control has its own use for the key. */
function onKeys(actions) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const taken =
      target.matches("select, input:not([type=range])") ||
      (target.matches("input") && key.startsWith("Arrow")) ||
      (target.matches("button") && key === " ");
    const action = actions(key);
    if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
  // A control that was worked by mouse gives the keys back.
  addEventListener("click", (event) => event.detail && event.target.closest("button, [type=range]")?.blur());
}
