import acting
import numpy as np
import pytest
from dtaidistance import dtw_ndim

from emotion_perception.models.dtw_svm.trajectories import COMPONENTS, FRAMES, Trajectories
from emotion_perception.models.method import Examples
from emotion_perception.models.registry import find_method
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.study.fitting import fit


def test_distances_agree_with_dtaidistance_on_positions_and_directions():
    paths = np.random.default_rng(0).normal(size=(133, FRAMES, COMPONENTS)).cumsum(axis=1)
    steps = np.gradient(paths, axis=1)
    both = np.dstack([paths, 1.3 * steps / (np.linalg.norm(steps, axis=2, keepdims=True) + 0.1)])
    expected = [
        [dtw_ndim.distance_fast(a, b, window=9, inner_dist="euclidean") for b in both[3:]]
        for a in both[:3]
    ]
    found = Trajectories(paths[3:]).distances(paths[:3])
    np.testing.assert_allclose(found * FRAMES, expected, rtol=1e-4)


def circle(seed):
    """An arm draws a circle, at a pace and of a size of its own."""
    random = np.random.default_rng(seed)
    turn = 2 * np.pi * np.linspace(0, 1, random.integers(25, 50)) ** random.uniform(0.6, 1.6)
    out, forward = random.uniform(20, 40) * np.array([np.sin(turn), np.cos(turn)]) + 50
    angles = zip(out, forward, strict=True)
    poses = np.array([puppet.body(arms_out_deg=(a, 0), arms_forward_deg=(b, 0)) for a, b in angles])
    return puppet.placed(poses + random.normal(0, 0.003, poses.shape))


@pytest.mark.parametrize(("groups", "told"), [(None, 20), ("raw,posture,limb_movement", 10)])
def test_by_its_trajectory_the_default_tells_a_movement_from_its_reverse(groups, told):
    clips = [Clip("body", circle(seed)[::way].copy()) for seed in range(8) for way in (1, -1)]
    people = np.arange(16) // 2
    method = find_method("dtw_svm", {"groups": groups, "band": 1} if groups else {})
    model = fit(method, Examples(clips, ("with", "against"), np.arange(16) % 2, people, people))
    right = sum(
        acting.predict(model, circle(seed)[::way].copy())[label] > 0.5
        for seed in range(100, 110)
        for label, way in enumerate((1, -1))
    )
    assert right == pytest.approx(told, abs=4 if groups else 0)
