import contextlib
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.errors import InputError, ModelError
from emotion_perception.models import archive
from emotion_perception.models.file import load_model, load_models, save_model
from emotion_perception.points.names import BODY_POINTS


def edited(source, target, header=None, **arrays):
    """Copy a model file with some fields or arrays changed. None removes an array."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        new.writestr(
            "header.json", json.dumps(json.loads(old.read("header.json")) | (header or {}))
        )
        for name, array in (archive.read_arrays(old) | arrays).items():
            if array is not None:
                np.save(buffer := io.BytesIO(), array, allow_pickle=True)
                new.writestr(f"{name}.npy", buffer.getvalue())
    return target


def test_a_model_file_is_plain_data_that_numpy_opens(body_model):
    with np.load(body_model, allow_pickle=False) as file:
        header = json.loads(file["header.json"])
        assert file["support"].ndim == 2
    assert (header["version"], header["rate_hz"]) == (2, 15)
    assert header["labels"] == ["angry", "happy", "sad"]
    assert "wrist_left" in header["points"]


@pytest.mark.parametrize(
    ("header", "arrays", "cause"),
    [
        ({"version": 3}, {}, "newer than this release"),
        ({"format": "other"}, {}, "not a model"),
        ({"method": "magic"}, {}, "unknown method"),
        ({"labels": ["a", "b"]}, {}, "labels do not match"),
        ({"points": ["head", "tail"]}, {}, "points are not those that dtw_svm reads"),
        ({"points": BODY_POINTS[::-1]}, {}, "points are not those"),
        ({"weight": -1}, {}, "weight"),
        ({"rate_hz": 30}, {}, "30 Hz"),
        ({}, {"support": None}, "'support' is missing"),
        ({}, {"scaling": np.ones((3, 2))}, "wrong shape"),
        ({}, {"offsets": np.full(3, np.nan)}, "finite numbers"),
        ({}, {"offsets": np.array([{}], object)}, "damaged"),
    ],
)
def test_a_broken_model_is_refused_by_name_and_cause(body_model, tmp_path, header, arrays, cause):
    with pytest.raises(ModelError, match=rf"broken\.npz.*{cause}"):
        load_model(edited(body_model, tmp_path / "broken.npz", header, **arrays))


def test_a_missing_truncated_or_misplaced_model_is_refused(face_model, tmp_path):
    with pytest.raises(ModelError, match="No such file"):
        load_model(tmp_path / "absent.npz")
    (tmp_path / "cut.npz").write_bytes(face_model.read_bytes()[:5000])
    with pytest.raises(ModelError, match="truncated"):
        load_model(tmp_path / "cut.npz")
    with pytest.raises(ModelError, match="a face model, but a body model is needed"):
        load_models(body=face_model)


def test_an_archive_that_unpacks_too_large_is_refused_unread(body_model, monkeypatch):
    monkeypatch.setattr(archive, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(ModelError, match="unpacks to more than"):
        load_model(body_model)


@given(place=st.floats(0, 1, exclude_max=True), damage=st.binary(min_size=1, max_size=8))
def test_any_damage_gives_a_working_model_or_our_error(body_model, tmp_path, place, damage):
    content = bytearray(body_model.read_bytes())
    start = int(place * len(content))
    content[start : start + len(damage)] = damage
    (tmp_path / "model").write_bytes(content)
    with contextlib.suppress(ModelError):
        assert load_model(tmp_path / "model").labels == ("angry", "happy", "sad")


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
)
fields = st.sampled_from(["version", "modality", "labels", "settings", "min_confidence", "card"])


@given(field=fields, value=json_values)
def test_any_header_gives_a_working_model_or_our_error(face_model, tmp_path, field, value):
    with contextlib.suppress(ModelError):
        model = load_model(edited(face_model, tmp_path / "model", {field: value}))
        assert len(set(model.labels)) == 3
        assert 0 <= model.min_confidence <= 1


def test_saving_is_repeatable_and_replaces_nothing_unasked(body_model, tmp_path):
    save_model(load_model(body_model), tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == body_model.read_bytes()
    with pytest.raises(InputError, match="exists"):
        save_model(load_model(body_model), tmp_path / "copy")


def test_a_modality_can_be_switched_off():
    assert list(load_models(face="none")) == ["body"]
