"""A trained model."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from emotion_perception.models.method import Arrays, Method
from emotion_perception.models.ordinary.filter import FilteredPredictor
from emotion_perception.models.predictor import Predictor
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
    weight: float = 1.0
    """How much it counts beside other models: the exponent of its probabilities in a fusion."""
    label_thresholds: dict[str, float] = field(default_factory=dict)
    """In place of `min_confidence`, for labels whose mistakes cost more or less than others."""
    ordinary_filter: Arrays = field(default_factory=dict, repr=False)
    """What a body model knows of ordinary movement, if it has learned any."""

    @cached_property
    def predictor(self) -> Predictor[Any]:
        """Gives the probabilities of `labels`."""
        own = self.method.predictor(self.modality, self.arrays)
        return FilteredPredictor(own, self.ordinary_filter) if self.ordinary_filter else own

    def __getstate__(self) -> dict[str, Any]:
        # Worker processes prepare their own predictors.
        return {name: value for name, value in vars(self).items() if name != "predictor"}
