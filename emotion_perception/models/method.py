"""What every method offers, so that pipeline, training and evaluation know none of them by name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.points.frames import Points, Space, frame_count
from emotion_perception.points.names import Modality
from emotion_perception.settings import Settings

Arrays = dict[str, NDArray[Any]]
"""All that a method has learned."""

Probabilities = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Clip:
    """One person's named points, cleaned and evenly spaced at `RATE_HZ`."""

    modality: Modality
    positions: Points
    """(frames, named points, 3) in optical axes."""
    space: Space = "metric"
    jitter: float = 0.0
    """The sensor's noise, as the cleaner measured it."""
    windows: tuple[slice, ...] = ()
    """Where the segmenter would cut a body's clip live, so that methods can train on the same."""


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


class Reader(ABC):
    """Reads one person. It may adapt to them, but only from what it has been shown so far."""

    context_frames = 0
    """Live, a shorter movement is read with what led up to it, this many frames in all."""

    @abstractmethod
    def read(self, clip: Points, *, final: bool = True) -> Probabilities | None:
        """Judge a clip (frames, named points, 3). None if too little of the person is in it.

        A clip that is not `final` comes again, longer.
        """

    @abstractmethod
    def follow(self, frames: Points) -> None:
        """Take the next frames of an unbroken stream."""

    @abstractmethod
    def verdict(self) -> Probabilities | None:
        """Judge the stream as it stands now."""


class WindowReader(Reader):
    """Reads a stream as a sliding window, for methods that judge clips."""

    def __init__(self, window_s: float) -> None:
        self._window: deque[Points] = deque(maxlen=frame_count(window_s))

    def follow(self, frames: Points) -> None:
        self._window.extend(frames)

    def verdict(self) -> Probabilities | None:
        return self.read(np.array(self._window), final=False) if self._window else None


@dataclass(frozen=True)
class Method(Settings, ABC):
    """A way to learn, with its settings. What it learns is kept apart, as `Arrays`."""

    name: ClassVar[str]
    made_for: ClassVar[Modality]
    """What it learns from when recordings hold both modalities, unless told otherwise."""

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
    def readers(self, modality: Modality, arrays: Arrays) -> Callable[[], Reader]:
        """Check and prepare what was learned. The result makes a reader for each new person."""


FrameJudge = Callable[[NDArray[np.float32]], Probabilities]


@runtime_checkable
class FrameMethod(Protocol):
    """A method that judges each frame by a row of features, and so can be evaluated by frame."""

    def frame_features(
        self, examples: Examples, frames: Sequence[NDArray[np.int64]]
    ) -> NDArray[np.float32]:
        """The features of the given frames of each clip: (frames in all, features)."""

    def fit_frames(self, features: NDArray[np.float32], classes: NDArray[np.int64]) -> FrameJudge:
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
