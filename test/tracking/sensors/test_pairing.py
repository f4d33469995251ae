import pytest
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.tracking.sensors.pairing import Pairer

MS = 1_000_000


def play(pairer, events):
    """Take ("colour" or "depth", ms). Return the (colour ms, depth ms) that came out."""
    pairs = [pair for kind, ms in events for pair in getattr(pairer, f"add_{kind}")(ms * MS, ms)]
    return [pair[1:] for pair in pairs]


def arrivals(stamps, depth_delay_ms, depth_offset_ms=0):
    events = [(ms, "colour", ms) for ms in stamps]
    events += [(ms + depth_delay_ms, "depth", ms + depth_offset_ms) for ms in stamps]
    return [event[1:] for event in sorted(events)]


@pytest.mark.parametrize("delay_ms", [-300, -1, 1, 300])
@pytest.mark.parametrize("offset_ms", [-12, 0, 12])
def test_each_colour_gets_the_nearest_depth_whichever_comes_first(delay_ms, offset_ms):
    stamps, pairer = range(100, 3000, 33), Pairer()
    pairs = play(pairer, arrivals(stamps, delay_ms, offset_ms))
    pairs += [pair[1:] for pair in pairer.flush()]
    assert pairs == [(ms, ms + offset_ms) for ms in stamps]


def test_colour_does_not_wait_where_no_depth_is_expected():
    assert play(Pairer(expect_depth=False), [("colour", 5)]) == [(5, None)]


def test_depth_that_never_comes_is_waited_for_once():
    pairer = Pairer()
    assert play(pairer, [("colour", ms) for ms in range(0, 500, 100)]) == []
    assert len(play(pairer, [("colour", 500)])) == 6
    assert play(pairer, [("colour", 600)]) == [(600, None)]


def test_depth_that_stops_is_not_reused_and_may_return():
    pairer = Pairer()
    pairs = play(pairer, [("depth", 0), *(("colour", ms) for ms in range(0, 1000, 200))])
    assert pairs == [(0, 0), (200, None), (400, None), (600, None), (800, None)]
    assert play(pairer, [("depth", 1000), ("colour", 1000)]) == [(1000, 1000)]


@pytest.mark.parametrize("delay_ms", [-1, 1])
def test_each_pass_of_a_loop_is_paired_alike(delay_ms):
    pairer, events = Pairer(), arrivals(range(100, 3000, 100), delay_ms)
    assert play(pairer, events) == play(pairer, events) == [(n, n) for n in range(100, 3000, 100)]


def test_stamps_that_never_advance_do_not_pile_up():
    assert len(play(Pairer(), [("colour", 7)] * 1000)) > 950


@given(st.lists(st.tuples(st.sampled_from(["colour", "depth"]), st.integers(0, 3000))))
def test_every_colour_comes_out_once_and_in_order(events):
    pairer = Pairer()
    pairs = play(pairer, events) + [pair[1:] for pair in pairer.flush()]
    assert [colour for colour, _ in pairs] == [ms for kind, ms in events if kind == "colour"]
    assert all(depth is None or abs(depth - colour) <= 100 for colour, depth in pairs)
