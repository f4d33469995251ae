"""Opinions about one person, and how a body's and a face's are fused."""

from __future__ import annotations

import math
from typing import NamedTuple

from emotion_perception.labels import AFFECT, UNKNOWN


class Opinion(NamedTuple):
    """Probabilities by label, and the bar that the highest must clear to be named."""

    labels: tuple[str, ...]
    probabilities: list[float]
    min_confidence: float

    def top(self) -> tuple[str, float]:
        """The most probable label, and its probability."""
        confidence = max(self.probabilities)
        return self.labels[self.probabilities.index(confidence)], confidence

    def label(self) -> str:
        """The most probable label, or `unknown`."""
        label, confidence = self.top()
        return label if confidence >= self.min_confidence else UNKNOWN

    def faded(self, freshness: float) -> Opinion:
        """Move toward even odds as `freshness` goes from 1 to 0."""
        if freshness >= 1:
            return self
        even = (1 - freshness) / len(self.labels)
        probabilities = [freshness * p + even for p in self.probabilities]
        return Opinion(self.labels, probabilities, self.min_confidence if freshness else math.inf)

    def affect(self) -> tuple[float, float]:
        """The expected valence and arousal over the labels that have a place, if the top has."""
        if self.top()[0] not in AFFECT:
            return math.nan, math.nan
        valence = arousal = total = 0.0
        for label, p in zip(self.labels, self.probabilities, strict=True):
            if place := AFFECT.get(label):
                valence, arousal, total = valence + p * place[0], arousal + p * place[1], total + p
        return valence / total, arousal / total

    def strength(self) -> float:
        """From nearly 0 at even odds to 1 at certainty."""
        even = 1 / len(self.labels)
        return max(max(self.probabilities) - even, 1e-9) / (1 - even)


def fuse(body: Opinion, face: Opinion) -> Opinion:
    """Combine two opinions, over the union of their labels.

    Among the labels that both know, probabilities multiply, as independent evidence does. A label
    that only one knows keeps its probability there, in proportion to that opinion's strength.
    """
    share = body.strength() / (body.strength() + face.strength())
    of_body = dict(zip(body.labels, body.probabilities, strict=True))
    of_face = dict(zip(face.labels, face.probabilities, strict=True))
    pooled = {
        label: share * of_body.get(label, 0) + (1 - share) * of_face.get(label, 0)
        for label in of_face | of_body
    }
    joint = {label: p * of_body[label] + 1e-12 for label, p in of_face.items() if label in of_body}
    if joint:
        factor = sum(pooled[label] for label in joint) / sum(joint.values())
        pooled |= {label: factor * p for label, p in joint.items()}
    # A model that does not know the leading label has no say in whether it is named.
    top = max(pooled, key=pooled.__getitem__)
    bar = share * body.min_confidence if top in of_body else 0.0
    bar += (1 - share) * face.min_confidence if top in of_face else 0.0
    return Opinion(tuple(pooled), list(pooled.values()), bar)
