// Takes a label for each row of a manifest, keeps them in the browser, and saves the manifest.

const { rows } = data;
const KEYS = [..."1234567890abcdefghijklmnopqrstuvwxyz"];
// Copies of one blind page belong to different raters.
const STORE = `emotion-perception/${data.study}${data.blind ? `/${location.pathname.split("/").at(-1)}` : ""}`;
const REST_S = 0.5;
const LABELS_PER_COLUMN = 13;

/** `given` holds what was chosen here, by row, with "" for a label that was cleared. */
let state = { given: {}, own: [], saved: false };
let at, player, time, duration, drawn;
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let atRisk = false;
/** The last clip has just been labelled, so a further key press was meant for no clip. */
let finished = false;
/** Each change's row, and what `given` held for it before. */
const changes = [];

const labelOf = (index) => state.given[index] ?? rows[index].label;
const choices = () => [...new Set([...data.choices, ...state.own, ...Object.values(state.given)])].filter(Boolean);
const say = (text) => (byId("status").textContent = byId("status").title = text);

/** Run `use` on the browser's store. Return whether there is one that works. */
function withStore(use) {
  try {
    use(localStorage);
    return true;
  } catch {
    byId("forgetful").hidden = false;
    return false;
  }
}

const recall = () => withStore((store) => (state = JSON.parse(store.getItem(STORE)) ?? state));

function remember(saved) {
  state.saved = saved;
  atRisk = !withStore((store) => store.setItem(STORE, JSON.stringify(state))) && !saved;
}

/** The first row after this one that passes the test, going round to the start. */
function nextRow(after, passes) {
  for (let step = 1; step <= rows.length; step++) {
    if (passes((after + step) % rows.length)) return (after + step) % rows.length;
  }
}

const nextUnlabelled = (after) => nextRow(after, (index) => !labelOf(index));
const described = (index) => [`Clip ${index + 1}`, ...rows[index].about, labelOf(index) || "no label"].join(" · ");
const isSought = (index) => described(index).toLowerCase().includes(byId("find").value.trim().toLowerCase());

function go(index = at ?? 0) {
  at = clamp(index, 0, rows.length - 1);
  withStore((store) => store.setItem(`${STORE}/at`, at));
  const { animations, about, unreadable } = rows[at];
  [player, time, finished, drawn] = [new Player(animations), 0, false, null];
  duration = byId("time").max = Math.max(0, ...animations.map(animationEnd));
  const nothing = unreadable ? "This clip could not be read." : "Nobody was found in this clip.";
  byId("stage").replaceChildren(animations.length ? player.element : el("p", { class: "soft" }, nothing));
  byId("about").textContent = byId("about").title = about.join(" · ");
  byId("turning").hidden = !animations.some((animation) => animation.axes === 3);
  byId("row").value = at + 1;
  render();
  byId("overview").children[at].scrollIntoView({ block: "nearest" });
}

function render() {
  const counts = new Map();
  rows.forEach((_, index) => counts.set(labelOf(index), (counts.get(labelOf(index)) ?? 0) + 1));
  byId("count").textContent = `${rows.length - (counts.get("") ?? 0)} of ${rows.length} labelled`;
  byId("saved").textContent = state.saved ? "saved" : "not saved";
  byId("saved").classList.toggle("warning", !state.saved && Object.keys(state.given).length > 0);
  byId("label").textContent = labelOf(at) || "no label";
  byId("play").textContent = playing ? "Pause" : "Play";
  byId("undo").disabled = !changes.length;
  renderChoices(choices(), counts);
  renderOverview(choices());
}

function renderChoices(labels, counts) {
  const columns = Math.min(Math.ceil(labels.length / LABELS_PER_COLUMN), 3);
  byId("desk").style = `--columns:${columns};--rows:${Math.ceil(labels.length / columns)}`;
  // Buttons are only added, so that the one with the focus keeps it.
  const buttons = byId("choices").children;
  while (buttons.length > labels.length) buttons[labels.length].remove();
  labels.forEach((label, index) => {
    const button = buttons[index] ?? byId("choices").appendChild(el("button"));
    // The second click of a double click would label a clip that nobody saw.
    const onclick = ({ detail }) => detail > 1 || give(label);
    button.replaceChildren();
    filled(button, { "aria-pressed": label === labelOf(at), title: label, onclick }, [
      el("kbd", {}, KEYS[index] ?? ""),
      el("span", { class: "one-line" }, label),
      el("small", {}, counts.get(label) ?? ""),
    ]);
  });
}

