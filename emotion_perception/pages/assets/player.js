// Draws a person's body and face at any moment, from the animations that pages/animation.py packs.

const { rate, halfView, missing } = data.format;
const animationEnd = (animation) => animation.start + animation.frames / rate;

/** The animation's coordinates: all frames of one, then all frames of the next. */
async function unpack(animation) {
  const bytes = Uint8Array.from(atob(animation.changes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const values = new Int16Array(await new Response(stream).arrayBuffer());
  for (let i = 1; i < values.length; i++) if (i % animation.frames) values[i] += values[i - 1];
  return values;
}

/** The points that are known at `time`, by name, between the two nearest frames. */
function poseAt(animation, values, time) {
  const place = clamp((time - animation.start) * rate, 0, animation.frames - 1);
  const [before, after] = [Math.floor(place), Math.ceil(place)];
  const pose = new Map();
  data.format.points[animation.modality].forEach((name, index) => {
    const point = [0, 0, 0];
    for (let axis = 0; axis < animation.axes; axis++) {
      const first = (index * animation.axes + axis) * animation.frames;
      const [a, b] = [values[first + before], values[first + after]];
      if (a === missing || b === missing) return;
      point[axis] = a + (b - a) * (place - before);
    }
    pose.set(name, point);
  });
  return pose;
}

/** A path through the points: straight for bones, a Catmull-Rom curve for features. */
function trace(points, curved) {
  // Ends go on as a parabola would, so that an eyelid of three points is round.
  const beyond = ([a, b, c]) => a.map((value, axis) => 3 * (value - b[axis]) + c[axis]);
  const handle = (at, a, b) => at.map((value, axis) => value + (b[axis] - a[axis]) / 6);
  return points.map((to, i) => {
    if (!i || !curved || points.length < 3) return `${i ? "L" : "M"}${to}`;
    const from = points[i - 1];
    const earlier = points[i - 2] ?? beyond(points);
    const later = points[i + 1] ?? beyond(points.toReversed());
    return `C${handle(from, earlier, to)} ${handle(to, later, from)} ${to}`;
  }).join("");
}

function poseShapes(animation, pose, turn) {
  const isBody = animation.modality === "body";
  const angle = animation.axes === 3 ? (turn * Math.PI) / 180 : 0;
  const project = ([x, y, z]) => [x * Math.cos(angle) + z * Math.sin(angle), y];
  const disc = (name, [cx, cy], r) => svg("circle", { class: name, cx, cy, r });
  const shapes = data.format.strokes[animation.modality].flatMap((stroke) => {
    const points = stroke.filter((name) => pose.has(name)).map((name) => project(pose.get(name)));
    const side = isBody ? stroke.at(-1).split("_").at(-1) : "";
    const joints = isBody ? points.slice(1).map((point) => disc(side, point, 3)) : [];
    return [svg("path", { class: side, d: trace(points, !isBody) }), ...joints];
  });
  const [head, left, right] = ["head", "shoulder_left", "shoulder_right"].map((name) => pose.get(name));
  if (head && left && right) {
    const shoulders = Math.hypot(...left.map((value, axis) => value - right[axis]));
    shapes.push(disc("skull", project(head), clamp(0.26 * shoulders, 14, 50)));
  }
  return shapes;
}

/** One person's body and face, side by side in `element`. */
class Player {
  constructor(animations) {
    this.screens = ["body", "face"]
      .map((modality) => {
        // There is room above a body for its head.
        const [half, above] = modality === "body" ? [1.22 * halfView, 18] : [1.39 * halfView, 0];
        const viewBox = [-half, -half - above, 2 * half, 2 * half].join(" ");
        return {
          animations: animations.filter((animation) => animation.modality === modality),
          picture: svg("svg", { class: modality, viewBox, role: "img", "aria-label": `The moving ${modality}` }),
        };
      })
      .filter((screen) => screen.animations.length);
    this.element = el("div", { class: "player" }, ...this.screens.map((screen) => screen.picture));
  }

  /** Show the moment `time`, with a body turned by `turn` degrees. */
  async show(time, turn) {
    for (const screen of this.screens) {
      const animation = screen.animations.findLast((animation) => animation.start <= time + 2 / rate);
      if (!animation || time > animationEnd(animation) + 3 / rate) {
        screen.animation = null;
        screen.picture.replaceChildren();
        continue;
      }
      if (screen.animation !== animation) Object.assign(screen, { animation, values: unpack(animation) });
      const values = await screen.values;
      if (screen.animation !== animation) continue;
      screen.picture.replaceChildren(...poseShapes(animation, poseAt(animation, values, time), turn));
    }
  }
}

/** Call `step` with the seconds since its last call, at the rate of the screen. */
function animate(step) {
  let last = performance.now();
  requestAnimationFrame(function tick(now) {
    step(clamp((now - last) / 1000, 0, 0.25));
    last = now;
    requestAnimationFrame(tick);
  });
}
