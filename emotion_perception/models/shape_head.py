"""One network with the shapes that it reads: how it is trained, and how it judges."""

from __future__ import annotations

from itertools import count, takewhile

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.adapting.baseline import Baseline, fit_expressions
from emotion_perception.models.learning.network import Layers, Rows, fit_network, logits_of
from emotion_perception.models.learning.selection import Indices, calibrate, inner_folds, softmax
from emotion_perception.models.method import Arrays, Examples, check_shapes
from emotion_perception.models.predictor import Probabilities
from emotion_perception.models.shape_space import Scheme, ShapeSpace, fit_space

_MIN_ROWS = 1024
"""An epoch takes one frame from each clip, or as many more as make this number."""

_IMAGINED_TRACKERS = 20_000
_ENOUGH_HELD_OUT = 2000
_TEACHER_FRAMES = 16
_TEACHER_SHARE = 0.7


class Head:
    """A trained network, ready to judge."""

    def __init__(self, scheme: Scheme, arrays: Arrays) -> None:
        self.space = ShapeSpace(scheme, arrays)
        size = self.space.size
        check_shapes(arrays, expressions=("labels", size), discriminant=(size, "labels"))
        self._expressions = [arrays[n].astype(np.float32) for n in ("expressions", "discriminant")]
        self.usual = scheme.usual
        self._layers = []
        for name in takewhile(arrays.__contains__, (f"layer{index}" for index in count())):
            check_shapes(arrays, **{name: (size + 1, "outputs")})
            self._layers.append(arrays[name].astype(np.float32))
            size = arrays[name].shape[1]
        if not self._layers or size != len(arrays["expressions"]):
            raise ModelError("its network does not end in its labels")

    def baseline(self) -> Baseline:
        """Start getting to know a person."""
        return Baseline(*self._expressions)

    def judge(self, rows: Rows, strangeness: Rows) -> Probabilities:
        """From (rows, components) to (rows, labels). Unheard-of shapes get even odds."""
        trust = 1 / (1 + np.square(np.square(strangeness.astype(np.float64) / (2 * self.usual))))
        probabilities = softmax(logits_of(self._layers, rows).astype(np.float64))
        even = 1 / probabilities.shape[1]
        return np.asarray(even + trust[:, np.newaxis] * (probabilities - even))


def fit_head(
    scheme: Scheme, examples: Examples, width: int, epochs: int, balance: float
) -> Arrays | None:
    """Train and calibrate. None if, for some label, no clip has the scheme's points."""
    random = np.random.default_rng(0)
    frames = np.concatenate([clip.positions for clip in examples.clips])
    owners = np.repeat(np.arange(len(examples.clips)), [len(c.positions) for c in examples.clips])
    if (arrays := fit_space(scheme, frames, random)) is None:
        return None
    if scheme.outline:
        frames[random.random(len(frames)) < 0.5, :, 2] = 0  # as 2D trackers see them
    space = ShapeSpace(scheme, arrays)
    rows, strangeness = space.describe(frames)
    rows, owners = rows[np.isfinite(strangeness)], owners[np.isfinite(strangeness)]
    clips, lengths = np.unique(owners, return_counts=True)
    classes = examples.classes[clips]
    if len(np.unique(classes)) < len(examples.labels):
        return None
    lessons = _Lessons(rows, lengths, classes, space.random_offsets(_IMAGINED_TRACKERS, random))
    width = min(width, 2 * space.size)

    held_out: list[tuple[Rows, Indices]] = []
    for train, test in inner_folds(classes, examples.groups[clips]):
        layers = lessons.teach(train, width, epochs)
        held_out.append((logits_of(layers, lessons.draw(test)), classes[test]))
        if sum(len(truth) for _, truth in held_out) >= _ENOUGH_HELD_OUT:
            break
    layers = lessons.teach(np.arange(len(clips)), width, epochs)
    if held_out:
        logits, truth = map(np.concatenate, zip(*held_out, strict=True))
        layers[-1] *= calibrate(logits.astype(np.float64), truth)[0]
    layers[-1][-1] += (1 - balance) * np.log(np.bincount(classes))

    drawn = lessons.enough(np.arange(len(clips)))
    arrays |= fit_expressions(lessons.draw(drawn), classes[drawn])
    return arrays | {f"layer{index}": layer for index, layer in enumerate(layers)}


class _Lessons:
    """The training clips, as rows of components."""

    def __init__(self, rows: Rows, lengths: Indices, classes: Indices, offsets: Rows) -> None:
        self._rows, self._lengths, self._classes, self._offsets = rows, lengths, classes, offsets
        self._starts = np.cumsum(lengths) - lengths
        self._random = np.random.default_rng(0)

    def enough(self, clips: Indices) -> Indices:
        """These clips, repeated to fill an epoch."""
        return np.tile(clips, -(-_MIN_ROWS // len(clips)))

    def draw(self, clips: Indices) -> Rows:
        """A random frame of each of these clips, as a random tracker would give it."""
        frames = self._starts[clips] + self._random.integers(self._lengths[clips])
        trackers = self._random.integers(len(self._offsets), size=len(clips))
        return np.asarray(self._rows[frames] + self._offsets[trackers])

    def teach(self, clips: Indices, width: int, epochs: int) -> Layers:
        """Train a network on these clips. To it, all labels are equally likely at first.

        A first network sees each clip whole. The one that is kept learns to say as much from one
        frame, which also softens wrong labels.
        """
        clips, widths = self.enough(clips), (width, width // 2)
        truth = np.eye(self._classes.max() + 1, dtype=np.float32)[self._classes[clips]]
        teacher = fit_network(lambda: (self.draw(clips), truth), widths, epochs, 0.3, self._random)
        starts, lengths = self._starts[clips], self._lengths[clips]
        frames = (starts + lengths * step // _TEACHER_FRAMES for step in range(_TEACHER_FRAMES))
        logits = np.mean([logits_of(teacher, self._rows[each]) for each in frames], axis=0)
        targets = truth + _TEACHER_SHARE * (softmax(logits).astype(np.float32) - truth)
        layers = fit_network(
            lambda: (self.draw(clips), targets), widths, epochs, 0.15, self._random
        )
        layers[-1][-1] -= np.log(truth.mean(axis=0))
        return layers
