"""Small networks that read each moment's shape, from any tracker, and adapt to the person."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.adapting.baseline import Baseline
from emotion_perception.models.learning.network import Rows
from emotion_perception.models.method import Arrays, Examples, Method
from emotion_perception.models.predictor import Predictor, Probabilities, Stream
from emotion_perception.models.shape_head import Head, fit_head
from emotion_perception.models.shape_space import Scheme
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Points, frame_count
from emotion_perception.points.names import FACE_POINTS, TRUNK_AND_ARMS, Modality
from emotion_perception.settings import setting

# Nothing on the skin marks the cheek or the jaw, so each tracker means another place by them.
_LANDMARKS = tuple(name for name in FACE_POINTS if not name.startswith(("skin", "cheek", "jaw")))

_SCHEMES: dict[Modality, dict[str, Scheme]] = {
    "face": {
        # The tracker's faintest traces say a lot, but filtering or rounding spoils them.
        "exact_mesh": Scheme("face", FACE_POINTS, offset=0, floor=5e-4, usual=1.4, components=380),
        "mesh": Scheme("face", FACE_POINTS, offset=0.002, floor=0.006, usual=4.5, components=96),
        "landmarks": Scheme("face", _LANDMARKS, offset=0.02, floor=0.003, usual=6, outline=True),
    },
    "body": {"joints": Scheme("body", TRUNK_AND_ARMS, offset=0.03, floor=0.03, usual=6)},
}
"""The heads of a model, from the most exacting to the most forgiving."""

_GLANCE = frame_count(0.2)
"""Frames that are judged as one."""

_MOMENT = frame_count(1.0)
"""Frames that are remembered as one, which a blink hardly changes."""


@dataclass(frozen=True)
class ShapeNet(Method):
    """Judges shape alone, not movement, and so can learn from still images."""

    name: ClassVar = "shape_net"
    made_for: ClassVar[Modality] = "face"

    width: int = setting(128, "The most units in the first of two hidden layers", between=(2, 2048))
    epochs: int = setting(30, "Passes over the clips, a frame of each", between=(1, 1000))
    balance: float = setting(
        1.0, "1 makes all labels equally likely at first; 0 keeps their shares", between=(0, 1)
    )
    adapt: bool = setting(True, "Whether to learn each person's own baseline while watching")

    presets: ClassVar = {"large": {"width": 512, "epochs": 90, "balance": 0.4}}

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        return FACE_POINTS if modality == "face" else TRUNK_AND_ARMS

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        arrays: Arrays = {}
        for name, scheme in _SCHEMES[examples.modality].items():
            head = fit_head(scheme, examples, self.width, self.epochs, self.balance)
            arrays |= {f"{name}.{key}": array for key, array in (head or {}).items()}
        if head is None:
            raise ModelError(f"for some label, no clip shows enough of a {examples.modality}")
        return self, arrays

    def predictor(self, modality: Modality, arrays: Arrays) -> ShapeNetPredictor:
        heads = []
        for name, scheme in _SCHEMES[modality].items():
            own = {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{name}.")}
            if own or not scheme.components:
                heads.append(Head(scheme, own))
        return ShapeNetPredictor(heads, self.adapt)


class ShapeNetPredictor(Predictor[list[Baseline]]):
    """A fitted `ShapeNet`. Its adaptation is a baseline for each head."""

    def __init__(self, heads: Sequence[Head], adapt: bool) -> None:
        self._heads, self._adapt = heads, adapt

    def new_adaptation(self) -> list[Baseline] | None:
        return [head.baseline() for head in self._heads] if self._adapt else None

    def predict_proba(
        self, clip: Clip, adaptation: list[Baseline] | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        if adaptation and learn:
            self.learn(clip.positions, adaptation)
        return self.judge(clip.positions, adaptation, 0)[1]

    def stream(self, adaptation: list[Baseline] | None = None, *, learn: bool = True) -> Stream:
        return _ShapeStream(self, adaptation, learn)

    def judge(
        self, frames: Points, baselines: list[Baseline] | None, first: int
    ) -> tuple[int, Probabilities | None]:
        """Use the first head to which most frames look usual, or else the last."""
        for place in range(first, len(self._heads)):
            rows, strangeness = self._heads[place].space.describe(frames)
            if 2 * np.count_nonzero(strangeness <= self._heads[place].usual) > len(frames):
                break
        readable = np.isfinite(strangeness)
        if not readable.any():
            return place, None
        glances = _means(rows[readable], _GLANCE) - (baselines[place].offset if baselines else 0)
        judged = self._heads[place].judge(glances, _means(strangeness[readable], _GLANCE))
        return place, judged.sum(axis=0) / len(judged)

    def learn(self, frames: Points, baselines: list[Baseline]) -> None:
        """Update each head's baseline."""
        for head, baseline in zip(self._heads, baselines, strict=True):
            rows, strangeness = head.space.describe(frames)
            if len(rows := rows[strangeness <= 2 * head.usual]):
                baseline.watch(_means(rows, _MOMENT))


class _ShapeStream:
    def __init__(
        self, predictor: ShapeNetPredictor, baselines: list[Baseline] | None, learn: bool
    ) -> None:
        self._predictor, self._baselines, self._learn = predictor, baselines, learn
        self._recent: deque[Points] = deque(maxlen=_MOMENT)
        self._followed = 0
        self._place = 0
        """The head that suited the stream last. Those before it are tried again each moment."""

    def update(self, clip: Clip) -> None:
        for frame in clip.positions:
            self._recent.append(frame)
            self._followed += 1
            if self._followed % _MOMENT == 0:
                if self._baselines and self._learn:
                    self._predictor.learn(np.array(self._recent), self._baselines)
                self._place = 0

    def predict_proba(self) -> Probabilities | None:
        if not self._recent:
            return None
        glance = np.array(list(self._recent)[-_GLANCE:])
        self._place, probabilities = self._predictor.judge(glance, self._baselines, self._place)
        return probabilities


def _means(rows: Rows, length: int) -> Rows:
    """Average over consecutive runs of about this length."""
    if len(rows) <= length:
        return rows.sum(axis=0, keepdims=True) / len(rows)
    return np.array([run.mean(axis=0) for run in np.array_split(rows, round(len(rows) / length))])
