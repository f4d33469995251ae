import pytest

from emotion_perception.nodes.inputs.stalls import StallGuard

MAX_DELAY_S = 0.5


def kept(arrivals):
    """The stamps that pass, of (stamp, time of handling) in seconds. Ticks come between them."""
    guard, stamps = StallGuard(0.25, arrivals[0][1]), []
    for stamp_s, now_s in arrivals:
        if stamp_s is None:
            guard.wake(now_s, MAX_DELAY_S)
        elif not guard.is_stale(int(stamp_s * 1e9), now_s, MAX_DELAY_S):
            guard.accept(int(stamp_s * 1e9), now_s)
            stamps.append(stamp_s)
    return stamps


def eighths(start_s, end_s):
    return [number / 8 for number in range(start_s * 8, end_s * 8)]


@pytest.mark.parametrize("clock_offset_s", [0, 1_700_000_000])
def test_after_a_stall_only_recent_messages_pass_whatever_the_sensors_clock(clock_offset_s):
    arrivals = [(s + clock_offset_s, 12 if 2 <= s < 12 else s) for s in eighths(0, 14)]

    assert [s - clock_offset_s for s in kept(arrivals)] == [*eighths(0, 2), *eighths(11, 14)[4:]]


def test_a_backlog_that_trickles_in_is_dropped_too():
    backlog = [(s, 12 + (s - 2) / 4) for s in eighths(2, 12)]

    assert kept([(s, s) for s in eighths(0, 2)] + backlog + [(15, 15)]) == [*eighths(0, 2), 15]


def test_a_bag_that_is_slow_or_paused_loses_nothing():
    pause = [(None, s) for s in eighths(8, 60)]
    arrivals = [(s, 4 * s) for s in eighths(0, 2)] + pause + [(s, 58 + s) for s in eighths(2, 4)]

    assert kept(arrivals) == eighths(0, 4)


def test_a_sensor_that_stalled_with_us_is_heard_again_within_five_seconds():
    arrivals = [(s, s) for s in eighths(0, 2)] + [(s, 600 + s) for s in eighths(2, 9)]

    assert kept(arrivals) == [*eighths(0, 2), *eighths(7, 9)]
