import acting
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points import demo, puppet
from emotion_perception.points.cleaning import Cleaner
from emotion_perception.points.frames import NS_PER_S, RATE_HZ, Frame, with_ends
from emotion_perception.points.names import BODY_POINTS, JOINT, both
from emotion_perception.recordings import open_recording

STILL = puppet.placed(puppet.body())
PAPER = SegmenterSettings().updated({"preset": "paper"})
every_rate = pytest.mark.parametrize("fps", [5, 15, 30])


def film(pose_at, seconds, fps=30):
    return np.array([puppet.placed(pose_at(t)) for t in np.arange(round(seconds * fps)) / fps])


def noisy(clip, noise_m, seed=0):
    return clip + np.random.default_rng(seed).normal(0, 1, clip.shape) * noise_m


def segments(clip, fps=30, settings=None, space="metric"):
    """Every segment, with the time in seconds at which it was announced."""
    frames = (
        Frame("body", round(index / fps * NS_PER_S), (acting.person(named, space=space),))
        for index, named in enumerate(clip.astype(np.float32))
    )
    answers = map(Segmenter(settings).step, with_ends(frames))
    return [(each.stamp_ns / NS_PER_S, found) for each in answers for found in each.segments]


def spans(*arguments, **options):
    found = [each for _, each in segments(*arguments, **options) if each.final]
    return np.array([(each.start_ns, each.end_ns) for each in found]).reshape(-1, 2) / NS_PER_S


def bump(time_s, start_s, length_s=1.2):
    """From 0 up to 1 and back."""
    return np.sin(np.pi * np.clip((time_s - start_s) / length_s, 0, 1)) ** 2


def one_reach(time_s, start_s=1.0):
    return puppet.body(arms_forward_deg=(90 * bump(time_s, start_s), 0))


def waving(time_s):
    return puppet.body(arms_out_deg=60 - 50 * np.cos(2 * np.pi * max(time_s - 1, 0)))


def left_right_left(time_s):
    left, right = bump(time_s, 1.0) + bump(time_s, 3.2), bump(time_s, 2.1)
    return puppet.body(arms_forward_deg=(90 * left, 90 * right))


@every_rate
@pytest.mark.parametrize("noise_m", [0.002, 0.015, (0.005, 0.005, 0.015), (0.015, 0.015, 0.03)])
def test_a_still_person_gives_no_segment_from_the_first_frame_on(fps, noise_m):
    for seed, seconds in enumerate([30, *[1.5] * 10]):
        still = np.tile(STILL, (round(seconds * fps), 1, 1))
        assert segments(noisy(still, noise_m, seed), fps) == []


def glitched(kind):
    frame, wrist = STILL.copy(), JOINT["wrist_left"]
    if kind == "swapped":
        for part in ("shoulder", "elbow", "wrist", "hand", "hip", "knee", "ankle", "foot"):
            pair = [JOINT[name] for name in both(part)]
            frame[pair] = frame[pair[::-1]]
    elif kind == "t_pose":
        frame = puppet.placed(puppet.body(arms_out_deg=90))
    else:
        frame[wrist] = {"leap": frame[wrist] + (0.5, 0, 0), "zero": 0, "nan": np.nan}[kind]
    return frame


@every_rate
@pytest.mark.parametrize("kind", ["leap", "zero", "nan", "swapped", "t_pose"])
@pytest.mark.parametrize("noise_m", [0, 0.005, 0.015])
def test_a_glitch_of_one_frame_gives_no_segment(fps, kind, noise_m):
    for index in (0, 1, 2, 3, fps, 2 * fps - 2, 2 * fps - 1):
        clip = np.tile(STILL, (2 * fps, 1, 1))
        clip[index] = glitched(kind)
        assert segments(noisy(clip, noise_m, index), fps) == [], index


@every_rate
@pytest.mark.parametrize(
    ("turn_deg", "drive_m"), [((0, 35, 0), 0), ((20, 0, 0), 0), (0, (0.5, 0, 1)), (15, 0.5)]
)
def test_a_camera_that_pans_tilts_or_drives_gives_no_segment(fps, turn_deg, drive_m):
    swing = np.sin(2 * np.arange(5 * fps) / fps)[:, None] * np.ones(3)
    turns = Rotation.from_rotvec(swing * turn_deg, degrees=True).as_matrix()
    clip = STILL @ turns + (swing * drive_m)[:, None]
    assert segments(noisy(clip, 0.003), fps) == []


@every_rate
@pytest.mark.parametrize("noise_m", [0.002, 0.01])
def test_the_cleaner_measures_the_noise_that_a_resampled_frame_keeps(fps, noise_m):
    cleaner = Cleaner()
    clip = noisy(np.tile(STILL, (20 * fps, 1, 1)), noise_m * np.array([0.3, 0.3, 1]))
    for index, frame in enumerate(clip.astype(np.float32)):
        cleaner.push(index / fps, frame)
    assert cleaner.jitter == pytest.approx(noise_m * np.sqrt(RATE_HZ / fps), rel=0.25)


def without_legs(clip):
    clip[:, [JOINT[name] for name in both("hip", "knee", "ankle", "foot")]] = np.nan
    return clip


