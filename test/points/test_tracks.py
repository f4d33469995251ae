import acting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from emotion_perception.points import puppet
from emotion_perception.points.cleaning import Cleaner
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.points.gaps import fill_gaps
from emotion_perception.points.resampling import Resampler
from emotion_perception.study.clips import find_tracks


def cleaned(frames, fps=30):
    cleaner = Cleaner()
    results = [cleaner.push(index / fps, frame) for index, frame in enumerate(frames)]
    return np.array([result[1] for result in results if result]), cleaner


def swing(fps, seconds=2):
    times = np.arange(round(seconds * fps)) / fps
    return np.array([puppet.body(arms_out_deg=60 - 50 * np.cos(np.pi * t)) for t in times])


@pytest.mark.parametrize("fps", [5, 15, 30, 100])
def test_a_real_movement_passes_unchanged(fps):
    frames = swing(fps)
    np.testing.assert_allclose(cleaned(frames, fps)[0], frames[1:-1], atol=1e-3)


@pytest.mark.parametrize("glitch", [0.5, np.nan])
def test_a_glitch_in_the_middle_of_a_movement_is_mended(glitch):
    frames = swing(30)
    broken = frames.copy()
    broken[20, 6] += glitch
    np.testing.assert_allclose(cleaned(broken)[0], frames[1:-1], atol=0.005)


def test_an_opening_t_pose_is_left_out():
    frames = np.array([puppet.body(arms_out_deg=90)] + [puppet.body()] * 5)
    np.testing.assert_array_equal(cleaned(frames)[0], frames[2:])


def test_jitter_follows_the_noise_and_not_the_movement():
    frames = swing(30, seconds=4)
    noise = np.random.default_rng(0).normal(size=frames.shape).astype(np.float32)
    none, low, high = (cleaned(frames + size * noise)[1].jitter for size in (0, 0.003, 0.009))
    assert none < low / 5
    assert high == pytest.approx(3 * low, rel=0.2)


@given(arrays(np.float32, st.tuples(st.integers(3, 12), st.just(21), st.just(3))))
def test_any_numbers_give_a_finite_jitter(frames):
    frames[~(abs(frames) < 1e7)] = np.nan
    result, cleaner = cleaned(frames)
    assert len(result) == len(frames) - 2
    assert not np.isinf(result).any()
    assert 0 <= cleaner.jitter < np.inf


@given(st.lists(st.floats(0.004, 0.5), min_size=1, max_size=40))
def test_each_sample_is_the_mean_of_its_interval_at_any_uneven_rate(steps):
    times = np.cumsum([0, *steps])
    values = np.sin(3 * times).astype(np.float32)
    frames = np.broadcast_to(values[:, None, None], (len(times), 1, 3)).copy()
    resampler = Resampler(0.0, frames[0])
    samples = np.concatenate(
        [resampler.push(*pair) for pair in zip(times[1:], frames[1:], strict=True)]
    )
    assert len(samples) == int(times[-1] * RATE_HZ + 0.01)
    within = (np.arange(len(samples))[:, None] + (np.arange(200) + 0.5) / 200) / RATE_HZ
    np.testing.assert_allclose(
        samples[:, 0, 0], np.interp(within, times, values).mean(1), atol=3e-3
    )


def test_gaps_are_bridged_like_numpys_interpolation():
    clip = np.random.default_rng(0).normal(size=(9, 2, 3)).astype(np.float32)
    clip[[0, 3, 4, 8], 0] = clip[:, 1] = np.nan
    seen = [1, 2, 5, 6, 7]
    filled = fill_gaps(clip)
    np.testing.assert_allclose(
        filled[:, 0, 1], np.interp(range(9), seen, clip[seen, 0, 1]), atol=1e-6
    )
    assert np.isnan(filled[:, 1]).all()


def test_a_track_does_not_depend_on_where_the_clock_starts():
    early, late = (acting.acted("body", "happy", 2, start_s=start_s) for start_s in (0, 1))
    for frame in late:
        frame.stamp_ns += 1_800_000_000 * 10**9
    (a,), (b,) = find_tracks(early), find_tracks(late)
    np.testing.assert_array_equal(a.clip.positions, b.clip.positions)
