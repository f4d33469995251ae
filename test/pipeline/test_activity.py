import acting
import numpy as np
import pytest

from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.points import puppet
from emotion_perception.recordings import open_recording
from emotion_perception.study.manifest import read_manifest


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


def test_a_body_in_profile_without_depth_measures_as_with_it():
    def reaching(time_s):
        pose = puppet.body(arms_forward_deg=50 + 40 * np.sin(4 * time_s))
        return puppet.placed(pose, (0, 0, 0), turn_deg=85) * (1, -1, -1)

    solid = acting.frames(reaching, 6)
    flat = acting.frames(reaching, 6)
    for frame in flat:
        frame.people[0].positions[:, 2] = 0
    assert activity(flat) == pytest.approx(activity(solid), abs=0.1)


def test_real_movements_keep_their_order_and_size_at_5_hz(data):
    def measured(action, every=1):
        rows = read_manifest(data / "kinect1-gator" / "manifest.csv")
        paths = [row.path for row in rows if ("action", action) in row.cells]
        return np.mean([activity(list(open_recording(p).frames())[::every]) for p in paths[::2]])

    idle = activity(list(open_recording(data / "formats/bvh-idle/003.bvh").frames()))
    wave, jacks = measured("wave-your-hand"), measured("do-two-jumping-jacks")
    assert idle < 0.1 < 0.25 < wave < 0.5 < 0.7 < jacks
    assert measured("wave-your-hand", every=6) == pytest.approx(wave, abs=0.08)