/** A square for each clip, which holds its label's key. */
function renderOverview(labels) {
  [...byId("overview").children].forEach((square, index) => {
    const [label, title] = [labelOf(index), described(index)];
    if (square.title !== title) {
      square.textContent = label && (KEYS[labels.indexOf(label)] ?? "•");
      filled(square, { title, "aria-label": title }, []);
    }
    square.classList.toggle("done", Boolean(label));
    square.classList.toggle("passed-over", !isSought(index));
    square.ariaCurrent = index === at ? "true" : null;
  });
}

function give(label) {
  if (finished && label) return say("Every clip has a label. To change one, choose it first, or undo.");
  changes.push([at, state.given[at]]);
  state.given[at] = label;
  remember(false);
  const next = nextUnlabelled(at);
  finished = next === undefined;
  say(`Clip ${at + 1}: ${label || "no label"}.${finished ? " Every clip has a label: save the manifest." : ""}`);
  if (label && !finished) go(next);
  else render();
}

function undo() {
  if (!changes.length) return;
  const [index, before] = changes.pop();
  if (before === undefined) delete state.given[index];
  else state.given[index] = before;
  remember(false);
  go(index);
  say(`Undone. Clip ${index + 1}: ${labelOf(index) || "no label"}.`);
}

function giveOwn(event) {
  event.preventDefault();
  const typed = byId("word").value.trim();
  byId("word").value = "";
  byId("word").blur();
  if (!typed) return;
  const known = choices().find((label) => label.toLowerCase() === typed.toLowerCase());
  if (!known && !finished) state.own.push(typed);
  give(known ?? typed);
}

function save() {
  // The apostrophe of `text_cell` in recordings/tables/delimited.py: spreadsheets must not run a label.
  const guarded = (text) => (/^'*[=+\-@]/.test(text) ? `'${text}` : text);
  const quoted = (cell) => (/[",;|\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const cellsOf = ({ cells }, index) =>
    index in state.given ? cells.with(data.labelColumn, guarded(state.given[index])) : cells;
  const lines = [data.header, ...rows.map(cellsOf)].map((cells) => `${cells.map(quoted).join(data.delimiter)}\r\n`);
  const name = `${data.name.replace(/-labelled$/, "")}-labelled.csv`;
  download(name, lines, "text/csv");
  remember(true);
  render();
  say(`Your browser is saving ${name}. It belongs in the original manifest's folder.`);
}

function reset() {
  if (!confirm("Forget every label that was given on this page?")) return;
  state = { given: {}, own: [] };
  changes.length = 0;
  remember(false);
  go(0);
  say("The labels are as they were when the page was made.");
}

const actions = {
  back: () => go(at - 1),
  skip: () => go(at + 1),
  next: () => go(nextUnlabelled(at)),
  clear: () => give(""),
  play: () => ((playing = !playing), render()),
  undo,
  save,
  reset,
};
const controls = {
  ArrowLeft: actions.back,
  ArrowRight: actions.skip,
  ".": actions.next,
  Delete: actions.clear,
  Backspace: actions.clear,
  " ": actions.play,
  "Ctrl+z": undo,
  "+": () => byId("word").focus(),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("own").onsubmit = giveOwn;
byId("word").onkeydown = ({ key, target }) => void (key === "Escape" && target.blur());
byId("find").oninput = render;
byId("find").onkeydown = ({ key, target }) => {
  if (key === "Enter") go(nextRow(at, isSought));
  if (key === "Enter" || key === "Escape") target.blur();
};
byId("row").onchange = ({ target }) => (go(Math.round(target.value) - 1), target.blur());
byId("time").oninput = ({ target }) => ((time = target.valueAsNumber), (playing = false), render());
addEventListener("beforeunload", (event) => atRisk && event.preventDefault());

document.title = byId("title").textContent = `Label ${data.blind ? "the clips" : data.name}`;
byId("total").textContent = `of ${rows.length}`;
byId("row").max = rows.length;
byId("word").maxLength = data.maxLabelLength;
filled(byId("overview"), {}, rows.map((_, index) => el("button", { tabindex: -1, onclick: () => go(index) })));

// Not before the first frame: a local file that asks sooner can get an empty store from Chromium,
// and would show no labels.
requestAnimationFrame(() => {
  recall();
  let first = nextUnlabelled(-1) ?? 0;
  withStore((store) => (first = Number(store.getItem(`${STORE}/at`) ?? first)));
  go(first);
  animate((elapsed) => {
    if (playing) time = (time + elapsed) % (duration + REST_S);
    const view = [Math.min(time, duration), byId("turn").valueAsNumber];
    if (drawn === String(view)) return;
    [drawn, byId("time").value] = [String(view), time];
    player.show(...view);
  });
  onKeys((key) => {
    const label = choices()[KEYS.indexOf(key.toLowerCase())];
    // A key that is held down must not label clips that nobody saw.
    return label ? (event) => event.repeat || give(label) : controls[key];
  });
  addEventListener("storage", ({ key }) => key === STORE && (recall(), render()));
});
