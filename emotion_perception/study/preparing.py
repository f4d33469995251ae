"""Fill the caches ahead of use, for an image build or a robot with no network."""

from __future__ import annotations

import importlib.util
import tempfile

from emotion_perception.errors import EmotionPerceptionError
from emotion_perception.kernel_cache import kernel_folder
from emotion_perception.models.file import load_models
from emotion_perception.pipeline.classifier import Classifier
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.tracking.networks.weights import weights_folder


def prepare(body_model: str, face_model: str) -> dict[str, str]:
    """Do what the nodes do before they become active. Return the folders that are now filled."""
    _check_writable()
    models = load_models(body_model, face_model)
    weights = _fetch_weights()
    Segmenter().warm_up()
    Classifier(models).warm_up()
    return {"kernels": str(kernel_folder()), "weights": weights}


def _check_writable() -> None:
    """A node goes on without a cache. Here, that would only seem to succeed."""
    try:
        kernel_folder().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=kernel_folder()).close()
    except (OSError, RuntimeError) as error:
        raise EmotionPerceptionError(
            f"the kernels cannot be cached ({error}): set XDG_CACHE_HOME to a folder of your own"
        ) from None


def _fetch_weights() -> str:
    if not importlib.util.find_spec("ai_edge_litert"):
        return "not needed without the camera extra"
    from emotion_perception.tracking.tracker import Tracker

    Tracker()
    return str(weights_folder())
