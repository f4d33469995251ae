// Shows each measure by condition, and around the robot's events.

const { conditions, people, baseline } = data;
const CONDITIONS_PER_TABLE = 4;
const SHARE = { isShare: true, least: 0, most: 1 };
const KINDS = {
  coverage: { title: "Coverage: time seen", ...SHARE },
  valence: { title: "Valence", least: -1, most: 1, smallest: 0.2 },
  arousal: { title: "Arousal", least: -1, most: 1, smallest: 0.2 },
  activity: { title: "Activity", least: 0 },
  facing: { title: "Facing the camera", ...SHARE },
  speaking: { title: "Speaking", ...SHARE },
  episodes_per_minute: { title: "Episodes per minute", least: 0, smallest: 1 },
};

function readMeasure(name, index) {
  const [, prefix, label] = name.match(/^(share|p)_(.*)$/s) ?? [];
  const kind = prefix
    ? { ...SHARE, title: prefix === "p" ? `Probability of ${label}` : `Time under ${label}` }
    : (KINDS[name] ?? { title: `${name[0].toUpperCase()}${name.slice(1).replaceAll("_", " ")}` });
  const change = baseline && name !== "coverage" ? { title: `${kind.title}, from baseline`, least: undefined, most: undefined } : {};
  const text = (value) => (kind.isShare ? percent(value) : (value?.toFixed(2) ?? "–")).replace("-", "−");
  const values = conditions.flatMap((each) => Object.values(each.people).map((own) => own[index])).filter(isKnown);
  return {
    ...kind, ...change, name, index, label, text,
    section: { share: "shares", p: "probabilities" }[prefix] ?? "measures",
    known: values.length > 0,
    flat: prefix === "share" && !values.some(Boolean),
  };
}

const measures = data.measures.map(readMeasure).filter((measure) => measure.known);
measures.push(...measures.splice(0, 1)); // Coverage comes first in the data, and last on the page.
const inSection = (name) => measures.filter((measure) => measure.section === name && !measure.flat);
const figure = (name, drawn) => el("figure", {}, drawn, saveButton(name, () => drawn));

/** What is shown of one kind of event. */
function curves(event) {
  const name = data.events[event];
  const series = conditions.flatMap((each, place) => (each.curves[event] ? [{ name: each.name, place, curve: each.curves[event] }] : []));
  const counts = series.map(({ name, curve }) => `${name}: ${counted(curve.events, "event")} of ${counted(curve.people, "participant")}`);
  const shown = [...inSection("measures"), ...inSection("probabilities")].filter(({ index }) =>
    series.some(({ curve }) => curve.mean[index]?.some(isKnown)));
  const figures = shown.map((measure) => figure(`${measure.name} around ${name}`, curveChart(measure, name, series, data.times)));
  return [el("p", { class: "soft" }, counts.join(" · ")), el("div", { class: "plots" }, ...figures)];
}

function chooseEvent(event) {
  keepChoice("event", (byId("event").selectedIndex = event));
  byId("curves").replaceChildren(...curves(event));
}

function meansTable(some) {
  const cell = (measure, each) => {
    const count = each.count[measure.index];
    const fewer = count && count < Object.keys(each.people).length ? `, n\u00a0=\u00a0${count}` : "";
    return told(measure, each).replace(" to ", "\u00a0to\u00a0") + fewer;
  };
  return table(
    ["Measure", ...some.map((each) => `${each.name} (n = ${Object.keys(each.people).length})`)],
    ["measures", "shares", "probabilities"].flatMap(inSection).map((measure) => [measure.title, ...some.map((each) => cell(measure, each))]));
}

document.title = byId("title").textContent = `What people showed${data.by ? `, by ${data.by}` : ""}`;
byId("about").textContent = [data.name, counted(data.rows, "row"), counted(people.length, "participant")].join(" · ");
byId("method").textContent =
  "A grey dot is one participant. A blue dot is their mean, on its 95% interval (Student's t). " +
  (baseline ? `Each person's own ${baseline} is subtracted.` : "");
byId("caution").textContent = [
  data.noResult ? `No result for ${data.noResult} of ${counted(data.rows, "row")}. Such rows count only towards coverage.` : "",
  data.named ? "" : "Not every row names its person, so each recording counts as one. If people recur, the intervals are too narrow.",
].join(" ").trim();
byId("caution").hidden = !byId("caution").textContent;
for (const section of ["measures", "shares", "probabilities"]) {
  byId(section).append(...inSection(section).map((measure) => figure(measure.name, conditionChart(measure, conditions, people))));
  byId(section).classList.toggle("broad", !areUpright(conditions));
  byId(section).parentNode.hidden = !inSection(section).length;
}
const unused = measures.filter((measure) => measure.flat).map((measure) => measure.label);
byId("unused").textContent = unused.length ? `${baseline ? "No change in" : "Never given"}: ${unused.join(", ")}.` : "";
for (let first = 0; first < conditions.length; first += CONDITIONS_PER_TABLE) {
  byId("means").append(meansTable(conditions.slice(first, first + CONDITIONS_PER_TABLE)));
}
if (data.events.length) {
  byId("locked").hidden = false;
  byId("event").append(...data.events.map((name) => el("option", {}, name)));
  byId("event").onchange = ({ target }) => chooseEvent(target.selectedIndex);
  chooseEvent(Math.min(recallChoice("event", 0), data.events.length - 1));
  onPrinting((printing) => byId("printed").replaceChildren(
    ...(printing ? data.events.flatMap((name, event) => [el("h2", {}, name), ...curves(event)]) : [])));
}
