"""The built-in recording. It is generated: a puppet acts, and no real person is in it."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame, Points, TrackedPoints
from emotion_perception.points.layouts import FACE_MESH, KINECT_V2
from emotion_perception.points.names import JOINT

ACTS = ("sad", "surprised", "happy", "angry")
ACT_S = 4.0

_FPS = 30
_JITTER_M = {"body": 0.002, "face": 0.0002}


def act(emotion: str, time_s: float) -> tuple[Points, Points]:
    """The puppet's named body and face points, `time_s` into one of `ACTS`."""
    # Rest, go into the pose, hold it, and come back.
    level = float(np.interp(time_s, (0.6, 1.2, 3.0, 3.7), (0, 1, 1, 0)))
    level = level * level * (3 - 2 * level)
    beat = level * math.sin(2 * math.pi * 1.8 * time_s)
    if emotion == "happy":
        arms = 8 + 115 * level + 20 * beat
        body = puppet.body(arms_out_deg=arms, elbows_deg=10 + 30 * level, nod_deg=-12 * level)
        return body, puppet.face(smile=level)
    if emotion == "sad":
        body = puppet.body(lean_deg=14 * level, nod_deg=40 * level, arms_forward_deg=18 * level)
        return body, puppet.face(pout=1.3 * level)
    if emotion == "surprised":
        body = puppet.body(lean_deg=-10 * level, elbows_deg=10 + 120 * level)
        return body, puppet.face(brow_raise=level, gape=level)
    body = puppet.body(
        lean_deg=12 * level,
        arms_forward_deg=(10 * level, 50 * level + 25 * beat),
        elbows_deg=(10 + 70 * level, 10 + 60 * level - 45 * beat),
    )
    return body, puppet.face(frown=level)


def demo_frames(seconds: float = len(ACTS) * ACT_S) -> Iterator[Frame]:
    """One puppet goes through `ACTS` in turn, as a Kinect v2 and a face mesh would see it."""
    random = np.random.default_rng(0)
    for index in range(round(seconds * _FPS)):
        turn, time_s = divmod(index / _FPS, ACT_S)
        body, face = act(ACTS[int(turn) % len(ACTS)], time_s)
        face = face + body[JOINT["nose"]] - (0, -0.03, 0.04)
        for layout, named in ((KINECT_V2, body), (FACE_MESH, face)):
            noise = random.normal(0, _JITTER_M[layout.modality], named.shape)
            positions = puppet.in_layout(puppet.placed(named + noise), layout)
            person = TrackedPoints("puppet", layout, "metric", positions)
            yield Frame(
                layout.modality, NS_PER_S + index * NS_PER_S // _FPS, (person,), "generated"
            )
