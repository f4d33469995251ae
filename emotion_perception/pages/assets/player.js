// Draws a person's body and face at any moment, from the reels that pages/reels.py packs.

const { rate, halfView, missing } = data.format;
const reelEnd = (reel) => reel.start + reel.frames / rate;

/** The reel's coordinates: all frames of one, then all frames of the next. */
async function unpack(reel) {
  const bytes = Uint8Array.from(atob(reel.changes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const values = new Int16Array(await new Response(stream).arrayBuffer());
  for (let i = 1; i < values.length; i++) if (i % reel.frames) values[i] += values[i - 1];
  return values;
}

/** The points that are known at `time`, by name, between the two nearest frames. */
function poseAt(reel, values, time) {
  const place = clamp((time - reel.start) * rate, 0, reel.frames - 1);
  const [before, after] = [Math.floor(place), Math.ceil(place)];
  const pose = new Map();
  data.format.points[reel.modality].forEach((name, index) => {
    const point = [0, 0, 0];
    for (let axis = 0; axis < reel.axes; axis++) {
      const first = (index * reel.axes + axis) * reel.frames;
      const [a, b] = [values[first + before], values[first + after]];
      if (a === missing || b === missing) return;
      point[axis] = a + (b - a) * (place - before);
    }
    pose.set(name, point);
  });
  return pose;
}

/** Trace a line through the points: straight for bones, a Catmull-Rom curve for features. */
function trace(pen, points, curved) {
  // Ends go on as a parabola would, so that an eyelid of three points is round.
  const beyond = ([a, b, c]) => a.map((value, axis) => 3 * (value - b[axis]) + c[axis]);
  pen.beginPath();
  points.forEach((to, i) => {
    if (!i || !curved || points.length < 3) return pen.lineTo(...to);
    const from = points[i - 1];
    const earlier = points[i - 2] ?? beyond(points);
    const later = points[i + 1] ?? beyond(points.toReversed());
    const handle = (at, a, b) => at.map((value, axis) => value + (b[axis] - a[axis]) / 6);
    pen.bezierCurveTo(...handle(from, earlier, to), ...handle(to, later, from), ...to);
  });
  pen.stroke();
}

function disc(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function drawPose(canvas, reel, pose, turn) {
  const { pen, width, height, colour } = easel(canvas);
  const isBody = reel.modality === "body";
  const scale = (Math.min(width, height) / (2 * halfView)) * (isBody ? 0.82 : 0.72);
  const angle = reel.axes === 3 ? (turn * Math.PI) / 180 : 0;
  const project = ([x, y, z]) => [x * Math.cos(angle) + z * Math.sin(angle), y];
  pen.translate(width / 2, height * (isBody ? 0.53 : 0.5));
  pen.scale(scale, scale);
  pen.lineCap = pen.lineJoin = "round";
  pen.lineWidth = isBody ? 11 : 6;
  for (const stroke of data.format.strokes[reel.modality]) {
    const points = stroke.filter((name) => pose.has(name)).map((name) => project(pose.get(name)));
    const side = isBody && stroke.at(-1).split("_").at(-1);
    pen.strokeStyle = pen.fillStyle = colour({ left: "accent", right: "second" }[side] ?? "ink");
    trace(pen, points, !isBody);
    if (isBody) points.slice(1).forEach((point) => disc(pen, point, 8));
  }
  const [head, left, right] = ["head", "shoulder_left", "shoulder_right"].map((name) => pose.get(name));
  if (head && left && right) {
    const shoulders = Math.hypot(...left.map((value, axis) => value - right[axis]));
    pen.strokeStyle = colour("ink");
    pen.fillStyle = colour("card");
    disc(pen, project(head), clamp(0.26 * shoulders, 14, 50));
    pen.stroke();
  }
}

/** One person's body and face, side by side in `element`. */
class Player {
  constructor(reels) {
    this.screens = ["body", "face"]
      .map((modality) => ({
        reels: reels.filter((reel) => reel.modality === modality),
        canvas: el("canvas", { role: "img", "aria-label": `The moving ${modality}` }),
      }))
      .filter((screen) => screen.reels.length);
    this.element = el("div", { class: "player" }, ...this.screens.map((screen) => screen.canvas));
  }

  /** Show the moment `time`, with a body turned by `turn` degrees. */
  async show(time, turn) {
    for (const screen of this.screens) {
      const reel = screen.reels.findLast((reel) => reel.start <= time + 2 / rate);
      if (!reel || time > reelEnd(reel) + 3 / rate) {
        easel(screen.canvas);
        continue;
      }
      if (screen.reel !== reel) Object.assign(screen, { reel, values: unpack(reel) });
      const values = await screen.values;
      if (screen.reel === reel) drawPose(screen.canvas, reel, poseAt(reel, values, time), turn);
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
