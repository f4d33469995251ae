import numpy as np
import pytest
from dtaidistance import dtw as oracle
from dtaidistance.innerdistance import InnerDistBase
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.models.dtw_svm import dtw


class Manhattan(InnerDistBase):
    inner_dist = staticmethod(lambda x, y: np.abs(x - y).sum())
    result = inner_val = staticmethod(lambda x: x)


def pair(n, m, channels, seed):
    random = np.random.default_rng(seed)
    return (random.normal(size=(length, channels)).astype(np.float32) for length in (n, m))


lengths = st.integers(1, 40)


@pytest.mark.parametrize(
    ("metric", "inner"), [("euclidean", "euclidean"), ("manhattan", Manhattan)]
)
@given(
    n=lengths,
    m=lengths,
    channels=st.integers(1, 9),
    band=st.integers(0, 5),
    seed=st.integers(0, 99),
)
def test_distance_and_path_agree_with_dtaidistance(metric, inner, n, m, channels, band, seed):
    a, b = pair(n, m, channels, seed)
    # Its window counts the diagonal itself.
    expected, table = oracle.warping_paths(
        a.astype(float),
        b.astype(float),
        window=band + 1 if band else None,
        inner_dist=inner,
        use_ndim=True,
    )
    distance, matches = dtw.Reference(b).align(a, metric, band)
    assert distance == pytest.approx(expected, rel=1e-4)
    steps = np.linalg.norm(
        a[matches[:, 0]] - b[matches[:, 1]], 1 if metric == "manhattan" else 2, axis=1
    )
    assert steps.sum() == pytest.approx(expected, rel=1e-4)
    if channels > 1:  # with one, different paths can cost exactly the same
        assert list(map(tuple, matches)) == oracle.best_path(table)


def test_warping_undoes_a_change_of_pace():
    reference, _ = pair(10, 1, 3, seed=0)
    slow = np.repeat(reference, [1, 3, 1, 1, 4, 1, 2, 1, 1, 1], axis=0)
    distance, matches = dtw.Reference(reference).align(slow)
    assert distance == 0
    np.testing.assert_allclose(dtw.warp(slow, matches), reference, rtol=1e-6)


@pytest.mark.parametrize(("n", "m"), [(130, 97), (97, 130), (64, 64), (3, 80), (80, 3)])
@pytest.mark.parametrize("band", [0, 1, 6, 17, 500])
def test_a_reference_serves_one_long_clip_after_another(n, m, band):
    clip, frames = pair(n, m, 7, seed=band)
    reference = dtw.Reference(frames)
    reference.align(clip[::-1] * 0)  # leaves low costs behind in freed memory
    expected, table = oracle.warping_paths(
        clip.astype(float),
        frames.astype(float),
        window=band + 1 if band else None,
        inner_dist="euclidean",
        use_ndim=True,
    )
    distance, matches = reference.align(clip, band=band)
    assert distance == pytest.approx(expected, rel=1e-5)
    assert list(map(tuple, matches)) == oracle.best_path(table)
