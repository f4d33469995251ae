// Takes a label for each row of a manifest, keeps them in the browser, and saves the manifest.

const { rows } = data;
const KEYS = [..."1234567890abcdefghijklmnopqrstuvwxyz"];
const STORE = `emotion-perception/${data.study}`;
const REST_S = 0.5;

/** `given` holds what was chosen here, by row, with "" for a label that was cleared. */
let state = { given: {}, own: [] };
let at, player, time, duration;
let playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
let atRisk = false;

const labelOf = (index) => state.given[index] ?? rows[index].label;
const choices = () => [...new Set([...data.choices, ...state.own, ...Object.values(state.given)])].filter(Boolean);
const say = (text) => (byId("status").textContent = text);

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
const remember = () => (atRisk = !withStore((store) => store.setItem(STORE, JSON.stringify(state))));

function nextUnlabelled(after) {
  for (let step = 1; step <= rows.length; step++) {
    const index = (after + step) % rows.length;
    if (!labelOf(index)) return index;
  }
  return Math.max(after, 0);
}

function go(index) {
  at = clamp(index, 0, rows.length - 1);
  withStore((store) => store.setItem(`${STORE}/at`, at));
  const { animations, about, unreadable } = rows[at];
  player = new Player(animations);
  time = 0;
  duration = byId("time").max = Math.max(0, ...animations.map(animationEnd));
  byId("stage").replaceChildren(player.element);
  byId("about").textContent = about.join(" · ");
  byId("nothing").hidden = animations.length > 0;
  byId("nothing").textContent = unreadable ? "This clip could not be read." : "Nobody was found in this clip.";
  byId("turning").hidden = !animations.some((animation) => animation.axes === 3);
  byId("row").value = at + 1;
  render();
}

function render() {
  const counts = new Map();
  rows.forEach((_, index) => counts.set(labelOf(index), (counts.get(labelOf(index)) ?? 0) + 1));
  const done = (byId("progress").value = rows.length - (counts.get("") ?? 0));
  byId("count").textContent = `${done} of ${rows.length} labelled`;
  byId("label").textContent = labelOf(at) || "no label";
  byId("play").textContent = playing ? "Pause" : "Play";
  // Buttons are only added, so that the one with the focus keeps it.
  const buttons = byId("choices").children;
  const labels = choices();
  while (buttons.length > labels.length) buttons[labels.length].remove();
  labels.forEach((label, index) => {
    const button = buttons[index] ?? byId("choices").appendChild(el("button"));
    button.replaceChildren();
    filled(button, { "aria-pressed": label === labelOf(at), onclick: () => give(label) }, [
      el("kbd", {}, KEYS[index] ?? ""),
      el("span", {}, label),
      el("small", {}, counts.get(label) ?? ""),
    ]);
  });
}

function give(label) {
  state.given[at] = label;
  remember();
  const done = rows.every((_, index) => labelOf(index));
  say(`Clip ${at + 1}: ${label || "no label"}.${done ? " Every clip has a label: save the manifest." : ""}`);
  if (label) go(at + 1 < rows.length ? at + 1 : nextUnlabelled(at));
  else render();
}

function giveOwn(event) {
  event.preventDefault();
  const typed = byId("word").value.trim();
  byId("word").value = "";
  byId("word").blur();
  if (!typed) return;
  const known = choices().find((label) => label.toLowerCase() === typed.toLowerCase());
  if (!known) state.own.push(typed);
  give(known ?? typed);
}

function save() {
  // The apostrophe of `text_cell` in recordings/tables/delimited.py: spreadsheets must not run a label.
  const guarded = (text) => (/^'*[=+\-@]/.test(text) ? `'${text}` : text);
  const quoted = (cell) => (/[",;|\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const cellsOf = ({ cells }, index) =>
    index in state.given ? cells.with(data.labelColumn, guarded(state.given[index])) : cells;
  const lines = [data.header, ...rows.map(cellsOf)].map((cells) => `${cells.map(quoted).join(data.delimiter)}\r\n`);
  const download = `${data.name.replace(/-labelled$/, "")}-labelled.csv`;
  el("a", { download, href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })) }).click();
  atRisk = false;
  say(`Your browser is saving ${download}. Put it in the same folder as the original manifest.`);
}

function reset() {
  if (!confirm("Forget every label that was given on this page?")) return;
  state = { given: {}, own: [] };
  remember();
  go(0);
  say("The labels are as they were when the page was made.");
}

const actions = {
  back: () => go(at - 1),
  skip: () => go(at + 1),
  next: () => go(nextUnlabelled(at)),
  clear: () => give(""),
  play: () => ((playing = !playing), render()),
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
  "+": () => byId("word").focus(),
};
for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("own").onsubmit = giveOwn;
byId("word").addEventListener("keydown", ({ key, target }) => key === "Escape" && target.blur());
byId("row").onchange = ({ target }) => (go(Math.round(target.value) - 1), target.blur());
byId("time").oninput = ({ target }) => ((time = target.valueAsNumber), (playing = false), render());
addEventListener("beforeunload", (event) => atRisk && event.preventDefault());

document.title = byId("title").textContent = `Label ${data.name}`;
byId("total").textContent = `of ${rows.length}`;
byId("progress").max = byId("row").max = rows.length;
byId("word").maxLength = data.maxLabelLength;

// Not before the first frame: a local file that asks sooner can get an empty store from Chromium,
// and would show no labels.
requestAnimationFrame(() => {
  recall();
  let first = nextUnlabelled(-1);
  withStore((store) => (first = Number(store.getItem(`${STORE}/at`) ?? first)));
  go(first);
  animate((elapsed) => {
    if (playing) time = (time + elapsed) % (duration + REST_S);
    byId("time").value = time;
    player.show(Math.min(time, duration), byId("turn").valueAsNumber);
  });
  onKeys((key) => {
    const label = choices()[KEYS.indexOf(key.toLowerCase())];
    // A key that is held down must not label clips that nobody saw.
    return label ? (event) => event.repeat || give(label) : controls[key];
  });
  addEventListener("storage", ({ key }) => key === STORE && (recall(), render()));
});
