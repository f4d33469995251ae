// Shows one evaluation in full, and compares them if there are several.

const SPLITS = {
  person: "Unseen people.",
  clip: "Split by clip, not by person.",
  frame: "Split by frame, not by person.",
  none: "No cross-validation.",
};

/** The room for the columns of a matrix in half of the page, in pixels. */
const HALF_PAGE = 520;

const between = ([low, high]) => `${percent(low)} to ${percent(high)}`;
const settingsOf = (result) =>
  Object.entries(result.settings ?? {}).map(([name, value]) => `${name}=${value}`).join(", ");

const scale = () => el("span", { class: "scale" }, el("span", {}, "0%"), el("span", {}, "100%"));

/** A cell with a dot at `share`, a bar over its interval, and a dashed line at chance. */
function range(share, interval, chance) {
  if (share === null) return "";
  const mark = (name, from, to) =>
    el("span", { class: name, style: `left:${100 * from}%;${to ? `width:${100 * (to - from)}%` : ""}` });
  const words = { role: "img", "aria-label": between(interval), title: between(interval) };
  const marks = [mark("chance", chance), mark("span", ...interval), mark("dot", share)];
  return el("td", { class: "plot" }, el("div", { class: "range", ...words }, ...marks));
}

function figures(result) {
  const tile = (name, value, detail) =>
    el("div", { class: "card" }, el("h2", { class: "soft" }, name), el("p", { class: "figure" }, percent(value)),
      el("p", { class: "soft" }, detail));
  const interval = (ends) => `95% interval: ${between(ends).replaceAll(" ", "\u00a0")}`;
  const commonest = Math.max(...result.per_class.map((each) => each.count)) / result.count;
  const right = result.named ? `${percent(result.named_accuracy)} of them right` : "none so sure";
  return [
    tile("Balanced accuracy", result.balanced_accuracy, interval(result.balanced_accuracy_interval)),
    tile("Accuracy", result.accuracy, interval(result.accuracy_interval)),
    tile("Chance", result.chance,
      `One of ${Math.round(1 / result.chance)}. Always the commonest label: ${percent(commonest)}`),
    tile("Above the threshold", result.named, `Confidence of ${result.min_confidence.toFixed(2)} or more: ${right}`),
    tile("Calibration error", result.calibration_error, "Mean gap between confidence and accuracy"),
  ];
}

function confusion(result) {
  const names = [...result.labels, ...(result.no_result ? ["no result"] : [])];
  const rows = result.labels.flatMap((label, truth) => {
    const total = result.per_class[truth].count;
    const cells = names.map((name, guess) => {
      const count = result.confusion[truth][guess];
      const share = count / total;
      // Neither dark nor light text reads on the middle shades, so the scale leaves them out.
      const shade = share > 0.5 ? 70 + 30 * share : 90 * share;
      return el("td", {
        class: `${guess === truth ? "right" : ""} ${share > 0.5 ? "strong" : ""} ${count ? "" : "none"}`,
        style: `background:color-mix(in srgb, var(--accent) ${shade}%, var(--card))`,
        title: `${label} taken for ${name}: ${percent(share)}`,
      }, count);
    });
    return total ? [[label, ...cells]] : [];
  });
  // Names that do not fit side by side are turned, and a matrix that is still wide takes the whole width.
  const room = HALF_PAGE - Math.min(1.3 * widest(names), 255);
  const turned = names.reduce((sum, name) => sum + Math.max(textWidth(name), 30) + 8, 0) > room;
  for (const name of ["confusion", "classes"]) byId(name).parentNode.classList.toggle("wide", 38 * names.length > room);
  const look = { class: `matrix ${turned ? "turned" : ""}`, style: `--columns:${names.length}` };
  return filled(table(["True ↓ predicted →", ...names], rows), look, []);
}

