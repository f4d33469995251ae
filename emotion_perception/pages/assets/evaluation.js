// Shows one evaluation in full, and compares them if there are several.

const SPLITS = {
  person: "Unseen people.",
  clip: "Split by clip, not by person.",
  frame: "Split by frame, not by person.",
  none: "No cross-validation.",
};

const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const between = ([low, high]) => `${percent(low)} to ${percent(high)}`;
const settingsOf = (result) =>
  Object.entries(result.settings ?? {}).map(([name, value]) => `${name}=${value}`).join(", ");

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
    tile("Chance", result.chance, `The commonest label alone has ${percent(commonest)} accuracy`),
    tile("Named, not unknown", result.named, `Confidence of ${result.min_confidence.toFixed(2)} or more: ${right}`),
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
  return filled(table(["True label", ...names], rows), { style: `--columns:${names.length}` }, []);
}

function calibration(bins) {
  const [x, y] = [(share) => 56 + 380 * share, (share) => 244 - 230 * share];
  const line = (name, x1, y1, x2, y2) => svg("line", { class: name, x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) });
  const text = (words, x, y, more = {}) => svg("text", { x, y, "text-anchor": "middle", ...more }, words);
  const told = (bin) => `${percent(bin.confidence)} sure, ${percent(bin.accuracy)} right, of ${bin.count}`;
  const solid = bins.filter((bin) => bin.count >= 10);
  const most = Math.max(...bins.map((bin) => bin.count));
  return svg("svg", { viewBox: "0 0 460 284", role: "img", "aria-label": bins.map(told).join("; ") },
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((tick) => [
      line("grid", tick, 0, tick, 1),
      line("grid", 0, tick, 1, tick),
      text(`${100 * tick}%`, x(tick), 262),
      text(`${100 * tick}%`, 50, y(tick) + 4, { "text-anchor": "end" }),
    ]),
    text("Confidence", x(0.5), 280),
    text("Accuracy", -y(0.5), 11, { transform: "rotate(-90)" }),
    line("ideal", 0, 0, 1, 1),
    svg("polyline", { class: "curve", points: solid.map((bin) => [x(bin.confidence), y(bin.accuracy)]).join(" ") }),
    ...bins.map((bin) =>
      svg("circle", { cx: x(bin.confidence), cy: y(bin.accuracy), r: 3 + 7 * Math.sqrt(bin.count / most) },
        svg("title", {}, told(bin)))));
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
    result.live && "judged as if live",
    settingsOf(result),
  ].filter(Boolean).join(" · ");
  byId("protocol").className = split === "person" ? "note" : "note warning";
  byId("protocol").replaceChildren(el("strong", {}, SPLITS[split]), " ", result.note);
  byId("figures").replaceChildren(...figures(result));
  byId("confusion").replaceChildren(confusion(result));
  byId("calibration").replaceChildren(calibration(result.calibration));
  byId("classes").replaceChildren(table(
    ["Class", heading, "Precision", "Recall", "Interval"],
    result.per_class.map((each) =>
      [each.name, each.count, percent(each.precision), percent(each.recall), range(each.recall, each.interval, chance)])));
  byId("persons").replaceChildren(result.people ? table(
    ["Person", heading, "Balanced", "Accuracy", "Interval"],
    result.per_person.map((each) =>
      [each.name, each.count, percent(each.balanced_accuracy), percent(each.accuracy),
        range(each.accuracy, each.interval, chance)])) : "The manifest names no people.");
}

function compare(results) {
  const choice = (result, index) =>
    el("label", {}, el("input", { type: "radio", name: "shown", onchange: () => show(result), ...(index ? {} : { checked: "" }) }),
      " ", settingsOf(result) || "defaults");
  byId("sweeping").hidden = false;
  byId("sweep").append(table(
    ["Settings", "Calibration error", "Accuracy", "Balanced", "95% interval"],
    results.map((result, index) =>
      [choice(result, index), percent(result.calibration_error), percent(result.accuracy), percent(result.balanced_accuracy),
        range(result.balanced_accuracy, result.balanced_accuracy_interval, result.chance)])));
}

if (data.results.length > 1) compare(data.results);
show(data.results[0]);
