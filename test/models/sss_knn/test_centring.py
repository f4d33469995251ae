import numpy as np
import pytest

from emotion_perception.models.sss_knn.centring import Centring

HAPPY, SAD = np.float32([[1]]), np.float32([[-1]])


def centring(variance=1.0):
    return Centring(np.zeros(1, np.float32), variance)


def test_someone_who_has_shown_both_labels_loses_their_offset():
    own = centring()
    own.centred(SAD + 3, remember=True)
    assert own.centred(HAPPY + 3, remember=True) == pytest.approx(HAPPY)


@pytest.mark.parametrize(
    ("earlier", "variance", "least"), [(0, 0.5, 1), (20, 0.5, 0.29), (20, 1, 0.6)]
)
def test_a_held_expression_does_not_fade_away(earlier, variance, least):
    own = centring(variance)
    for row in [HAPPY, SAD] * earlier:
        own.centred(row, remember=True)
    assert min(own.centred(HAPPY, remember=True).item() for _ in range(2000)) >= least


def test_a_window_that_comes_again_is_not_remembered():
    own = centring()
    own.centred(SAD + 3, remember=False)
    assert own.centred(HAPPY + 3, remember=True) == pytest.approx(HAPPY + 3)