@every_rate
@pytest.mark.parametrize(
    "seen",
    [
        lambda clip: clip,
        lambda clip: clip * 1000,
        lambda clip: clip * 0.6,
        lambda clip: clip @ Rotation.from_euler("y", 40, degrees=True).as_matrix(),
        without_legs,
    ],
    ids=["as_it_is", "millimetres", "child", "turned", "legs_hidden"],
)
def test_one_movement_is_the_same_segment_however_it_is_seen(fps, seen):
    clip = seen(noisy(film(one_reach, 4, fps), 0.002))
    np.testing.assert_allclose(spans(clip, fps), [(1.0, 2.4)], atol=0.22)


@every_rate
def test_both_arms_are_found_where_little_else_is_seen(fps):
    clip = film(waving, 4, fps)
    clip[:, [JOINT["spine"], JOINT["nose"]]] = np.nan
    np.testing.assert_allclose(spans(without_legs(clip), fps), [(1, 3.9)], atol=0.35)


def test_a_movement_is_found_without_depth():
    clip = film(waving, 3)
    pixels = 500 * clip / clip[..., 2:] * (1, 1, 0) + (320, 240, 0)
    np.testing.assert_allclose(spans(pixels, space="image"), [(1, 2.9)], atol=0.2)


def test_a_gentle_movement_is_found_under_a_kinects_noise():
    clip = film(lambda t: puppet.body(elbows_deg=10 + 30 * bump(t, 2, 2)), 6)
    found = spans(noisy(clip, 0.008))
    assert len(found) > 0
    assert 1.8 < found.min() < found.max() < 4.4


@every_rate
def test_a_movement_in_the_first_half_second_is_found(fps):
    clip = film(lambda t: puppet.body(arms_out_deg=8 + 70 * min(t / 0.5, 1)), 2, fps)
    [(start_s, end_s)] = spans(noisy(clip, 0.003), fps)
    assert start_s < 0.5 < end_s < 1


@every_rate
def test_a_long_movement_is_first_announced_within_a_second(fps):
    time_s, first = segments(noisy(film(waving, 4, fps), 0.003), fps)[0]
    assert not first.final
    assert time_s <= 2.0


def test_a_wave_stays_whole_until_it_is_cut_for_its_length():
    found = spans(noisy(film(waving, 20), 0.003))
    lengths = np.diff(found).ravel()
    np.testing.assert_allclose(lengths[:3], SegmenterSettings().max_length_s, atol=0.1)
    np.testing.assert_allclose(found[1:, 0] - found[:-1, 1], 1 / RATE_HZ, atol=1e-6)


def test_movements_with_no_pause_between_them_are_separated():
    found = spans(noisy(film(left_right_left, 6), 0.003))
    np.testing.assert_allclose(found, [(1, 2.15), (2.2, 3.25), (3.3, 4.5)], atol=0.2)


def test_coming_to_rest_after_a_large_movement_is_no_movement():
    def reach_then_shuffle(time_s):
        arms = (90 * bump(time_s, 1.0), 0)
        return puppet.body(arms_forward_deg=arms, knees_deg=(0, 30 * bump(time_s, 2.1, 0.8)))

    found = segments(noisy(film(reach_then_shuffle, 5), 0.002))
    assert len({each.start_ns for _, each in found}) == 1
    assert found[-1][1].final


def test_small_movement_that_goes_on_after_a_large_one_is_a_movement():
    def reach_then_tap(time_s):
        knee = 15 - 15 * np.cos(8 * max(time_s - 2.1, 0))
        return puppet.body(arms_forward_deg=(90 * bump(time_s, 1.0), 0), knees_deg=(0, knee))

    found = spans(noisy(film(reach_then_tap, 6), 0.002))
    np.testing.assert_allclose(found, [(1, 2.1), (2.2, 5.9)], atol=0.25)


def test_the_papers_rule_pads_and_merges_them():
    found = spans(noisy(film(left_right_left, 6), 0.003), settings=PAPER)
    np.testing.assert_allclose(found, [(1 - 0.67, 4.4 + 0.67)], atol=0.2)


def test_each_act_of_the_demo_gives_a_segment():
    starts_s = spans(
        np.concatenate([film(lambda t, e=e: demo.act(e, t)[0], demo.ACT_S) for e in demo.ACTS])
    )[:, 0]
    assert set(starts_s // demo.ACT_S) == set(range(len(demo.ACTS)))


@given(
    arrays(np.float32, (6, len(BODY_POINTS), 3), elements=st.floats(-2, 2, width=32)),
    st.lists(st.integers(0, 5), max_size=120),
    st.sampled_from([SegmenterSettings(), PAPER, SegmenterSettings(max_length_s=1, pause_s=2)]),
)
def test_any_frames_give_windows_that_hold_their_frames_and_never_overlap(poses, order, settings):
    clip, free = poses[order], 0
    for window in acting.find_windows(clip, 0.0, settings):
        assert free <= window.first <= window.last
        within = window.segment().within
        np.testing.assert_array_equal(within(0)[1].positions, clip[window.first : window.last + 1])
        led_up = clip[max(min(window.first, window.last - 59), 0) : window.last + 1]
        np.testing.assert_array_equal(within(60)[1].positions, led_up)
        free = window.last + 1 if window.final else free


def test_real_kicks_are_not_taken_for_noise_at_5_hz(data):
    def movements(frames):
        stage = Segmenter()
        return sum(s.final for frame in with_ends(frames) for s in stage.step(frame).segments)

    takes = [list(open_recording(path).frames()) for path in data.glob("kinect1-precog/Seq1_*.csv")]
    assert sum(movements(take[::6]) for take in takes) > 0.6 * sum(map(movements, takes))
