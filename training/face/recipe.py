"""Remake the expression network and the default face model, which belong together."""

from __future__ import annotations

from pathlib import Path

from emotion_perception.models.model import Model
from emotion_perception.outputs import whole_file
from emotion_perception.tracking.networks.expression import WEIGHTS
from emotion_perception.tracking.networks.weights import cache_folder
from training.face.export import to_tflite
from training.face.faces import load_faces
from training.face.model import assemble, fit_shape_heads, measured
from training.face.network import SIZE, train_network


def face_model(data: Path) -> Model:
    """Write the network's weights, and return the model. The validation images only measure."""
    cache = cache_folder() / "training"
    faces = load_faces(data, cache)
    network = train_network(faces, cache / "network.pt")
    heads = fit_shape_heads(faces)
    with whole_file(WEIGHTS, overwrite=True) as temporary:
        temporary.write_bytes(to_tflite(network, SIZE))
    return measured(assemble(faces, heads, network.classifier()), data)
