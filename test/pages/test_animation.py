import base64
import zlib

import acting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist

from emotion_perception.pages.animation import FORMAT, drawn_points, make_animation
from emotion_perception.points import puppet

BODY = FORMAT["points"]["body"]


def unpacked(animation):
    changes = np.frombuffer(zlib.decompress(base64.b64decode(animation["changes"])), "<i2")
    steps = changes.reshape(-1, animation["axes"], animation["frames"]).cumsum(
        axis=2, dtype=np.int16
    )
    return np.where(steps == FORMAT["missing"], np.nan, steps).transpose(2, 0, 1)


@pytest.mark.parametrize("turn_deg", [0, 70, 180])
def test_a_body_keeps_its_shape_and_faces_the_viewer(turn_deg):
    poses = np.array([acting.pose("body", "angry", time_s) for time_s in np.arange(0, 4, 0.1)])
    drawn = drawn_points("body", puppet.placed(poses, turn_deg=turn_deg))
    shown = unpacked(make_animation("body", drawn))
    before, after = (np.array([pdist(frame) for frame in clip]) for clip in (drawn, shown))
    np.testing.assert_allclose(after, before * after.sum() / before.sum(), atol=2)
    x, _, z = shown[0, BODY.index("shoulder_left")] - shown[0, BODY.index("shoulder_right")]
    assert x > 20 * abs(z)


@given(
    arrays(
        np.float32,
        st.tuples(st.integers(1, 5), st.just(len(BODY)), st.just(1)),
        elements=st.integers(-(10**6), 10**6).map(float) | st.just(np.nan),
    )
)
def test_just_the_missing_points_are_missing(values):
    drawn = values.repeat(3, axis=2)
    assert (
        np.isnan(unpacked(make_animation("body", drawn))[..., 0]) == np.isnan(drawn[..., 0])
    ).all()


@pytest.mark.parametrize("modality", ["body", "face"])
def test_a_second_of_noisy_points_takes_about_a_kilobyte(modality):
    drawn = drawn_points(modality, acting.clip(modality, "happy").positions)
    assert len(make_animation(modality, drawn)["changes"]) < 1500 * len(drawn) / FORMAT["rate"]
