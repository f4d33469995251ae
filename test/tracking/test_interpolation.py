import numpy as np
from filming import ids

from emotion_perception.tracking.interpolation import interpolated
from emotion_perception.tracking.tracker import Tracker, TrackerSettings

PERIOD_NS = 33_333_333


def filled(stamps_ns, colours):
    tracker = Tracker(TrackerSettings(bodies=False))
    frames = (
        frame
        for stamp_ns, colour in zip(stamps_ns, colours, strict=True)
        if tracker.throttle.wants(stamp_ns)
        for frame in tracker.step(stamp_ns, colour)
    )
    return list(interpolated(frames, tracker))


def test_a_skipped_image_gets_the_mean_of_its_neighbours_and_the_last_one_a_copy(one_person):
    stamps_ns = [number * PERIOD_NS for number in range(4)]

    frames = filled(stamps_ns, [colour for colour, _ in one_person[0][:4]])

    assert [frame.stamp_ns for frame in frames] == stamps_ns
    first, between, third, last = (frame.people[0].positions for frame in frames)
    assert np.abs(third - first).max() > 1e-4
    np.testing.assert_allclose(between, (first + third) / 2, atol=1e-6)
    np.testing.assert_array_equal(last, third)


def test_nobody_is_drawn_towards_an_absence_or_across_a_loop(one_person):
    there = one_person[0][0][0]
    stamps_ns = [number * PERIOD_NS for number in (60, 61, 0, 1, 2)]

    frames = filled(stamps_ns, [there] * 4 + [there * 0])

    assert [frame.stamp_ns for frame in frames] == stamps_ns
    assert list(map(ids, frames)) == [["person1"], ["person1"], ["person2"], [], []]
