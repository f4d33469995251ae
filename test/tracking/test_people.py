"""Who gets an id, on videos of ordinary people and of things."""

from itertools import islice

import numpy as np
import pytest
from filming import PERIOD_NS, ids

from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.recordings.images.video import video_images
from emotion_perception.tracking.networks.pose import BlazePose
from emotion_perception.tracking.search import Search
from emotion_perception.tracking.tracker import Tracker

SIGNS = "again bird brother eat hungry milk night please sorry student walk yes"


def times_by_id(data, name):
    times_s = {}
    for frame in open_recording(data / "video-ordinary" / name, ReadOptions(cache_mb=0)).frames():
        for person in frame.people:
            times_s.setdefault(person.id, []).append(frame.stamp_ns / 1e9)
    return times_s


def signer(data, name, number=0):
    return next(islice(video_images(data / f"video-ordinary/signs/{name}.mkv"), number, None))[1]


def bodies(images):
    tracker = Tracker()
    return [ids(tracker.step(i * PERIOD_NS, image)[0]) for i, image in enumerate(images)]


def test_bottles_and_a_hand_are_nobody(data):
    assert times_by_id(data, "bottles.mp4") == {}


def test_three_visitors_seen_from_behind_get_one_id_each_for_their_visit(data):
    spans_s = [(t[0], t[-1]) for t in times_by_id(data, "three_visitors.mp4").values()]

    np.testing.assert_allclose(spans_s, [(7.5, 19), (23.5, 44.5), (51.5, 69.5)], atol=1)


@pytest.mark.parametrize("sign", SIGNS.split())
def test_a_signer_has_one_id_from_the_start(data, sign):
    (times_s,) = times_by_id(data, f"signs/{sign}.mkv").values()

    assert times_s[0] == 0
    assert np.diff(times_s).max() < 0.1


@pytest.mark.parametrize("hidden_frames", [0, 10])
@pytest.mark.parametrize(
    ("second", "expected"), [("brother", "person1"), ("sorry", "person2"), ("eat", "person2")]
)
def test_only_the_same_person_gets_the_id_in_the_same_place(data, hidden_frames, second, expected):
    """All three men wear dark tops. The man of `again` also signs `brother`."""
    first, later = signer(data, "again"), signer(data, second)

    seen = bodies([first] * 3 + [np.full_like(first, 150)] * hidden_frames + [later] * 10)

    assert seen[-1] == [expected]
    assert {name for names in seen[3:] for name in names} == {expected}


@pytest.mark.parametrize("columns", [slice(0, 350), slice(280, 640)])
def test_someone_who_is_cut_by_the_images_edge_is_found(data, columns):
    assert bodies([np.ascontiguousarray(signer(data, "again")[:, columns])] * 8)[-1] == ["person1"]


def calls(monkeypatch, kind, name):
    made, method = [], getattr(kind, name)
    monkeypatch.setattr(kind, name, lambda *args: made.append(1) or method(*args))
    return made


def test_the_networks_rest_while_nothing_changes(data, monkeypatch):
    fits, searches = calls(monkeypatch, BlazePose, "fit"), calls(monkeypatch, Search, "run")

    assert bodies([signer(data, "again")] * 40) == [["person1"]] * 40
    assert len(fits) <= 7
    assert len(searches) == 1


def test_under_overload_the_nearest_body_is_fitted_in_each_image(two_people):
    tracker, fits = Tracker(), {}
    for second in range(3):
        tracker.throttle.wants(second * 10**9)
        tracker.throttle.adapt(lost=30 * second)
    assert tracker.throttle.nearest == 1
    for number, (colour, _) in enumerate(two_people[0][:12]):
        tracker.step(number * PERIOD_NS * 2 // 3, colour)
        for track in tracker._people._present():
            fits.setdefault(track, set()).add(track.body.fitted_s)

    far, near = sorted(fits, key=lambda track: track.head.side)
    assert len(fits[far]) <= 4 < 10 <= len(fits[near])
