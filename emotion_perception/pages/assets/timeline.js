// Plays recordings back, with what was said of each person.

const MAX_LANES = 8;
const PRINTED = { width: 680, people: 4 };
const SOURCES = { body: "from the body", face: "from the face", fused: "from body and face" };

let recording, chosen, time, from, width, charted;
let playing = false;
let stale = true;
const cards = new Map();

/** A verdict stands until the next, or for `hold` seconds. One with no label ends the last. */
function readPerson({ id, verdicts, movements, animations }, hold, duration) {
  verdicts.sort((a, b) => a[0] - b[0]);
  const spans = verdicts.flatMap(([start, label, source, ...top], index) => {
    const end = Math.min(verdicts[index + 1]?.[0] ?? Infinity, start + hold, Math.max(start, duration));
    return label ? [{ start, end, label, source, top }] : [];
  });
  const seconds = new Map();
  for (const { label, start, end } of spans) seconds.set(label, (seconds.get(label) ?? 0) + end - start);
  const seen = [
    ...animations.map((animation) => [animation.start, animationEnd(animation)]),
    ...spans.slice(-1).map(({ start, end }) => [start, end]),
  ];
  return {
    name: id ? `Person ${id}` : "Person", spans, seconds, movements, animations,
    labels: data.labels.filter((label) => seconds.has(label)),
    hasBody: animations.some((animation) => animation.modality === "body"),
    start: Math.min(...seen.map(([start]) => start)),
    end: Math.max(...seen.map(([, end]) => end)),
  };
}

function openRecording(index) {
  const { name, hold, duration, events, people: told } = data.recordings[index];
  const people = told.map((person) => readPerson(person, hold, duration));
  const start = people.reduce((least, person) => Math.min(least, person.start), 0);
  const end = Math.max(duration, start + 0.1);
  recording = { people, start, end, events };
  [chosen, from, width, charted] = [people, start, end - start, null];
  keepChoice("recording", (byId("recording").selectedIndex = index));
  byId("event").hidden = !events.length;
  Object.assign(byId("time"), { min: start, max: end });
  document.title = `Emotions in ${name}`;
  byId("about").textContent = `${name} · ${clockText(end - start)} · ${counted(people.length, "person", "people")}`;
  byId("person").replaceChildren(el("option", {}, "Everyone"), ...people.map((person) => el("option", {}, person.name)));
  byId("filtering").hidden = people.length < 2;
  byId("turning").hidden = !people.some((person) => person.animations.some(({ axes }) => axes === 3));
  const labels = data.labels.filter((label) => people.some((person) => person.seconds.has(label)));
  byId("summary").replaceChildren(table(
    ["Person", ...labels, "Movements"],
    people.map(({ name, seconds, movements, hasBody }) => [
      name,
      ...labels.map((label) => (seconds.has(label) ? clockText(seconds.get(label), 1) : "–")),
      hasBody ? movements.length : "–",
    ])));
  seek(people.reduce((least, person) => Math.min(least, person.start), end));
}

function seek(to) {
  time = clamp(to, recording.start, recording.end);
  if (time < from || time > from + width) from = time - width / 10;
  from = clamp(from, recording.start, recording.end - width);
  stale = true;
}

function zoom(factor) {
  width = Math.min(Math.max(width * factor, 2), recording.end - recording.start);
  from = time - width / 2;
  seek(time);
}

/** Go to the nearest event or change of anyone's label, after (1) or before (-1) this moment. */
function jump(direction) {
  const changes = chosen.flatMap(({ spans }) =>
    spans.filter((span, i) => span.label !== spans[i - 1]?.label).map((span) => span.start));
  const gaps = [...changes, ...recording.events.map(([at]) => at)].map((at) => direction * (at - time));
  const gap = gaps.reduce((least, gap) => (gap > 0.002 ? Math.min(least, gap) : least), Infinity);
  if (gap < Infinity) seek(time + direction * gap + 0.0005);
}

function play() {
  playing = !playing;
  seek(playing && time >= recording.end ? recording.start : time);
}

function makeCard(person) {
  const player = new Player(person.animations);
  const [chip, detail] = [el("span", { class: "chip one-line" }), el("p", { class: "soft one-line" })];
  const head = el("div", { class: "bar" }, el("h2", { class: "grow one-line" }, person.name), chip);
  return { player, chip, detail, element: el("div", { class: "card" }, head, player.element, detail) };
}

