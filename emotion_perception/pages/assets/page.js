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
  for (const child of children) node.append(child);
  return node;
}

const el = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A table whose first column names its rows. A cell is text, or a ready `td`. */
function table(header, rows) {
  const cell = (content) => (content instanceof Node ? content : el("td", {}, content));
  const heading = (scope, name) => el("th", { scope }, el("span", {}, name));
  const line = ([name, ...cells]) => el("tr", {}, heading("row", name), ...cells.map(cell));
  const head = el("tr", {}, ...header.map((name) => heading("col", name)));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...rows.map(line)));
}

function download(name, parts, type) {
  el("a", { download: name, href: URL.createObjectURL(new Blob(parts, { type })) }).click();
}

/** What the reader has chosen on this page. It outlasts a reload, and going Back to the page. */
const recallChoice = (name, otherwise) => history.state?.[name] ?? otherwise;
const keepChoice = (name, value) => history.replaceState({ ...history.state, [name]: value }, "");

/** Run `actionOf(key, event)`, if there is one, unless the focused control needs the key. */
function onKeys(actionOf) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (target.matches("input:not([type=range])")) return;
    if (target.matches("#turn") && key.startsWith("Arrow")) return;
    // A held Enter would press a button again and again.
    if (key === "Enter" && event.repeat) event.preventDefault();
    const action = !event.altKey && actionOf(`${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${key}`);
    if (!action) return;
    event.preventDefault();
    action(event);
  });
  // Firefox presses a focused button when Space comes up.
  addEventListener("keyup", (event) => event.key === " " && event.target.matches("button") && event.preventDefault());
  // A control that was worked by mouse gives the keys back.
  addEventListener("click", (event) => event.detail && event.target.closest("button, [type=range]")?.blur(), true);
}
