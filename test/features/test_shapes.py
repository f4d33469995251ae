import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import procrustes
from scipy.spatial.transform import Rotation

from emotion_perception.features.shapes import fit_template, fold, procrustes_align
from emotion_perception.points import puppet
from emotion_perception.points.layouts import FACE_68, FACE_MESH
from emotion_perception.points.names import FACE_POINTS, mirrored

POINTS = np.flatnonzero(np.isfinite(puppet.face()[:, 0]))
MIRROR = np.array([FACE_POINTS.index(mirrored(FACE_POINTS[point])) for point in POINTS])
REST, SMILE = (puppet.placed(puppet.face(smile=level), at=(0, 0, 0)) for level in (0, 1))
TEMPLATE = fit_template(REST[None, POINTS], MIRROR)


def shape(frame):
    return procrustes_align(frame[None].astype(np.float32), POINTS, TEMPLATE)[0]


@given(st.integers(0, 1000), st.floats(0.1, 1000))
def test_place_size_and_turn_change_nothing(seed, size):
    turn = Rotation.random(random_state=seed).as_matrix()
    np.testing.assert_allclose(shape((SMILE @ turn + (1, -2, 3)) * size), shape(SMILE), atol=1e-3)


def test_aligning_keeps_the_shape_itself():
    assert procrustes(SMILE[POINTS], shape(SMILE))[2] == pytest.approx(0, abs=1e-9)
    assert procrustes(SMILE[POINTS], TEMPLATE)[2] > 1e-3


def test_flat_points_give_the_front_view_however_the_image_is_turned():
    turn = Rotation.from_euler("z", 70, degrees=True).as_matrix()
    np.testing.assert_allclose(shape(REST * (1, 1, 0) @ turn), TEMPLATE * (1, 1, 0), atol=1e-4)


def test_missing_points_do_not_move_the_others():
    frame = REST.copy()
    frame[:9] = np.nan
    assert np.isnan(shape(frame)[:9]).all()
    np.testing.assert_allclose(shape(frame)[9:], TEMPLATE[9:], atol=1e-4)


def test_one_side_stands_in_for_the_other():
    half = shape(SMILE)
    half[half[:, 0] > 0.01] = np.nan
    np.testing.assert_allclose(fold(half[None], MIRROR)[0], shape(SMILE), atol=1e-5)


@pytest.mark.parametrize("layout", [FACE_MESH, FACE_68])
def test_no_two_names_mean_the_same_point(layout):
    assert len(set(layout.named.values())) == len(layout.named)
