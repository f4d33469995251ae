import numpy as np
import pytest

from emotion_perception.models.sss_knn.centring import Centring

HAPPY, SAD = np.float32([[1]]), np.float32([[-1]])


def centring():
    return Centring(np.zeros(1, np.float32), usual_variance=1.0)


def test_someone_who_has_shown_both_labels_loses_their_offset():
    own = centring()
    own.centred(SAD + 3, remember=True)
    assert own.centred(HAPPY + 3, remember=True) == pytest.approx(HAPPY)


@pytest.mark.parametrize(("earlier", "least"), [(0, 1), (20, 0.6)])
def test_a_held_expression_does_not_fade_away(earlier, least):
    own = centring()
    for row in [HAPPY, SAD] * earlier:
        own.centred(row, remember=True)
    assert min(own.centred(HAPPY, remember=True).item() for _ in range(2000)) >= least


def test_a_window_that_comes_again_is_not_remembered():
    own = centring()
    own.centred(SAD + 3, remember=False)
    assert own.centred(HAPPY + 3, remember=True) == pytest.approx(HAPPY + 3)
