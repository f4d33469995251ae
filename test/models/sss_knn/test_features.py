import acting
import numpy as np
import pytest
from dtaidistance import dtw as oracle
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from emotion_perception.errors import SettingError
from emotion_perception.models.sss_knn.features import Sss, SssSettings, fit_sss
from emotion_perception.models.sss_knn.spring import Spring
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS, Streams, skeleton
from emotion_perception.models.sss_knn.templates import build_templates, stream_distances
from emotion_perception.points import puppet
from emotion_perception.points.names import FACE_POINTS

FACE = Streams("face", DEFAULT_POINTS["face"])


@pytest.fixture(scope="module")
def sss():
    clips = [clip.positions for clip in acting.examples("face").clips]
    return Sss(SssSettings(levels=False), FACE, *fit_sss(FACE, clips, 5))


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def test_18_points_give_153_streams_and_765_features(sss):
    assert (len(DEFAULT_POINTS["face"]), len(FACE.pairs)) == (18, 153)
    assert sss.update(sss.start(), acting.clip("face", "sad").positions[:2]).shape == (2, 765)


def test_the_18_points_are_a_skeleton_of_their_own():
    parents = skeleton("face")
    assert {parents[name] for name in DEFAULT_POINTS["face"] if name != "nose_top"} <= set(
        DEFAULT_POINTS["face"]
    )


def test_a_stream_is_the_distance_over_the_path():
    face = puppet.face(smile=0.5)
    streams = dict(zip(map(frozenset, FACE.pairs), FACE.measure(face[None])[0], strict=True))
    route = face[
        [FACE_POINTS.index(name) for name in ("lip_upper", "nose_top", "chin", "lip_lower")]
    ]
    expected = (
        np.linalg.norm(route[0] - route[-1]) / np.linalg.norm(np.diff(route, axis=0), axis=1).sum()
    )
    assert streams[frozenset(("lip_upper", "lip_lower"))] == pytest.approx(expected)
    assert streams[frozenset(("chin", "lip_lower"))] == 1


@pytest.mark.parametrize(
    "points", [("chin", "nose_top"), ("chin", "ear", "nose_top"), ("chin",) * 3]
)
def test_a_bad_point_set_is_refused(points):
    with pytest.raises(SettingError, match="three or more"):
        Streams("face", points)


@given(st.tuples(*[st.floats(-180, 180)] * 3), st.sampled_from([0.5, 1, 1000]))
def test_size_and_viewpoint_change_nothing(sss, euler, size):
    clip = acting.clip("face", "happy").positions - np.float32((0, 0.3, 2.5))
    turned = clip @ Rotation.from_euler("xyz", euler, degrees=True).as_matrix() * size
    expected, found = (sss.update(sss.start(), c.astype(np.float32)) for c in (clip, turned))
    np.testing.assert_allclose(found, expected, atol=0.01)


@given(st.integers(1, 12), st.integers(1, 12))
def test_stream_distances_agree_with_dtaidistance(n, m):
    a, b = noise(n, n, 3), noise(m + 50, m, 3)
    expected = [
        oracle.distance(x.astype(float), y.astype(float)) ** 2
        for x, y in zip(a.T, b.T, strict=True)
    ]
    np.testing.assert_allclose(stream_distances(a, b), expected, rtol=1e-4)


def test_templates_are_centred_means_of_instances_that_lie_alike_from_the_longest():
    courses = [[9, 9], [0, 0, 0, 0, 0], [1, 1, 1], [7, 7, 7, 7]]
    instances = [np.array(course, np.float32)[:, None] for course in courses]
    templates, lengths = build_templates(instances, 2)
    assert lengths.tolist() == [[5, 4]]
    assert templates.tolist() == [[[0, 0.5, 0.5, 0.5, 0], [7, 8, 8, 7, 0]]]


@given(st.integers(0, 99), st.integers(1, 10))
def test_the_stream_equals_brute_force_subsequence_dtw(seed, split):
    templates, values = noise(seed, 2, 2, 6), noise(seed + 100, 11, 2)
    lengths = np.random.default_rng(seed).integers(1, 7, (2, 2))
    spring = Spring(templates, lengths)
    state = spring.start()
    found = np.concatenate([spring.match(state, part) for part in np.split(values, [split])])
    for (end, stream, group), cost in np.ndenumerate(found.reshape(11, 2, 2)):
        template = templates[stream, group, : lengths[stream, group]].astype(float)
        stretches = (values[start : end + 1, stream].astype(float) for start in range(end + 1))
        best = min(oracle.distance(stretch, template) for stretch in stretches)
        assert cost == pytest.approx(best**2, rel=1e-4, abs=1e-6)


def test_templates_beyond_the_first_block_keep_their_own_streams():
    templates, values = noise(0, 70, 5, 4), noise(1, 9, 70)
    lengths = np.random.default_rng(2).integers(1, 5, (70, 5))
    together, alone = Spring(templates, lengths), Spring(templates[-1:], lengths[-1:])
    np.testing.assert_array_equal(
        together.match(together.start(), values)[:, -5:],
        alone.match(alone.start(), values[:, -1:].copy()),
    )


def test_a_missing_point_blanks_its_streams_and_they_recover(sss):
    clip = acting.clip("face", "happy").positions
    clip[3, FACE_POINTS.index("lip_upper")] = np.nan
    blank = np.isnan(sss.update(sss.start(), clip)).sum(axis=1)
    assert blank.tolist() == [17 * 5 * (t == 3) for t in range(len(clip))]