function showPeople() {
  const present = chosen.filter((person) => person.start <= time && time <= person.end).slice(0, MAX_LANES);
  if (!cards.size || present.length !== cards.size || present.some((person) => !cards.has(person))) {
    for (const person of cards.keys()) if (!present.includes(person)) cards.delete(person);
    for (const person of present) if (!cards.has(person)) cards.set(person, makeCard(person));
    const shown = present.map((person) => cards.get(person).element);
    byId("people").style = `--across:${clamp(shown.length, 1, 4)}`;
    byId("people").replaceChildren(...(shown.length ? shown : [el("p", { class: "card soft" }, "Nobody is in view.")]));
  }
  for (const [{ spans }, { player, chip, detail }] of cards) {
    // A verdict on a person's last frame has no length, but that frame is still on show.
    const last = spans[lastStarted(spans, time)];
    const span = time <= last?.end + 1.5 / rate ? last : null;
    const odds = span?.top.flatMap((label, i) => (i % 2 ? [] : `${label} ${span.top[i + 1]}%`));
    chip.textContent = span?.label ?? "no verdict";
    chip.style.borderColor = span ? hueOf(span.label) : "";
    detail.textContent = span ? `${odds.join(", ")} · ${SOURCES[span.source] ?? span.source}` : "";
    player.show(time, byId("turn").valueAsNumber);
  }
}

const inView = () => chosen.filter((person) => person.start <= from + width && from <= person.end);
const viewAt = (pixels) => ({ from, to: from + width, width: pixels });

function render() {
  const [people, view] = [inView(), viewAt(Math.max(byId("lanes").clientWidth, 2 * GUTTER))];
  const event = recording.events.findLast(([at]) => at <= time);
  byId("play").textContent = playing ? "Pause" : "Play";
  byId("clock").textContent = clockText(time, 1);
  byId("time").value = time;
  byId("event").textContent = event ? `Robot, at ${clockText(event[0], 1)}: ${event[1]}` : "Robot: no event yet";
  byId("crowd").hidden = people.length <= MAX_LANES;
  byId("crowd").textContent = `${MAX_LANES} of ${people.length} people are drawn. Zoom in, or choose a person.`;
  byId("cursor").style.left = `${laneX(time, view) - 1}px`;
  showPeople();
  if (charted !== (charted = JSON.stringify(view))) {
    byId("drawn").replaceChildren(lanesChart(people.slice(0, MAX_LANES), recording.events, view));
  }
}

/** Paper holds everyone, in charts that each fit on a page. */
function printLanes(printing) {
  const [people, charts] = [inView(), []];
  for (let first = 0; printing && first < Math.max(people.length, 1); first += PRINTED.people) {
    charts.push(lanesChart(people.slice(first, first + PRINTED.people), recording.events, viewAt(PRINTED.width)));
  }
  byId("printed").replaceChildren(...charts);
}

function point(event) {
  const box = byId("lanes").getBoundingClientRect();
  const share = (event.clientX - box.x - GUTTER) / (box.width - GUTTER - 3);
  if (event.buttons === 1) seek(from + width * clamp(share, 0, 1));
}

function choosePerson(index) {
  keepChoice("person", (byId("person").selectedIndex = index));
  [chosen, charted] = [index ? [recording.people[index - 1]] : recording.people, null];
  seek(index ? clamp(time, chosen[0].start, chosen[0].end) : time);
}

const controls = {
  " ": play,
  ArrowLeft: () => seek(time - 1),
  ArrowRight: () => seek(time + 1),
  ",": () => jump(-1),
  ".": () => jump(1),
  "+": () => zoom(1 / 3),
  "-": () => zoom(3),
};
onKeys((key) => controls[key]);
byId("play").onclick = play;
byId("in").onclick = controls["+"];
byId("out").onclick = controls["-"];
byId("time").oninput = ({ target }) => seek(target.valueAsNumber);
byId("lanes").onpointerdown = byId("lanes").onpointermove = point;
byId("recording").onchange = ({ target }) => (openRecording(target.selectedIndex), choosePerson(0));
byId("person").onchange = ({ target }) => choosePerson(target.selectedIndex);
byId("turn").oninput = onresize = () => (stale = true);
byId("controls").append(saveButton("timeline", () => lanesChart(inView(), recording.events, viewAt(960))));
onPrinting(printLanes);

byId("recording").append(...data.recordings.map(({ name }) => el("option", {}, name)));
byId("choosing").hidden = data.recordings.length < 2;
openRecording(Math.min(recallChoice("recording", 0), data.recordings.length - 1));
choosePerson(Math.min(recallChoice("person", 0), recording.people.length));
animate((elapsed) => {
  if (playing) seek(time + elapsed * byId("speed").value);
  playing &&= time < recording.end;
  if (stale) render();
  stale = false;
});
