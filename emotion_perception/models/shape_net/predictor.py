"""How a fitted `shape_net` reads clips and streams."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.speech import SPEECH_WINDOW, SpeechDetector, speaking_frames
from emotion_perception.models.learning.network import Rows
from emotion_perception.models.learning.selection import softmax
from emotion_perception.models.predictor import Predictor, Probabilities, Stream
from emotion_perception.models.shape_net.baseline import OWN_SHARE, RunningBaseline
from emotion_perception.models.shape_net.embedding_head import (
    EmbeddingHead,
    has_embedding,
    visible_features,
)
from emotion_perception.models.shape_net.head import ShapeHead
from emotion_perception.models.shape_net.talking import MouthEvidence
from emotion_perception.points.clip import Clip, concatenate
from emotion_perception.points.frames import frame_count

_GLANCE = frame_count(0.2)
"""Frames that are averaged into one input."""

_MOMENT = frame_count(1.0)
"""Frames that are averaged into one update of a baseline, which a blink hardly changes."""


@dataclass(eq=False)
class PersonOffsets:
    """How one person differs from the average, for each head."""

    shapes: list[RunningBaseline]
    features: Rows | None = None
    """The embedding's offset. Only a fixed baseline has one."""


class _Shapes(NamedTuple):
    """A clip as one head sees it."""

    place: int
    rows: Rows
    ood: Rows


