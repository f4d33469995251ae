"""A verdict on one person, and how the verdicts of several sources are fused."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from emotion_perception.labels import AFFECT, UNKNOWN

_NO_EVIDENCE = 0.01
"""A verdict of less strength than this is as good as even odds."""


class Verdict(NamedTuple):
    """Probabilities by label, and the threshold that the highest must reach to be named."""

    labels: tuple[str, ...]
    probabilities: list[float]
    threshold: float
    weight: float = 1.0
    """The exponent of its probabilities in a fusion."""
    decisive: bool = False
    """Whether a label that it names stands, whatever verdicts that are not decisive say."""
    label_thresholds: Mapping[str, float] = {}
    """What `threshold` would be with another label on top, if it differs by label."""

    def top(self) -> tuple[str, float]:
        """The most probable label, and its probability."""
        confidence = max(self.probabilities)
        return self.labels[self.probabilities.index(confidence)], confidence

    def label(self) -> str:
        """The most probable label, or `unknown`."""
        label, confidence = self.top()
        return label if confidence >= self.threshold else UNKNOWN

    def threshold_of(self, label: str) -> float:
        """The probability that this label must reach to be named."""
        return self.label_thresholds.get(label, self.threshold)

    def at_threshold(self, threshold: float) -> Verdict:
        """The same probabilities, with one threshold for every label."""
        return self._replace(threshold=threshold, label_thresholds={})

    def faded(self, freshness: float) -> Verdict:
        """Move toward even odds as `freshness` goes from 1 to 0."""
        if freshness >= 1:
            return self
        even = (1 - freshness) / len(self.labels)
        faded = self._replace(probabilities=[freshness * p + even for p in self.probabilities])
        return faded if freshness else faded.at_threshold(math.inf)

    def affect(self) -> tuple[float, float]:
        """The expected valence and arousal. NaN if the label is `unknown`, or the user's own."""
        if self.label() not in AFFECT:
            return math.nan, math.nan
        valence = arousal = total = 0.0
        for label, p in zip(self.labels, self.probabilities, strict=True):
            if place := AFFECT.get(label):
                valence, arousal, total = valence + p * place[0], arousal + p * place[1], total + p
        return valence / total, arousal / total

    def strength(self) -> float:
        """0 at even odds, and its `weight` at certainty."""
        even = 1 / len(self.labels)
        return self.weight * (max(self.probabilities) - even) / (1 - even)


def fuse(verdicts: Sequence[Verdict]) -> Verdict:
    """Combine one or more verdicts, over the union of their labels. Even odds are left out.

    Among the labels that all know, probabilities multiply, each raised to its weight. Any other
    label keeps its probability, in proportion to the strength of the verdicts that know it.

    If the decisive verdicts name a label, the others can make it surer. They cannot take it away,
    except for a label that no decisive verdict knows.
    """
    informed = [verdict for verdict in verdicts if verdict.strength() > _NO_EVIDENCE]
    if len(informed) <= 1:
        return max(verdicts, key=Verdict.strength)
    fused, decisive = _product(informed), [verdict for verdict in informed if verdict.decisive]
    if not 0 < len(decisive) < len(informed):
        return fused
    lead = fuse(decisive)
    beyond_it = fused.label() not in (UNKNOWN, *lead.labels)
    return fused if beyond_it or lead.label() in (UNKNOWN, fused.label()) else lead


def _product(informed: Sequence[Verdict]) -> Verdict:
    total = sum(verdict.strength() for verdict in informed)
    shares = [verdict.strength() / total for verdict in informed]
    tables = [dict(zip(each.labels, each.probabilities, strict=True)) for each in informed]
    pooled = {
        label: sum(share * table.get(label, 0) for share, table in zip(shares, tables, strict=True))
        for label in sorted(set().union(*tables))
    }
    joint = {
        label: math.prod(t[label] ** v.weight for t, v in zip(tables, informed, strict=True))
        + 1e-12
        for label in pooled
        if all(label in table for table in tables)
    }
    if joint:
        factor = sum(pooled[label] for label in joint) / sum(joint.values())
        pooled |= {label: factor * p for label, p in joint.items()}
    # A model that does not know the leading label has no say in whether it is named.
    top = max(pooled, key=pooled.__getitem__)
    threshold = sum(
        share * verdict.threshold_of(top)
        for share, verdict in zip(shares, informed, strict=True)
        if top in verdict.labels
    )
    return Verdict(tuple(pooled), list(pooled.values()), threshold)
