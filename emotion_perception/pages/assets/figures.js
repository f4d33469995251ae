// What the reports' charts share: colours, axes, printing, and saving as SVG.

// Okabe and Ito's hues, and some of Tol's, that show on light and on dark.
const HUES = new Map(Object.entries({
  neutral: "#6f9fb8", happy: "#e69f00", sad: "#2f83c5", angry: "#d55e00", surprised: "#cc79a7",
  disgusted: "#009e73", scared: "#8f7be0", bored: "#999933", confused: "#56b4e9", curious: "#44aa99",
  contemptuous: "#cc6677", unknown: "#8b93a1",
}));
const FONT = "Arial, Helvetica, sans-serif";
const MARGIN = 8;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `12px ${FONT}`;
const textWidth = (words) => ruler.measureText(words).width;
const widest = (names) => names.reduce((most, name) => Math.max(most, textWidth(name)), 0);

/** `words`, cut short if they need more than `room` pixels. */
function shortened(words, room) {
  let kept = [...words].slice(0, room / 3);
  if (kept.join("") === words && textWidth(words) <= room) return words;
  while (kept.length && textWidth(`${kept.join("")}…`) > room) kept.pop();
  return `${kept.join("")}…`;
}

const svgText = (words, x, y, more = {}) => svg("text", { x, y, ...more }, words);
const svgLine = (name, x1, y1, x2, y2) => svg("line", { class: name, x1, y1, x2, y2 });
const chart = (width, height, label, children) =>
  filled(svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }), {}, children);

/** Call `draw(true)` before the page is printed, and `draw(false)` after. */
function onPrinting(draw) {
  onbeforeprint = () => draw(true);
  onafterprint = () => draw(false);
  matchMedia("print").onchange = ({ matches }) => draw(matches);
}

/** A button that saves what `make()` gives, a chart or a table, as an SVG in the light theme. */
function saveButton(name, make) {
  const onclick = () => {
    const figure = make().cloneNode(true);
    const sheet = document.body.appendChild(el("div", { class: "paper" }, figure));
    const drawing = framed(figure.matches("svg") ? withStyles(figure) : tableAsChart(figure));
    sheet.remove();
    // XML has no way to hold these characters.
    const text = new XMLSerializer().serializeToString(drawing).replace(/[\0-\x08\v\f\x0e-\x1f]/g, " ");
    download(`${name}.svg`, [text], "image/svg+xml");
  };
  return el("button", { class: "small", onclick, "aria-label": `Save ${name} as SVG` }, "SVG");
}

/** A computed colour as rgb(), which drawing programs read. */
function plainColour(colour) {
  if (!colour.startsWith("color(")) return colour;
  return `rgb(${colour.match(/[\d.]+(e-\d+)?/g).slice(0, 3).map((part) => Math.round(255 * part))})`;
}

/** Write the style sheet's effect into a chart's own attributes. */
function withStyles(figure) {
  for (const node of figure.querySelectorAll(":not(title, g)")) {
    const style = getComputedStyle(node);
    const names = node.matches("text") ? ["font-size", "font-weight", "font-style"] : ["stroke", "stroke-width", "stroke-dasharray"];
    for (const name of ["fill", "opacity", ...names]) node.setAttribute(name, plainColour(style.getPropertyValue(name)));
  }
  for (const node of figure.querySelectorAll("[class], [style]")) ["class", "style"].forEach((name) => node.removeAttribute(name));
  return figure;
}

/** Give a chart its size, its font and a white ground with a margin. */
function framed(figure) {
  const { width, height } = figure.viewBox.baseVal;
  const box = { x: -MARGIN, y: -MARGIN, width: width + 2 * MARGIN, height: height + 2 * MARGIN };
  figure.prepend(svg("rect", { ...box, fill: "#fff" }));
  const viewBox = Object.values(box).join(" ");
  return filled(figure, { viewBox, width: box.width, height: box.height, "font-family": FONT }, []);
}

/** Trace the boxes and the text of a table, as the browser has laid them out. */
function tableAsChart(figure) {
  const frame = figure.getBoundingClientRect();
  const place = (box) => ({ x: box.x - frame.x, y: box.y - frame.y, width: box.width, height: box.height });
  const shapes = [];
  for (const node of figure.querySelectorAll("*")) {
    const [style, box] = [getComputedStyle(node), place(node.getBoundingClientRect())];
    const fill = plainColour(style.backgroundColor);
    if (!fill.startsWith("rgba")) shapes.push(svg("rect", { ...box, fill, opacity: style.opacity, rx: parseFloat(style.borderRadius) }));
    if (style.outlineStyle !== "none") shapes.push(svg("rect", { ...box, fill: "none", stroke: style.outlineColor, rx: 5 }));
    for (const [side, x] of [["Left", box.x], ["Right", box.x + box.width]]) {
      const dashes = { solid: "none", dashed: "5 4" }[style[`border${side}Style`]];
      const stroke = { stroke: style[`border${side}Color`], "stroke-width": style[`border${side}Width`], "stroke-dasharray": dashes };
      if (dashes) shapes.push(svg("line", { x1: x, x2: x, y1: box.y, y2: box.y + box.height, ...stroke }));
    }
    for (const text of [...node.childNodes].filter((child) => child instanceof Text && child.data.trim())) {
      const range = new Range();
      range.selectNode(text);
      const { x, y, width, height } = place(range.getBoundingClientRect());
      const turn = style.writingMode === "horizontal-tb" ? 0 : -90;
      shapes.push(svgText(text.data, 0, "0.35em", {
        transform: `translate(${x + width / 2} ${y + height / 2}) rotate(${turn})`, "text-anchor": "middle",
        fill: style.color, "font-size": style.fontSize, "font-weight": style.fontWeight > 500 ? "bold" : "normal",
      }));
    }
  }
  return chart(Math.ceil(frame.width), Math.ceil(frame.height), "", shapes);
}