class ShapeNetPredictor(Predictor[PersonOffsets]):
    """Reads a face with an embedding by that and its shape, and anything else by shape alone.

    Only shapes alone get a running baseline, so the camera's verdicts do not depend on the past.
    """

    def __init__(
        self,
        heads: Sequence[ShapeHead],
        stacked: int,
        embedding: EmbeddingHead | None,
        mouth: MouthEvidence | None,
        adapt: bool,
    ) -> None:
        """`stacked` is the place of the head that is read together with the embedding."""
        self._heads, self._stacked, self._embedding = heads, stacked, embedding
        self._mouth, self._adapt = mouth, adapt

    def new_adaptation(self) -> PersonOffsets | None:
        return PersonOffsets([head.new_baseline() for head in self._heads]) if self._adapt else None

    def fit_baseline(self, clip: Clip) -> PersonOffsets:
        offsets = PersonOffsets([head.new_baseline() for head in self._heads])
        for head, baseline in zip(self._heads, offsets.shapes, strict=True):
            if len(rows := _plausible_rows(head, clip)):
                baseline.offset = OWN_SHARE * (np.median(rows, axis=0) - head.rest)
        if self._embedding and len(features := visible_features(clip)):
            offsets.features = OWN_SHARE * (np.median(features, axis=0) - self._embedding.rest)
        return offsets

    def predict_proba(
        self, clip: Clip, adaptation: PersonOffsets | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        if adaptation and learn:
            self.adapt(clip, adaptation)
        speaking = speaking_frames(clip) if self._mouth else np.zeros(len(clip), np.bool_)
        return self.predict(clip, adaptation, speaking)[1]

    def stream(self, adaptation: PersonOffsets | None = None, *, learn: bool = True) -> Stream:
        return _ShapeStream(self, adaptation, learn, SpeechDetector() if self._mouth else None)

    def adapt(self, clip: Clip, offsets: PersonOffsets) -> None:
        """Update each head's running baseline."""
        if self._reads_embedding(clip):
            return
        for head, baseline in zip(self._heads, offsets.shapes, strict=True):
            if len(rows := _plausible_rows(head, clip)):
                baseline.update(_means(rows, _MOMENT))

    def predict(
        self, clip: Clip, offsets: PersonOffsets | None, speaking: NDArray[np.bool_], first: int = 0
    ) -> tuple[int, Probabilities | None]:
        """The place of the head that was used, from `first` on, and the mean over all glances."""
        embedding = self._embedding if self._reads_embedding(clip) else None
        place, rows, ood = self._shapes(clip, self._stacked if embedding else first, embedding)
        readable = np.isfinite(ood) & has_embedding(clip) if embedding else np.isfinite(ood)
        if not readable.any():
            return place, None

        def glances(values: NDArray[np.generic]) -> Rows:
            return _means(values[readable].astype(np.float32), _GLANCE)

        if embedding and offsets and offsets.features is None:
            offsets = None
        head = self._heads[place]
        logits = head.logits(glances(rows) - (offsets.shapes[place].offset if offsets else 0))
        trust = head.trust(glances(ood))
        if embedding and clip.embeddings is not None:
            values = glances(clip.embeddings)
            offset = 0 if offsets is None or offsets.features is None else offsets.features
            logits = embedding.logits(values[:, 1:] - offset, logits)
            trust *= values[:, 0].clip(0, 1)
        if self._mouth and (spoken := glances(speaking) > 0.5).any():
            # An emotion lasts through a sentence, and a vowel does not.
            discounted = logits - glances(self._mouth.logits(clip.positions))
            logits[spoken] = np.average(discounted[spoken], axis=0, weights=trust[spoken] + 1e-9)
        even = 1 / head.label_count
        found = even + trust[:, np.newaxis] * (softmax(logits.astype(np.float64)) - even)
        return place, found.sum(axis=0) / len(found)

    def _reads_embedding(self, clip: Clip) -> bool:
        return self._embedding is not None and 2 * has_embedding(clip).sum() > len(clip)

    def _shapes(self, clip: Clip, first: int, embedding: EmbeddingHead | None) -> _Shapes:
        """Use the first head for which most frames are in distribution, or else the last."""
        for place in range(first, len(self._heads)):
            head = self._heads[place]
            rows, ood = head.space.transform(clip.positions)
            if 2 * np.count_nonzero(ood <= (np.inf if embedding else head.max_ood)) > len(clip):
                break
        return _Shapes(place, rows, ood)


class _ShapeStream:
    def __init__(
        self,
        predictor: ShapeNetPredictor,
        offsets: PersonOffsets | None,
        learn: bool,
        speech: SpeechDetector | None,
    ) -> None:
        self._predictor, self._offsets, self._learn = predictor, offsets, learn
        self._speech = speech
        self._recent: list[Clip] = []
        self._frames = 0
        self._place = 0
        """The head that suited the stream last. Those before it are tried again each moment."""

    def update(self, clip: Clip) -> None:
        joined = concatenate([*self._recent, clip])
        for seen in range(_MOMENT - self._frames % _MOMENT, len(clip) + 1, _MOMENT):
            if self._offsets and self._learn:
                end = len(joined) - len(clip) + seen
                self._predictor.adapt(joined[end - _MOMENT : end], self._offsets)
            self._place = 0
        self._recent, self._frames = [joined[-SPEECH_WINDOW:]], self._frames + len(clip)
        if self._speech:
            self._speech.update(clip)

    def predict_proba(self) -> Probabilities | None:
        if not self._frames:
            return None
        speaking = bool(self._speech and self._speech.speaking)
        clip = self._recent[0] if speaking else self._recent[0][-_GLANCE:]
        self._place, probabilities = self._predictor.predict(
            clip, self._offsets, np.full(len(clip), speaking), self._place
        )
        return probabilities


def _plausible_rows(head: ShapeHead, clip: Clip) -> Rows:
    rows, ood = head.space.transform(clip.positions)
    return rows[ood <= 2 * head.max_ood]


def _means(rows: Rows, length: int) -> Rows:
    """Average over consecutive runs of about this length."""
    if len(rows) <= length:
        return rows.sum(axis=0, keepdims=True) / len(rows)
    runs = round(len(rows) / length)
    size, longer = divmod(len(rows), runs)
    lengths = size + (np.arange(runs) < longer)
    sums = np.add.reduceat(rows, lengths.cumsum() - lengths)
    return np.asarray((sums.T / lengths).T, np.float32)
