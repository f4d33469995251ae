import pytest
from filming import read_clip


@pytest.fixture(scope="session")
def one_person(data):
    return read_clip(data / "rgbd/one-person")


@pytest.fixture(scope="session")
def two_people(data):
    return read_clip(data / "rgbd/two-people")
