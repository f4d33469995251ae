"""One network with the shapes that it reads: how it is trained, and how it predicts."""

from __future__ import annotations

from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.network import Layers, Rows, fit_network, logits_of
from emotion_perception.models.learning.selection import (
    Indices,
    Scores,
    calibrate,
    inner_folds,
    softmax,
)
from emotion_perception.models.method import Arrays, Examples, check_shapes
from emotion_perception.models.shape_net.baseline import (
    FULL_CONTRAST,
    RunningBaseline,
    fit_expressions,
    rest_of,
)
from emotion_perception.models.shape_net.space import Scheme, ShapeSpace, fit_space

_MIN_ROWS = 1024
"""An epoch takes one frame from each clip, or as many more as make this number."""

_AUGMENTATIONS = 20_000
_ENOUGH_HELD_OUT = 2000
_TEACHER_FRAMES = 16
_TEACHER_SHARE = 0.7


class ShapeHead:
    """A trained network for one scheme of points."""

    def __init__(self, scheme: Scheme, arrays: Arrays) -> None:
        self.space = ShapeSpace(scheme, arrays)
        size = self.space.size
        check_shapes(arrays, expressions=("labels", size), discriminant=(size, "labels"))
        labels = len(arrays["expressions"])
        # Models of format 1 have none of these.
        usual = {"prior": np.zeros(labels), "full_contrast": np.array(FULL_CONTRAST)}
        arrays = {"rest": np.zeros(size)} | usual | arrays
        check_shapes(arrays, rest=(size,), prior=(labels,), full_contrast=())
        if not arrays["full_contrast"] > 0:
            raise ModelError("its full_contrast is not positive")
        self._expressions = [
            arrays[name].astype(np.float32) for name in ("expressions", "discriminant", *usual)
        ]
        self.rest = arrays["rest"].astype(np.float32)
        """The components of the average person at rest."""
        self.max_ood = scheme.max_ood
        self._layers = []
        for name in takewhile(arrays.__contains__, (f"layer{index}" for index in count())):
            check_shapes(arrays, **{name: (size + 1, "outputs")})
            self._layers.append(arrays[name].astype(np.float32))
            size = arrays[name].shape[1]
        if not self._layers or size != labels:
            raise ModelError("its network does not end in its labels")
        self.label_count = size

    def new_baseline(self) -> RunningBaseline:
        """The baseline of a person who has not been seen yet."""
        return RunningBaseline(*self._expressions)

    def logits(self, rows: Rows) -> Rows:
        """From (rows, components) to (rows, labels)."""
        return logits_of(self._layers, rows)

    def trust(self, ood: Rows) -> Scores:
        """From 1 for a shape like those it was trained on, to 0 for one that is unlike any."""
        return 1 / (1 + np.square(np.square(ood.astype(np.float64) / (2 * self.max_ood))))


class FittedHead(NamedTuple):
    """What `fit_head` learned."""

    arrays: Arrays
    held_out: Scores
    """(clips, labels): a frame's logits from a network that never saw its clip, or NaN."""


def fit_head(
    scheme: Scheme,
    examples: Examples,
    width: int,
    epochs: int,
    balance: float,
    votes: Rows | None = None,
) -> FittedHead | None:
    """Train and calibrate. None if, for some label, no clip has the scheme's points.

    `votes` (clips, labels) are soft labels that sum to 1, to learn in place of the classes.
    """
    random = np.random.default_rng(0)
    frames = np.concatenate([clip.positions for clip in examples.clips])
    owners = np.repeat(np.arange(len(examples.clips)), [len(c.positions) for c in examples.clips])
    if (arrays := fit_space(scheme, frames, random)) is None:
        return None
    if scheme.outline:
        frames[random.random(len(frames)) < 0.5, :, 2] = 0  # as 2D trackers see them
    space = ShapeSpace(scheme, arrays)
    rows, ood = space.transform(frames)
    rows, owners = rows[np.isfinite(ood)], owners[np.isfinite(ood)]
    clips, lengths = np.unique(owners, return_counts=True)
    classes = examples.classes[clips]
    if len(np.unique(classes)) < len(examples.labels):
        return None
    shares = np.eye(len(examples.labels))[examples.classes] if votes is None else votes
    offsets = space.random_offsets(_AUGMENTATIONS, random)
    training = _TrainingSet(rows, lengths, shares[clips].astype(np.float32), offsets)
    width = min(width, 2 * space.size)

    held_out = np.full((len(examples.clips), len(examples.labels)), np.nan)
    for train, test in inner_folds(classes, examples.groups[clips]):
        layers = training.distil(train, width, epochs)
        held_out[clips[test]] = logits_of(layers, training.draw(test))
        if np.isfinite(held_out[:, 0]).sum() >= _ENOUGH_HELD_OUT:
            break
    layers = training.distil(np.arange(len(clips)), width, epochs)
    factor = calibrate(held_out, examples.classes)[0]
    arrays["prior"] = ((1 - balance) * np.log(np.bincount(classes))).astype(np.float32)
    layers[-1] *= factor
    layers[-1][-1] += arrays["prior"]

    drawn = training.repeated(np.arange(len(clips)))
    arrays |= fit_expressions(training.draw(drawn), classes[drawn])
    arrays["rest"] = rest_of(arrays["expressions"], examples.labels)
    arrays |= {f"layer{index}": layer for index, layer in enumerate(layers)}
    return FittedHead(arrays, factor * held_out + arrays["prior"])


class _TrainingSet:
    """The training clips, as rows of components."""

    def __init__(self, rows: Rows, lengths: Indices, truth: Rows, offsets: Rows) -> None:
        self._rows, self._lengths, self._truth, self._offsets = rows, lengths, truth, offsets
        self._starts = np.cumsum(lengths) - lengths
        self._random = np.random.default_rng(0)

    def repeated(self, clips: Indices) -> Indices:
        """These clips, repeated to fill an epoch."""
        return np.tile(clips, -(-_MIN_ROWS // len(clips)))

    def draw(self, clips: Indices) -> Rows:
        """A random frame of each of these clips, as a random tracker would give it."""
        frames = self._starts[clips] + self._random.integers(self._lengths[clips])
        trackers = self._random.integers(len(self._offsets), size=len(clips))
        return np.asarray(self._rows[frames] + self._offsets[trackers])

    def distil(self, clips: Indices, width: int, epochs: int) -> Layers:
        """Train a network on these clips. To it, all labels are equally likely at first.

        A teacher network's logits are averaged over each clip. The student, which is kept, learns
        to say as much from one frame. This distillation also softens wrong labels.
        """
        clips, widths = self.repeated(clips), (width, width // 2)
        truth = self._truth[clips]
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
