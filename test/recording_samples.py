"""Small recordings whose every value is known, for the readers' and writers' tests."""

import numpy as np

from emotion_perception.pipeline.results import Emotion
from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.layouts import BVH, FACE_68, KINECT_V1, KINECT_V2
from emotion_perception.points.names import BODY_POINTS
from emotion_perception.recordings import ReadOptions, open_recording

TODAY_NS = 1_790_000_000_123_456_789
STEP_NS = 33_333_333

_ARM = [(0.18, -0.45, 0), (0.22, -0.18, 0), (0.24, 0.05, -0.05), (0.24, 0.13, -0.06)]
_LEG = [(0.09, 0.05, 0), (0.1, 0.46, 0), (0.1, 0.85, 0), (0.1, 0.9, -0.12)]


def standing():
    """A Kinect v1 skeleton that faces the sensor from 2.5 m, in optical axes."""
    trunk = [(0, 0, 0), (0, -0.15, 0), (0, -0.5, 0), (0, -0.69, 0)]
    limbs = [(side * x, y, z) for limb in (_ARM, _LEG) for side in (1, -1) for x, y, z in limb]
    return (np.array(trunk + limbs) + np.array([0.125, 0.25, 2.5])).astype(np.float32)


def in_image(layout):
    """`standing` as a 2D tracker of this layout sees it in an image of 1280x720: (points, 2)."""
    body = dict(zip(BODY_POINTS, standing()[:, :2], strict=False))
    points = np.tile(body["head"], (len(layout.points), 1))
    for name, source in sorted(layout.named.items(), key=lambda item: isinstance(item[1], int)):
        if name in body and name != "spine":
            points[np.array(source)] = body[name]
    return points.astype(float) * 300 + (600, 250)


def as_kinect_writes(optical):
    return optical * np.array([-1, -1, 1], dtype=np.float32)


def points_table(times=(0, 0.05, 0.1), scale=1):
    """The header and rows of a points CSV of `standing`."""
    header = ["time", *(f"{point}_{axis}" for point in KINECT_V1.points for axis in "xyz")]
    cells = [f"{value:.4f}" for value in as_kinect_writes(standing()).ravel() * scale]
    return [header, *([str(time), *cells] for time in times)]


def save(path, rows, delimiter=","):
    path.write_text("".join(delimiter.join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read(path, **options):
    return list(open_recording(path, ReadOptions(**options)).frames())


def person(person_id, layout, space, seed, confident=False):
    random = np.random.default_rng(seed)
    positions = random.normal(size=(len(layout.points), 3)).astype(np.float32)
    if space == "image":
        positions[:, 2] = 0
    positions[3] = np.nan
    confidences = random.random(len(positions), dtype=np.float32) if confident else None
    optional = {
        "embedding": random.normal(size=5 + seed % 7) if layout.modality == "face" else None,
        "box": np.sort(random.random(4)) if seed % 3 else None,
        "head": random.normal(size=3) if space != "metric" and seed % 4 != 1 else None,
    }
    given = {name: np.float32(values) for name, values in optional.items() if values is not None}
    return TrackedPoints(person_id, layout, space, positions, confidences, **given)


def varied_frames(start_ns=TODAY_NS, count=6):
    """Everything that a writer must keep: layouts, spaces, odd ids, nobody, and the end."""
    frames = []
    for index in range(count):
        stamp_ns = start_ns + index * STEP_NS
        bodies = (
            person("=1+1", KINECT_V2, "metric", index, confident=True),
            person(' <b>, "é"\n', BVH, "relative", index),
            person("", KINECT_V1, "image", index),
        )
        faces = (person("=1+1", FACE_68, "image", index, confident=index == 3),)
        up = np.float32([0, -0.8, 0.6]) if index % 2 else None
        frames.append(Frame("body", stamp_ns, bodies[: (index + 1) % 4], "depth", up=up))
        frames.append(Frame("face", stamp_ns, faces[: index % 2], "@colour"))
    end_ns = start_ns + count * STEP_NS
    return [*frames, *(Frame(name, end_ns, end_of_stream=True) for name in ("body", "face"))]


def described(frames):
    """Frames as plain values that `==` can compare."""

    arrays = ("positions", "confidences", "embedding", "box", "head")

    def plain(values):
        return None if values is None else np.nan_to_num(values, nan=-999).tolist()

    return [
        (
            *(frame.modality, frame.stamp_ns, frame.frame_id, frame.end_of_stream, frame.sequence),
            plain(frame.up),
            [
                (p.id, p.layout, p.space, *(plain(getattr(p, name)) for name in arrays))
                for p in frame.people
            ],
        )
        for frame in frames
    ]


def emotion(stamp_ns=TODAY_NS, label="=1+1"):
    return Emotion(
        *(stamp_ns, stamp_ns - 500_000_000, "camera", "+7", True, (0.5, -0.25, 2.0), "fused"),
        *(label, 0.75, (label, "sad"), (0.75, 0.25), float("nan"), -0.5),
    )
