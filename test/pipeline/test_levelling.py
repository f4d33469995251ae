import dataclasses

import acting
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from emotion_perception import api
from emotion_perception.errors import SettingError
from emotion_perception.pipeline.levelling import levelled
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.names import JOINT, both
from emotion_perception.recordings import ReadOptions, write_recording

LEGS = both("hip", "knee", "ankle", "foot")
STANDING = puppet.placed(puppet.body(lean_deg=15))
SEATED = puppet.placed(puppet.body(legs_forward_deg=90, knees_deg=90), at=(1, 0.3, 2.5))


def camera(pitch_deg=0, roll_deg=0):
    """Turns a level camera's points into those of one that looks down."""
    return Rotation.from_euler("xz", (pitch_deg, roll_deg), degrees=True)


def filmed(people, camera_at, seconds=2, *, with_up=False, fps=30):
    frames = []
    for index in range(seconds * fps):
        turn = camera_at(index / fps)
        seen = tuple(
            acting.person(turn.apply(body), person_id=str(i)) for i, body in enumerate(people)
        )
        up = turn.apply((0, -1, 0)).astype(np.float32) if with_up else None
        frames.append(Frame("body", index * NS_PER_S // fps, seen, up=up))
    return frames


def last_samples(frames, **settings):
    follower = Segmenter(SegmenterSettings().updated(settings)).follower
    updates = [update for frame in frames for update in follower.step(frame).updates]
    last = {track.person_id: samples.positions[-1] for track, samples in updates if samples}
    return list(last.values())


def without(body, names):
    body = body.copy()
    body[[JOINT[name] for name in names]] = np.nan
    return body


def assert_same(found, expected):
    np.testing.assert_allclose(found[:20], expected[:20], atol=2e-3)  # A Kinect has no nose.


def test_a_camera_that_looks_down_sees_a_level_head_above_its_axis():
    assert camera(20).apply((0, 0, 2))[1] < 0


@pytest.mark.parametrize("turn", [(25, 0), (-30, 0), (0, 90), (0, 180), (20, 10), (90, 0)])
def test_a_frames_up_levels_it_whatever_the_setting_says(turn):
    frames = filmed([STANDING], lambda _: camera(*turn), with_up=True)
    assert_same(last_samples(frames, camera_pitch_deg=-10)[0], STANDING)


def test_the_setting_comes_before_what_people_suggest():
    slumped = without(STANDING, LEGS)
    frames = filmed([slumped], lambda _: camera(20))
    assert_same(last_samples(frames, camera_pitch_deg=20)[0], slumped)


@pytest.mark.parametrize("pitch_deg", [-30, 0, 15, 30])
def test_standing_legs_tell_the_pitch_and_the_lean_is_kept(pitch_deg):
    assert_same(last_samples(filmed([STANDING], lambda _: camera(pitch_deg)))[0], STANDING)


def test_someone_who_sits_is_taken_to_sit_upright():
    assert_same(last_samples(filmed([SEATED], lambda _: camera(25)))[0], SEATED)


def test_one_who_stands_levels_the_others():
    at_a_desk = without(SEATED, ("hip_center", "spine", *LEGS))
    assert_same(last_samples(filmed([STANDING, at_a_desk], lambda _: camera(25)))[1], at_a_desk)


def test_someone_who_lies_down_says_nothing_of_the_camera():
    lying = (camera(80).apply(STANDING - STANDING[0]) + STANDING[0]).astype(np.float32)
    assert_same(last_samples(filmed([lying], lambda _: camera()))[0], lying)


def test_the_estimate_follows_a_camera_that_is_set_anew():
    frames = filmed([STANDING], lambda t: camera(30 if t < 10 else -15), seconds=80, fps=5)
    np.testing.assert_allclose(last_samples(frames)[0][:20], STANDING[:20], atol=0.02)


@pytest.mark.parametrize("fps", [5, 30])
@pytest.mark.parametrize("hidden", [(), ("hip_center", "spine", *LEGS)], ids=["whole", "at a desk"])
def test_a_tilting_head_makes_no_segment_and_no_activity(hidden, fps):
    body = without(puppet.placed(puppet.body(elbows_deg=80)), hidden)
    frames = filmed([body], lambda t: camera(25 * np.sin(3 * t)), 6, with_up=True, fps=fps)
    answers = list(map(Segmenter().step, frames))
    assert not any(answer.segments for answer in answers)
    assert answers[-1].people["0"].activity < 0.01


def test_a_frame_that_lacks_its_up_takes_the_last_one():
    slumped = without(STANDING, LEGS)
    frames = filmed([slumped], lambda _: camera(20), with_up=True)
    frames[-10:] = [dataclasses.replace(frame, up=None) for frame in frames[-10:]]
    assert_same(last_samples(frames)[0], slumped)


def test_the_published_position_stays_in_the_cameras_frame():
    answer = Segmenter().step(filmed([STANDING], lambda _: camera(20), with_up=True)[0])
    expected = camera(20).apply(STANDING[JOINT["head"]])
    assert answer.people["0"].position == pytest.approx(expected, abs=1e-5)


def test_a_body_without_depth_is_left_flat():
    flat = (STANDING * (1, 1, 0)).astype(np.float32)[np.newaxis]
    np.testing.assert_array_equal(levelled(flat, camera(20).apply((0, -1, 0))), flat)


def test_a_manifest_is_levelled_as_a_robot_would(tmp_path):
    slumped = without(STANDING, both("knee", "ankle", "foot"))
    write_recording(tmp_path / "a.csv", filmed([slumped], lambda _: camera(20)))
    (tmp_path / "manifest.csv").write_text("path,label\na.csv,sad\n")
    (take,) = api.load_dataset(tmp_path / "manifest.csv", camera_pitch_deg=20).takes
    assert_same(take.clips["body"].positions[-1], slumped)


@pytest.mark.parametrize("kind", [SegmenterSettings, ReadOptions])
@pytest.mark.parametrize("typed", ["down", "120", "nan"])
def test_a_pitch_that_is_no_angle_is_refused(kind, typed):
    with pytest.raises(SettingError, match="camera_pitch_deg must be auto or from -90 to 90"):
        kind().updated({"camera_pitch_deg": typed})
