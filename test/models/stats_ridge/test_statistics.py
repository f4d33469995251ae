import acting
import numpy as np
import pytest

from emotion_perception.models.stats_ridge import signals
from emotion_perception.models.stats_ridge.statistics import STATISTICS, pooled, shifts, statistics
from emotion_perception.points import puppet
from emotion_perception.points.names import MODALITIES, NAMED_POINTS


def row(series, modality="body"):
    return pooled(statistics(series), signals.SIDED_COUNT[modality])


def test_statistics_agree_with_numpy():
    series = np.random.default_rng(0).normal(size=(21, 5)).astype(np.float32)
    steps, floor = np.diff(series, axis=0), 0.005
    expected = {
        "mean": series.mean(axis=0),
        "highest": series.max(axis=0),
        "lowest": series.min(axis=0),
        "spread": np.log(series.std(axis=0) + floor),
        "speed": np.log(abs(steps).mean(axis=0) + floor / 3),
        "top_speed": np.log(abs(steps).max(axis=0) + floor),
        "acceleration": np.log(abs(np.diff(steps, axis=0)).mean(axis=0) + floor / 3),
        "rise_over_fall": np.log((steps.max(axis=0) + floor) / (floor - steps.min(axis=0))),
        "trend": np.arcsinh((series[10:].mean(axis=0) - series.mean(axis=0)) / (6 * floor)),
    }
    np.testing.assert_allclose(statistics(series), [expected[s] for s in STATISTICS], atol=1e-4)


def test_signals_of_a_known_pose():
    pose = puppet.body(lean_deg=30, nod_deg=20, arms_out_deg=(90, 0), elbows_deg=(0, 60))
    [found] = signals.signals(puppet.placed(pose, turn_deg=25)[None], "body")
    central, left, right = np.split(found, np.cumsum([len(signals.CENTRAL), len(signals.SIDED)]))
    central = dict(zip(signals.CENTRAL, central, strict=True))
    left, right = (dict(zip(signals.SIDED, side, strict=True)) for side in (left, right))
    assert central["lean"] == pytest.approx(0.5, abs=1e-4)
    assert central["neck_forward"] == pytest.approx(np.sin(np.radians(50)), abs=1e-4)
    assert central["shoulder_width"] == pytest.approx(0.36 / 0.5, abs=1e-4)
    assert (left["forearm_out"], left["elbow_straight"]) == pytest.approx((1, 1), abs=1e-4)
    assert (right["forearm_out"], right["elbow_straight"]) == pytest.approx((0, 0.5), abs=1e-4)


@pytest.mark.parametrize("modality", MODALITIES)
def test_a_mirror_image_gives_the_same_row(modality):
    names, clip = NAMED_POINTS[modality], acting.clip(modality, "angry").positions
    other = {"left": "right", "right": "left"}
    twins = ["_".join(other.get(word, word) for word in name.split("_")) for name in names]
    mirrored = np.ascontiguousarray(clip[:, [names.index(twin) for twin in twins]])
    mirrored[..., 0] *= -1
    own, image = (row(signals.signals(each, modality), modality) for each in (clip, mirrored))
    np.testing.assert_allclose(image, own, atol=1e-3)


def test_shifts_say_what_an_offset_does_to_the_row():
    series = signals.signals(acting.clip("body", "angry").positions, "body")
    offsets = signals.tracker_offsets("body")
    expected = shifts(offsets, signals.SIDED_COUNT["body"]).sum(axis=0)
    np.testing.assert_allclose(row(series + offsets) - row(series), expected, atol=1e-3)
