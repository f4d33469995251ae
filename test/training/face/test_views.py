import shutil

import numpy as np
import pytest

pytest.importorskip("ai_edge_litert")

from emotion_perception.errors import InputError
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.batch import Batch
from emotion_perception.study.dataset import load_dataset
from training.face.views import MEAN_MESH, load_views, without_copies


@pytest.fixture
def manifest(data, tmp_path):
    first, second = sorted(data.glob("face-fer2013/validation/happy/*"))[:2]
    for name, image in {"a.jpg": first, "b.jpg": second, "copy.jpg": first}.items():
        shutil.copy(image, tmp_path / name)
    (tmp_path / "faces.csv").write_text("path\na.jpg\nb.jpg\ncopy.jpg\n")
    return tmp_path / "faces.csv"


def test_the_first_view_is_what_users_get_and_the_others_differ(manifest):
    views = load_views(manifest, Batch(1)).takes[0].clips["face"].positions
    plain = load_dataset(manifest, ReadOptions(crops=True, cache_mb=0), Batch(1))
    np.testing.assert_array_equal(views[[MEAN_MESH]], plain.takes[0].clips["face"].positions)
    assert len(np.unique(views, axis=0)) == len(views) > 1


def test_copies_of_an_image_are_dropped(manifest):
    kept = without_copies(load_views(manifest, Batch(1)))
    assert [take.row.path.name for take in kept.takes] == ["a.jpg", "b.jpg"]


def test_a_missing_image_is_named(manifest):
    (manifest.parent / "b.jpg").unlink()
    with pytest.raises(InputError, match=r"b\.jpg"):
        load_views(manifest, Batch(1))
