import acting
import numpy as np
import pytest

from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points import puppet


def activity(frames):
    segmenter = Segmenter()
    values = [p.activity for frame in frames for p in segmenter.step(frame).people.values()]
    return np.nanmean(values[len(values) // 4 :])


def waving(reach_deg=40, size=1.0):
    return lambda t: size * puppet.body(arms_out_deg=60 + reach_deg * np.sin(2 * np.pi * 0.8 * t))


@pytest.mark.parametrize("noise_m", [0, 0.003, 0.02])
@pytest.mark.parametrize("fps", [5, 15, 30, 100])
def test_a_still_body_has_none_however_noisy_the_sensor(fps, noise_m):
    assert activity(acting.frames(lambda _: puppet.body(), 8, fps=fps, noise_m=noise_m)) < 0.03


@pytest.mark.parametrize(
    ("size", "sensor"),
    [(0.6, {}), (1, {"fps": 10}), (1, {"fps": 100}), (1, {"noise_m": 0.008})],
    ids=["a child", "slow", "fast", "noisy"],
)
def test_a_wave_measures_the_same_at_any_size_rate_or_noise(size, sensor):
    expected = activity(acting.frames(waving(), 8))
    assert activity(acting.frames(waving(size=size), 8, **sensor)) == pytest.approx(
        expected, abs=0.07
    )


def test_more_movement_measures_more():
    slight, wide = (activity(acting.frames(waving(reach), 6)) for reach in (10, 55))
    assert 0.1 < slight < wide - 0.3 < 0.7


def test_a_camera_that_moves_adds_none():
    def passing(time_s):
        return puppet.placed(puppet.body(), (np.sin(time_s), 0, 0), 30 * np.sin(2 * time_s))

    assert activity(acting.frames(passing, 6)) < 0.01
