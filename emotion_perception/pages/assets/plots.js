// The summary's two kinds of chart: a measure by condition, and its curves around an event.

const SERIES = ["#2f83c5", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8f7be0", "#999933"];
const DASHES = ["none", "7 3", "2 3", "9 3 2 3", "12 5"];
const WIDTH = 340;
/** For a chart whose conditions stand below each other, with the room for their names. */
const [WIDE, NAMES] = [520, 230];

const isKnown = (value) => value !== null && value !== undefined;

/** Round ticks that span `values` and 0, and stay within what the measure can be. */
function axisOf(values, { least = -Infinity, most = Infinity, smallest = 0.1, isShare }) {
  let [low, high] = values.filter(isKnown).reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [0, 0]);
  // Differences too small to matter must not fill the chart.
  if (high - low < smallest) high = low + smallest;
  [low, high] = [Math.max(low, least), Math.min(high, most)];
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 5.01);
  const [first, last] = [Math.floor(low / step + 1e-6), Math.ceil(high / step - 1e-6)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return {
    ticks,
    text: (tick) => `${Number((isShare ? 100 * tick : tick).toPrecision(6))}${isShare ? "%" : ""}`.replace("-", "−"),
    share: (value) => clamp((value - ticks[0]) / (ticks.at(-1) - ticks[0]), 0, 1),
  };
}

const chartTitle = (title) => svgText(shortened(title, WIDTH - 50), 0, 14, { class: "bold" });

/** A path through the points, which breaks at each that is missing. */
const brokenLine = (points) => points.map((point, i) => (point ? `${points[i - 1] ? "L" : "M"}${point}h0` : "")).join("");

/** Conditions stand side by side if their names fit, and else below each other. */
const areUpright = (conditions) => conditions.length * (widest(conditions.map(({ name }) => name)) + 10) <= WIDTH - 50;

/** Each participant as a dot in each condition, joined by a line, and the mean with its interval. */
function conditionChart(measure, conditions, people) {
  const { index } = measure;
  const names = conditions.map(({ name }) => name);
  const valueOf = (condition, person) => condition.people[person]?.[index];
  const axis = axisOf(conditions.flatMap((each) =>
    [each.low[index], each.high[index], ...Object.values(each.people).map((own) => own[index])]), measure);
  const upright = areUpright(conditions);
  const [width, left] = upright ? [WIDTH, 46] : [WIDE, Math.min(widest(names), NAMES) + 18];
  const height = upright ? 220 : 52 + 36 * names.length;
  const band = (upright ? width - left : height - 52) / names.length;
  const at = (place, value, shift = 0) => upright
    ? [left + band * (place + 0.5) + shift, height - 24 - (height - 56) * axis.share(value)]
    : [left + (width - left - 20) * axis.share(value), 28 + band * (place + 0.5) + shift];
  const spread = Math.min(band / 5, 14);
  const shiftOf = (person) => -spread * (0.2 + ((person * 0.618) % 1));

  const shapes = axis.ticks.flatMap((tick) => {
    const [from, to] = [at(-0.5, tick), at(names.length - 0.5, tick)];
    const [x, y, anchor] = upright ? [left - 6, from[1] + 4, "end"] : [from[0], height - 8, "middle"];
    return [svgLine(tick ? "grid" : "zero", ...from, ...to), svgText(axis.text(tick), x, y, { "text-anchor": anchor })];
  });
  people.forEach((name, person) => {
    const points = conditions.map((each, place) => isKnown(valueOf(each, person)) && at(place, valueOf(each, person), shiftOf(person)));
    const dots = points.map((point, place) => point && svg("circle", { class: "participant", cx: point[0], cy: point[1], r: 3 },
      svg("title", {}, `${name}: ${measure.text(valueOf(conditions[place], person))}`)));
    shapes.push(svg("g", { class: "person" }, svg("path", { class: "joining", d: brokenLine(points) }), ...dots.filter(Boolean)));
  });
  conditions.forEach((condition, place) => {
    const [mean, low, high] = ["mean", "low", "high"].map((name) => condition[name][index]);
    const [x, y] = at(place, 0);
    const name = upright
      ? svgText(condition.name, x, height - 6, { class: "ink", "text-anchor": "middle" })
      : svgText(shortened(condition.name, NAMES), left - 16, y + 4, { class: "ink", "text-anchor": "end" });
    shapes.push(filled(name, {}, [svg("title", {}, condition.name)]));
    if (isKnown(low)) shapes.push(svgLine("interval", ...at(place, low, spread), ...at(place, high, spread)));
    if (!isKnown(mean)) return;
    const [cx, cy] = at(place, mean, spread);
    shapes.push(svg("circle", { class: "dot", cx, cy, r: 5.5 }, svg("title", {}, told(measure, condition))));
  });
  const label = `${measure.title}. ${conditions.map((each) => `${each.name}: ${told(measure, each)}`).join("; ")}`;
  return chart(width, height, label, [chartTitle(measure.title), ...shapes]);
}

