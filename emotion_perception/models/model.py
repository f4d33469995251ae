"""A trained model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from emotion_perception.models.method import Arrays, Method, Reader
from emotion_perception.points.names import Modality


@dataclass(frozen=True, eq=False)
class Model:
    """A method with what it has learned, and what is known of how well it does."""

    method: Method
    modality: Modality
    labels: tuple[str, ...]
    arrays: Arrays = field(repr=False)
    min_confidence: float
    """Below this probability, a verdict is `unknown` unless the user says otherwise."""
    card: dict[str, Any] = field(default_factory=dict, repr=False)
    """`training_data`, and `accuracy` with its protocol."""

    def reader(self) -> Reader:
        """Start reading a new person."""
        return self._readers()

    @cached_property
    def _readers(self) -> Callable[[], Reader]:
        return self.method.readers(self.modality, self.arrays)

    def __getstate__(self) -> dict[str, Any]:
        # Worker processes prepare their own readers.
        return {name: value for name, value in vars(self).items() if name != "_readers"}
