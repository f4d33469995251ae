"""Draw face_skeleton.png from the tables that `sss_knn` uses. It needs matplotlib."""

from pathlib import Path

import matplotlib.pyplot as plt

from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS, skeleton
from emotion_perception.points import puppet
from emotion_perception.points.names import FACE_POINTS

at = dict(zip(FACE_POINTS, puppet.face(gape=0.4)[:, :2] * 1000, strict=True))
figure, axes = plt.subplots(figsize=(5.6, 4.6), layout="constrained")
for side in ("left", "right"):
    eye = [at[f"{part}_{side}"] for part in ("eye_inner", "lid_upper", "eye_outer", "lid_lower")]
    axes.fill(*zip(*eye, strict=True), color="0.88")
mouth = [at[name] for name in ("mouth_corner_left", "lip_upper", "mouth_corner_right", "lip_lower")]
axes.fill(*zip(*mouth, strict=True), color="0.88")

parents = skeleton("face")
for name in DEFAULT_POINTS["face"]:
    if name in parents:
        # Edges down the middle are bowed, since they would hide each other.
        bow = {"chin": 0.12, "lip_upper": -0.1, "lip_lower": 0.25}.get(name, 0)
        edge = {"arrowstyle": "-", "color": "#0072b2", "connectionstyle": f"arc3,rad={bow}"}
        axes.annotate("", at[name], at[parents[name]], arrowprops=edge)
    axes.plot(*at[name], "o", color="#d55e00", zorder=5)
    if not name.endswith("_right"):
        sided = name.endswith("_left")
        height = at[name][1] + {"brow_inner_left": 10, "nose_wing_left": -9}.get(name, 0)
        axes.annotate(
            name,
            at[name],
            (66 if sided else -66, height + 4 * (name == "nose_top")),
            ha="left" if sided else "right",
            va="center",
            arrowprops={"arrowstyle": "-", "color": "0.6", "linestyle": ":"},
        )
axes.set(aspect="equal", xlim=(-105, 125), ylim=(-132, 40))
axes.axis("off")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
