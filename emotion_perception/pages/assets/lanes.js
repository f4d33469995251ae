// Draws people's verdicts and movements along time. Each label has a row, so colour only helps.

const GUTTER = 124;
const ROW = 19;
const AXIS = 22;
const TICKS_S = [0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
// Okabe and Ito's hues, and some of Tol's, that show on light and on dark.
const HUES = new Map(Object.entries({
  neutral: "#6f9fb8", happy: "#e69f00", sad: "#2f83c5", angry: "#d55e00", surprised: "#cc79a7",
  disgusted: "#009e73", scared: "#8f7be0", bored: "#999933", confused: "#56b4e9", curious: "#44aa99",
  contemptuous: "#cc6677", unknown: "#8b93a1",
}));
const hueOf = (label) => HUES.get(label) ?? [...HUES.values()][(data.labels.indexOf(label) + 1) % (HUES.size - 1)];

function clockText(seconds, digits = 0) {
  const size = Number(Math.abs(seconds).toFixed(digits));
  const rest = (size % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  const [hours, minutes] = [Math.floor(size / 3600), Math.floor(size / 60) % 60];
  return `${seconds < 0 ? "−" : ""}${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${rest}`;
}

/** The place of the first of `spans`, which are in order, that ends after `time`. */
function firstAfter(spans, time) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

const rowsOf = (person) => [...person.labels, ...(person.hasBody ? [null] : [])];

/** Draw `people` from `from` to `to` seconds, with a line at `time`. */
function drawLanes(canvas, people, from, to, time) {
  canvas.style.height = `${people.reduce((sum, person) => sum + ROW * (rowsOf(person).length + 1.4), AXIS)}px`;
  const { pen, width, height, colour } = easel(canvas);
  const x = (seconds) => GUTTER + ((clamp(seconds, from, to) - from) / (to - from)) * (width - GUTTER - 2);
  const paint = (fill, ...box) => ((pen.fillStyle = fill), pen.fillRect(...box));
  const write = (words, left, top, fill, weight = "", room = GUTTER - 16) => {
    pen.font = `${weight} 12px system-ui, sans-serif`;
    pen.fillStyle = colour(fill);
    while (pen.measureText(words).width > room && words.length > 1) words = `${words.slice(0, -2)}…`;
    pen.fillText(words, left, top + 14);
  };
  const bar = ({ start, end }, top, share, fill) => {
    const [left, tall] = [Math.round(x(start)), Math.max(2, share * (ROW - 2))];
    paint(fill, left, top + ROW - tall, Math.max(Math.round(x(end)) - left, 1), tall);
  };

  const rough = (to - from) / Math.max((width - GUTTER) / 80, 1);
  const tick = TICKS_S.find((step) => step >= rough) ?? Math.ceil(rough / 3600) * 3600;
  for (let index = Math.ceil(from / tick); index * tick < to; index++) {
    paint(colour("line"), x(index * tick), 4, 1, height);
    if (x(index * tick) < width - 50) write(clockText(index * tick, tick < 1 ? 1 : 0), x(index * tick) + 4, 0, "soft");
  }
  let top = AXIS;
  for (const person of people) {
    const rows = rowsOf(person);
    const rowTop = (label) => top + ROW * (rows.indexOf(label) + 1);
    paint(colour("page"), 0, top, width, ROW);
    write(person.name, 4, top, "ink", "bold", width);
    for (const label of rows) {
      write(label ?? "movements", 12, rowTop(label), label ? "ink" : "soft", label ? "" : "italic");
      paint(colour("line"), GUTTER, rowTop(label) + ROW, width, 0.5);
    }
    for (let i = firstAfter(person.spans, from); person.spans[i]?.start < to; i++) {
      const span = person.spans[i];
      bar(span, rowTop(span.label), span.top[1] / 100, hueOf(span.label));
    }
    for (const [start, end] of person.movements) {
      if (end > from && start < to) bar({ start, end }, rowTop(null) - 3, 0.5, colour("ink"));
    }
    top += ROW * (rows.length + 1.4);
  }
  paint(colour("ink"), x(time) - 1, AXIS - 4, 2, height);
}
