import numpy as np
import pytest

from emotion_perception.models.sss_knn.levels import Levels
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS, Streams
from emotion_perception.points import puppet

FACE = Streams("face", DEFAULT_POINTS["face"])


def test_a_level_is_the_mean_of_the_first_frames_and_then_forgets_them():
    levels, values = Levels([("chin", "nose_top")]), np.float32([1, 5, np.nan, 3, *[9] * 90])
    state = levels.start()
    found = np.concatenate([levels.follow(state, value.reshape(1, 1)) for value in values])
    assert np.isnan(found[2]).all()
    assert found[3] == pytest.approx((3, np.sqrt(np.std([1, 5, 3]))))
    assert found[-1] == pytest.approx((9, 0), abs=0.12)


def test_a_face_in_2d_has_the_same_levels_turned_left_as_turned_right():
    levels = Levels(FACE.pairs)
    left, right = (
        FACE.measure(
            puppet.placed(puppet.face(smile=1), turn_deg=turn)[None] * np.float32([1, 1, 0])
        )
        for turn in (20, -20)
    )
    assert abs(left - right).max() > 0.02
    np.testing.assert_allclose(
        levels.follow(levels.start(), left), levels.follow(levels.start(), right), atol=1e-4
    )
