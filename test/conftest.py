import os
from pathlib import Path

import acting
import pytest
from hypothesis import HealthCheck, settings

from emotion_perception.models.file import save_model
from emotion_perception.models.registry import find_method
from emotion_perception.study.fitting import fit

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings, which are not part of the repository."""
    folder = os.environ.get("EMOTION_PERCEPTION_DATA")
    if not folder:
        pytest.skip("EMOTION_PERCEPTION_DATA does not name a folder of recordings")
    return Path(folder)


def _trained(folder, method, modality):
    path = folder.mktemp("models") / f"{modality}.npz"
    save_model(fit(find_method(method), acting.examples(modality)), path)
    return path


@pytest.fixture(scope="session")
def body_model(tmp_path_factory):
    """The path of a small model that knows the puppet's angry, happy and sad body."""
    return _trained(tmp_path_factory, "dtw_svm", "body")


@pytest.fixture(scope="session")
def face_model(tmp_path_factory):
    """The path of a small model that knows the puppet's angry, happy and sad face."""
    return _trained(tmp_path_factory, "sss_knn", "face")


@pytest.fixture(scope="session")
def body_study(tmp_path_factory):
    """The manifest of three puppets who each act three labels twice. Do not change its files."""
    return acting.study(tmp_path_factory.mktemp("bodies"), "body")


@pytest.fixture(scope="session")
def face_study(tmp_path_factory):
    """Like `body_study`, with faces."""
    return acting.study(tmp_path_factory.mktemp("faces"), "face")


def _clip(folder):
    from filming import read_clip

    return read_clip(folder)


@pytest.fixture(scope="session")
def one_person(data):
    return _clip(data / "rgbd/one-person")


@pytest.fixture(scope="session")
def two_people(data):
    return _clip(data / "rgbd/two-people")