function calibration(bins) {
  const [x, y] = [(share) => 56 + 380 * share, (share) => 244 - 230 * share];
  const line = (name, x1, y1, x2, y2) => svgLine(name, x(x1), y(y1), x(x2), y(y2));
  const text = (words, x, y, more = {}) => svgText(words, x, y, { "text-anchor": "middle", ...more });
  const told = (bin) => `${percent(bin.confidence)} sure, ${percent(bin.accuracy)} right, of ${bin.count}`;
  const solid = bins.filter((bin) => bin.count >= 10);
  const most = Math.max(...bins.map((bin) => bin.count));
  return chart(460, 284, bins.map(told).join("; "), [
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((tick) => [
      line("grid", tick, 0, tick, 1),
      line("grid", 0, tick, 1, tick),
      text(`${100 * tick}%`, x(tick), 262),
      text(`${100 * tick}%`, 50, y(tick) + 4, { "text-anchor": "end" }),
    ]),
    text("Confidence", x(0.5), 280),
    text("Accuracy", -y(0.5), 11, { transform: "rotate(-90)" }),
    line("guide", 0, 0, 1, 1),
    svg("polyline", { class: "curve", points: solid.map((bin) => [x(bin.confidence), y(bin.accuracy)]).join(" ") }),
    ...bins.map((bin) =>
      svg("circle", { class: "dot", cx: x(bin.confidence), cy: y(bin.accuracy), r: 3 + 7 * Math.sqrt(bin.count / most) },
        svg("title", {}, told(bin)))),
  ]);
}

function show(result) {
  const { chance, split } = result;
  const unit = split === "frame" ? "frame" : "clip";
  const heading = split === "frame" ? "Frames" : "Clips";
  document.title = byId("title").textContent = `Evaluation of ${result.method} (${result.modality})`;
  byId("about").textContent = [
    ...data.about,
    counted(result.count, unit),
    result.people && counted(result.people, "person", "people"),
    result.no_result && `${result.no_result} with no result`,
    result.live && "as if live",
    settingsOf(result),
  ].filter(Boolean).join(" · ");
  byId("protocol").className = split === "person" ? "note" : "note warning";
  byId("protocol").replaceChildren(el("strong", {}, result.training_rows ? "Its own training rows." : SPLITS[split]), " ", result.note);
  byId("figures").replaceChildren(...figures(result));
  byId("confusion").replaceChildren(confusion(result));
  byId("calibration").replaceChildren(calibration(result.calibration));
  byId("classes").replaceChildren(table(
    ["Class", heading, "Precision", "Recall", scale()],
    result.per_class.map((each) =>
      [each.name, each.count, percent(each.precision), percent(each.recall), range(each.recall, each.interval, chance)])));
  byId("persons").parentNode.querySelector("button").hidden = !result.people;
  byId("persons").replaceChildren(result.people ? table(
    ["Person", heading, "Balanced", "Accuracy", scale()],
    result.per_person.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).map((each) =>
      [each.name, each.count, percent(each.balanced_accuracy), percent(each.accuracy),
        range(each.accuracy, each.interval, chance)])) : "The manifest names no people.");
}

/** List the settings, and open the chosen row: at first, the one with the best balanced accuracy. */
function compare(results) {
  const scores = results.map((result) => result.balanced_accuracy);
  const best = scores.indexOf(Math.max(...scores));
  const choose = (index) => (keepChoice("row", index), show(results[index]));
  const radios = results.map((_, index) =>
    el("input", { type: "radio", name: "shown", autocomplete: "off", onchange: () => choose(index) }));
  const choice = (result, index) =>
    el("label", {}, radios[index], " ", settingsOf(result) || "defaults", " ", index === best ? el("strong", {}, "★ best") : "");
  byId("sweeping").hidden = false;
  byId("sweep").append(table(
    ["Settings", "Calibration error", "Accuracy", "Balanced", scale()],
    results.map((result, index) =>
      [choice(result, index), percent(result.calibration_error), percent(result.accuracy), percent(result.balanced_accuracy),
        range(result.balanced_accuracy, result.balanced_accuracy_interval, result.chance)])));
  (radios[recallChoice("row", best)] ?? radios[best]).click();
}

for (const name of ["sweep", "confusion", "classes", "calibration", "persons"]) {
  byId(name).previousElementSibling.append(saveButton(name, () => byId(name).firstChild));
}
if (data.results.length > 1) compare(data.results);
else show(data.results[0]);
