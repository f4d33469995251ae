import numpy as np
import pytest

from emotion_perception.errors import InputError
from emotion_perception.points.frames import Frame, TrackedPoints
from emotion_perception.points.layouts import FACE_68


@pytest.mark.parametrize(
    ("field", "values", "cause"),
    [
        ("embedding", [0] * 65, "at most 64"),
        ("embedding", [0, np.nan], "finite"),
        ("box", [0, 0, 1], "needs 4"),
        ("box", [0.6, 0, 0.4, 1], "xmin ymin xmax ymax"),
        ("head", [[0, 0, 1]], "needs 3"),
        ("head", [0, 0, np.inf], "finite"),
    ],
)
def test_a_malformed_optional_field_is_refused(field, values, cause):
    points = np.zeros((68, 3), np.float32)
    with pytest.raises(InputError, match=cause):
        TrackedPoints("a", FACE_68, "image", points, **{field: np.float32(values)})


@pytest.mark.parametrize(
    ("modality", "up", "cause"),
    [("body", [0, -9.8, 0], "unit"), ("body", [0, -1], "needs 3"), ("face", [0, -1, 0], "bodies")],
)
def test_up_is_a_unit_vector_of_bodies(modality, up, cause):
    with pytest.raises(InputError, match=cause):
        Frame(modality, 0, up=np.float32(up))