function told({ index, text }, { mean, low, high }) {
  return `${text(mean[index])}${low[index] !== high[index] ? ` (${text(low[index])} to ${text(high[index])})` : ""}`;
}

/** Each condition's mean around an event, in its interval. `series` are {name, place, curve}. */
function curveChart(measure, event, series, times) {
  const { index } = measure;
  const axis = axisOf(series.flatMap(({ curve }) => [...curve.mean[index], ...curve.low[index], ...curve.high[index]]), measure);
  const [left, bottom] = [46, 180];
  const x = (time) => left + ((WIDTH - left - 10) * (time - times[0])) / (times.at(-1) - times[0]);
  const y = (value) => bottom - (bottom - 30) * axis.share(value);
  const seconds = axisOf([times[0], times.at(-1)], {});
  const shapes = [
    ...axis.ticks.flatMap((tick) =>
      [svgLine(tick ? "grid" : "zero", left, y(tick), WIDTH - 10, y(tick)), svgText(axis.text(tick), left - 6, y(tick) + 4, { "text-anchor": "end" })]),
    ...seconds.ticks.filter((tick) => times[0] <= tick && tick <= times.at(-1)).flatMap((tick) =>
      [svgLine("zero", x(tick), tick ? bottom : 26, x(tick), bottom + 4), svgText(seconds.text(tick), x(tick), bottom + 17, { "text-anchor": "middle" })]),
    svgText(`Seconds from ${shortened(event, 190)}`, (left + WIDTH) / 2, bottom + 33, { "text-anchor": "middle" }),
  ];
  let [keyX, keyY] = [0, bottom + 54];
  for (const { name, place, curve } of series) {
    const [mean, low, high] = ["mean", "low", "high"].map((part) => curve[part][index]);
    const colour = SERIES[place % SERIES.length];
    const look = { fill: "none", stroke: colour, "stroke-width": 2, "stroke-dasharray": DASHES[place % DASHES.length] };
    const strips = times.slice(1).map((time, i) => isKnown(low[i]) && isKnown(low[i + 1])
      ? `M${x(times[i])} ${y(low[i])}V${y(high[i])}L${x(time)} ${y(high[i + 1])}V${y(low[i + 1])}z` : "");
    const words = shortened(name, WIDTH - 40);
    if (keyX && keyX + 30 + textWidth(words) > WIDTH) [keyX, keyY] = [0, keyY + 17];
    shapes.push(
      svg("path", { d: strips.join(""), fill: colour, opacity: 0.2 }),
      svg("path", { class: "mean", d: brokenLine(times.map((time, i) => isKnown(mean[i]) && [x(time), y(mean[i])])), ...look }),
      svg("path", { d: `M${keyX} ${keyY - 4}h24`, ...look }),
      svgText(words, keyX + 29, keyY, { class: "ink" }));
    keyX += 44 + textWidth(words);
  }
  return chart(WIDTH, keyY + 8, `${measure.title} around ${event}`, [chartTitle(measure.title), ...shapes]);
}
