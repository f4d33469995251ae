import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
