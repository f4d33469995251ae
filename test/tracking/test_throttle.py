import numpy as np
import pytest

from emotion_perception.points.frames import NS_PER_S
from emotion_perception.tracking.throttle import Throttle


def stamps(fps, seconds, jitter_s=0.0):
    times_s = np.arange(1, seconds * fps + 1) / fps
    times_s += np.random.default_rng(0).uniform(-jitter_s, jitter_s, len(times_s))
    return (times_s * NS_PER_S).astype(int).tolist()


def live(throttle, costs_s):
    """A node that takes the newest of 30 images a second. One cost for each second, at full load.

    Return the numbers of the tracked images.
    """
    free_s, lost, tracked = 0.0, 0, []
    for number, stamp_ns in enumerate(stamps(30, len(costs_s))):
        if free_s > (number + 1) / 30:
            lost += 1
        elif throttle.wants(stamp_ns):
            people = 6
            fits = min(throttle.nearest, people) + max(people - throttle.nearest, 0) / 5
            cost_s = costs_s[number // 30] * fits / people
            free_s = max(free_s, number / 30) + cost_s
            throttle.add_work(cost_s)
            tracked.append(number)
        if number % 8 == 0:
            throttle.adapt(lost)
    return tracked


@pytest.mark.parametrize("fps", [10, 15, 24, 25, 29.97, 30, 60, 120])
def test_fifteen_images_a_second_are_kept_or_all_of_fewer(fps):
    kept = list(filter(Throttle(15).wants, stamps(fps, 20, 0.002)))

    assert len(kept) == pytest.approx(20 * min(fps, 15), abs=2)


def test_every_second_image_of_thirty_is_kept_though_stamps_jitter():
    offered = stamps(30, 20, 0.004)

    assert list(filter(Throttle(15).wants, offered)) == offered[::2]


def test_a_loop_starts_afresh_and_a_skipped_stamp_stays_skipped():
    throttle = Throttle(15)
    times_s = [5, 5.03, 5.03, 5, 0, 0.03]

    wanted = [throttle.wants(round(time_s * NS_PER_S)) for time_s in times_s]

    assert wanted == [True, False, False, True, True, False]
    assert list(throttle.skipped_ns) == [5_030_000_000, 30_000_000]


def test_a_slight_overload_costs_only_the_furthest_their_rate():
    throttle = Throttle(15)

    tracked = live(throttle, [0.09] * 8)

    assert (throttle.rate_hz, throttle.nearest) == (15, 3)
    assert set(np.diff(tracked[-45:])) == {2}


def test_a_heavy_overload_thins_evenly_until_it_is_over():
    throttle = Throttle(15)

    tracked = live(throttle, [0.36] * 12 + [0.01] * 8)

    assert set(np.diff([number for number in tracked if 240 < number < 360])) == {4}
    assert throttle.rate_hz == 15
    assert throttle.nearest >= 6


def test_the_same_images_are_taken_whatever_the_date():
    def taken(first_ns):
        throttle = Throttle(15)
        return [throttle.wants(first_ns + number * 40_000_000) for number in range(100)]

    assert taken(0) == taken(1_700_000_000 * 10**9)
