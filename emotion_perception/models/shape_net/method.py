"""The settings of `shape_net`, the points that it reads, and how its parts are put together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from emotion_perception.errors import ModelError
from emotion_perception.models.method import Arrays, Examples, Method
from emotion_perception.models.shape_net.embedding_head import (
    EmbeddingHead,
    fit_embedding_head,
    has_embedding,
)
from emotion_perception.models.shape_net.head import ShapeHead, fit_head
from emotion_perception.models.shape_net.predictor import ShapeNetPredictor
from emotion_perception.models.shape_net.space import Scheme
from emotion_perception.models.shape_net.talking import MouthEvidence
from emotion_perception.points.names import FACE_POINTS, TRUNK_AND_ARMS, Modality
from emotion_perception.settings import setting

# Nothing on the skin marks the cheek or the jaw, so each tracker means another place by them.
_LANDMARKS = tuple(name for name in FACE_POINTS if not name.startswith(("skin", "cheek", "jaw")))

SCHEMES: dict[Modality, dict[str, Scheme]] = {
    "face": {
        # The tracker's faintest traces say a lot, but filtering or rounding spoils them.
        "exact_mesh": Scheme(
            "face", FACE_POINTS, offset=0, floor=5e-4, max_ood=1.4, components=380
        ),
        "mesh": Scheme("face", FACE_POINTS, offset=0.002, floor=0.006, max_ood=4.5, components=96),
        "landmarks": Scheme("face", _LANDMARKS, offset=0.02, floor=0.003, max_ood=6, outline=True),
    },
    "body": {"joints": Scheme("body", TRUNK_AND_ARMS, offset=0.03, floor=0.03, max_ood=6)},
}
"""The heads of a model, from the most exacting to the most forgiving."""

STACKED = "mesh"
"""The head that is read together with an embedding. A model without it uses its last."""


@dataclass(frozen=True)
class ShapeNet(Method):
    """Reads shape and a face's embedding, but not movement, and so can learn from still images."""

    name: ClassVar = "shape_net"
    made_for: ClassVar[Modality] = "face"

    width: int = setting(128, "The most units in the first of two hidden layers", between=(2, 2048))
    epochs: int = setting(30, "Passes over the clips, a frame of each", between=(1, 1000))
    balance: float = setting(
        1.0, "1 makes all labels equally likely at first; 0 keeps their shares", between=(0, 1)
    )
    adapt: bool = setting(
        True, "Whether to learn each person's baseline from points with no embedding"
    )

    presets: ClassVar = {"large": {"width": 512, "epochs": 90, "balance": 0.4}}

    def points_used(self, modality: Modality) -> tuple[str, ...]:
        return FACE_POINTS if modality == "face" else TRUNK_AND_ARMS

    def fit(self, examples: Examples) -> tuple[Method, Arrays]:
        # With embeddings, the slowest head would never be used.
        camera = all(has_embedding(clip).any() for clip in examples.clips)
        fitted = {
            name: fit_head(scheme, examples, self.width, self.epochs, self.balance)
            for name, scheme in SCHEMES[examples.modality].items()
            if not (camera and name == "exact_mesh")
        }
        if not (last := [*fitted.values()][-1]):
            raise ModelError(f"for some label, no clip shows enough of a {examples.modality}")
        parts = {name: head.arrays for name, head in fitted.items() if head}
        stacked = fitted.get(STACKED) or last
        parts["embedding"] = fit_embedding_head(examples, stacked.held_out, self.balance) or {}
        return self, joined(parts)

    def predictor(self, modality: Modality, arrays: Arrays) -> ShapeNetPredictor:
        def part(name: str) -> Arrays:
            return {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{name}.")}

        heads = {
            name: ShapeHead(scheme, part(name))
            for name, scheme in SCHEMES[modality].items()
            if part(name) or not scheme.components
        }
        labels = {head.label_count for head in heads.values()}
        if len(labels) > 1:
            raise ModelError("its networks end in different labels")
        return ShapeNetPredictor(
            [*heads.values()],
            [*heads].index(STACKED) if STACKED in heads else len(heads) - 1,
            EmbeddingHead(part("embedding"), *labels) if part("embedding") else None,
            MouthEvidence(part("mouth"), *labels) if part("mouth") else None,
            self.adapt,
        )


def joined(parts: Mapping[str, Arrays]) -> Arrays:
    """A model's arrays from those of its parts: the `SCHEMES`, `embedding` and `mouth`."""
    return {f"{name}.{key}": array for name, part in parts.items() for key, array in part.items()}
