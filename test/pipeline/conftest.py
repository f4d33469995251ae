import pytest

from emotion_perception.models.file import load_models
from emotion_perception.pipeline.pipeline import Pipeline


@pytest.fixture(scope="module")
def models(body_model, face_model):
    return load_models(body_model, face_model)


@pytest.fixture
def run(models):
    return lambda frames, **options: list(Pipeline(models, **options).run(frames))
