// Draws people's labels and movements along time. Each label has a row, so colour only helps.

const GUTTER = 124;
const ROW = 19;
const AXIS = 22;
const TICKS_S = [0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
/** Past this many kinds, a robot's events share one row. */
const MAX_EVENT_ROWS = 6;

const hueOf = (label) => HUES.get(label) ?? [...HUES.values()][(data.labels.indexOf(label) + 1) % (HUES.size - 1)];

function clockText(seconds, digits = 0) {
  const size = Number(Math.abs(seconds).toFixed(digits));
  const rest = (size % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  const [hours, minutes] = [Math.floor(size / 3600), Math.floor(size / 60) % 60];
  return `${seconds < 0 ? "−" : ""}${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
}

/** The place of the last of `spans`, which are in order, that starts by `time`, or -1. */
function lastStarted(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].start > time) high = middle;
    else low = middle + 1;
  }
  return low - 1;
}

/** Where a time lies in a chart that is `width` pixels wide. */
const laneX = (seconds, { from, to, width }) => GUTTER + ((clamp(seconds, from, to) - from) / (to - from)) * (width - GUTTER - 3);

/** Chart the robot's `events` and `people`, over a `view` of `from` and `to` seconds and a `width`. */
function lanesChart(people, events, view) {
  const { from, to, width } = view;
  const x = (seconds) => Math.round(laneX(seconds, view));
  const [bands, marks, onsets] = [[], [], new Set()];
  let top = AXIS;
  const heading = (name) => {
    bands.push(svg("rect", { class: "band", y: top, width, height: ROW }));
    marks.push(svgText(shortened(name, 0.9 * width), 4, top + 14, { class: "bold" }));
    top += ROW;
  };
  /** A row of bars, each [start, end, share of the row's height]. */
  const row = (name, bars, look) => {
    const shapes = bars.filter(([start, end]) => end >= from && start <= to).map(([start, end, share]) => {
      const tall = Math.max(2, Math.round(share * (ROW - 2)));
      return `M${x(start)} ${top + ROW}v${-tall}h${Math.max(x(end) - x(start), 2)}v${tall}z`;
    });
    marks.push(
      filled(svgText(shortened(name, GUTTER - 16), 12, top + 14, { class: "ink" }), {}, [svg("title", {}, name)]),
      svgLine("grid", GUTTER, top + ROW, width, top + ROW),
      svg("path", { d: [...new Set(shapes)].join(""), ...look }));
    top += ROW;
  };

  const names = [...new Set(events.map(([, name]) => name))];
  if (events.length) heading("Robot");
  for (const name of names.length > MAX_EVENT_ROWS ? [null] : names) {
    const times = events.filter((event) => name === null || event[1] === name).map(([time]) => time);
    row(name ?? "events", times.map((time) => [time, time, 0.8]), { class: "event" });
    for (const time of times) if (from <= time && time <= to) onsets.add(x(time) + 1);
  }
  for (const person of people) {
    top += top > AXIS ? 7 : 0;
    heading(person.name);
    for (const label of person.labels) {
      const spans = person.spans.filter((span) => span.label === label);
      row(label, spans.map(({ start, end, top }) => [start, end, top[1] / 100]), { fill: hueOf(label) });
    }
    if (person.hasBody) row("movements", person.movements.map((span) => [...span, 0.45]), { class: "ink" });
  }

  const rough = (to - from) / Math.max((width - GUTTER) / 80, 1);
  const tick = TICKS_S.find((step) => step >= rough) ?? Math.ceil(rough / 3600) * 3600;
  const axis = [];
  for (let index = Math.ceil(from / tick); index * tick < to; index++) {
    const left = x(index * tick);
    axis.push(svgLine("grid", left, 4, left, top));
    if (left < width - 45) axis.push(svgText(clockText(index * tick, tick < 1 ? 1 : 0), left + 4, 14));
  }
  // Lines through everyone's rows help only while they stand apart.
  const guides = onsets.size > width / 25 ? [] : [...onsets].map((left) => svgLine("onset", left, AXIS + ROW, left, top));
  const label = "Each person's labels and movements over time. The table below sums them up.";
  return chart(width, top + 4, label, [...axis, ...bands, ...guides, ...marks]);
}
