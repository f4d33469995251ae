"""What every method offers, so that pipeline, training and evaluation know none of them by name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.models.predictor import Predictor, Probabilities
from emotion_perception.points.clip import Clip
from emotion_perception.points.names import Modality
from emotion_perception.settings import Settings

Arrays = dict[str, NDArray[Any]]
"""All that a method has learned."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled clips to learn from, in the order in which each person gave them."""

    clips: Sequence[Clip]
    labels: tuple[str, ...]
    classes: NDArray[np.int64]
    """Each clip's place in `labels`. Every label occurs."""
    people: NDArray[np.int64]
    groups: NDArray[np.int64]
    """What inner cross-validation keeps together: each person, or each clip."""

    @property
    def modality(self) -> Modality:
        return self.clips[0].modality


@dataclass(frozen=True)
class Method(Settings, ABC):
    """A way to learn, with its settings. What it learns is kept apart, as `Arrays`."""

    name: ClassVar[str]
    made_for: ClassVar[Modality]
    """What it learns from when recordings hold both modalities, unless told otherwise."""
    former_settings: ClassVar[Mapping[str, Any]] = {}
    """For each setting that older model files lack, the value that gives their results."""

    @property
    def note(self) -> str:
        """What a user of its models must know. It is written into the model file."""
        return ""

    @abstractmethod
    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        """Learn. The returned method has a value for each setting that was left to be chosen."""

    def sweep(self, modality: Modality) -> Sequence[Mapping[str, Any]]:
        """The settings that its paper compares."""
        return ({},)

    @abstractmethod
    def points_used(self, modality: Modality) -> tuple[str, ...]:
        """The named points that it looks at."""

    @abstractmethod
    def predictor(self, modality: Modality, arrays: Arrays) -> Predictor[Any]:
        """Check what `fit` learned, and prepare it for use."""


FramePredictor = Callable[[NDArray[np.float32]], Probabilities]


@runtime_checkable
class FrameMethod(Protocol):
    """A method that classifies each frame by a row of features, so can be evaluated by frame."""

    def frame_features(
        self, examples: Examples, frames: Sequence[NDArray[np.int64]]
    ) -> NDArray[np.float32]:
        """The features of the given frames of each clip: (frames in all, features)."""

    def fit_frames(
        self, features: NDArray[np.float32], classes: NDArray[np.int64], modality: Modality
    ) -> FramePredictor:
        """Learn from single frames."""


def check_shapes(arrays: Arrays, **shapes: tuple[int | str, ...]) -> None:
    """Refuse arrays that do not fit together, since kernels do not check their bounds.

    A word in a shape stands for any size above 0, but the same one throughout.
    """
    sizes: dict[int | str, int] = {}
    for name, shape in shapes.items():
        if name not in arrays:
            raise ModelError(f"its array {name!r} is missing")
        found = arrays[name].shape
        wanted = tuple(
            size if isinstance(size, int) else sizes.setdefault(size, actual or 1)
            for size, actual in zip(shape, found, strict=False)
        )
        if found != wanted or len(found) != len(shape):
            raise ModelError(f"its array {name!r} has the wrong shape, {found}")
