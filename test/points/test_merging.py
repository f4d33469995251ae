import math

from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.points.frames import Frame
from emotion_perception.points.merging import MAX_WAITING, Merger
from emotion_perception.points.names import MODALITIES

MS = 1_000_000


def keys(frames):
    return [(frame.stamp_ns // MS, frame.modality) for frame in frames]


def delivered(merger, arrivals):
    """Push (time, frame) pairs, and return all that comes out without a final flush."""
    out = []
    for now_s, frame in sorted(arrivals, key=lambda arrival: arrival[0]):
        merger.push(frame, now_s)
        out += merger.pop(now_s)
    return out


@given(st.floats(-0.8, 0.8), st.sampled_from([33, 100]), st.integers(1, 3), st.booleans())
def test_the_order_is_the_same_whichever_stream_lags(lag_s, face_step_ms, passes, numbered):
    one_pass = [Frame("body", ms * MS) for ms in range(0, 2000, 33)]
    one_pass += [Frame("face", ms * MS) for ms in range(0, 2000, face_step_ms)]
    one_pass.sort(key=lambda frame: (frame.stamp_ns, frame.modality))
    arrivals = [
        (2 * lap + f.stamp_ns / 1e9 + lag_s * (f.modality == "face"), Frame(f.modality, f.stamp_ns))
        for lap in range(passes)
        for f in one_pass
    ]
    for number, (_, frame) in enumerate(arrivals, 1):
        frame.sequence = number * numbered
    merger = Merger(MODALITIES)
    assert keys([*delivered(merger, arrivals), *merger.pop(math.inf)]) == keys(one_pass) * passes


def test_an_absent_stream_is_not_waited_for():
    assert keys(delivered(Merger(), [(0, Frame("body", 5 * MS))])) == [(5, "body")]


def test_a_silent_stream_is_waited_for_once():
    merger = Merger(MODALITIES, max_wait_s=1)
    assert delivered(merger, [(0, Frame("body", MS)), (0.9, Frame("body", 2 * MS))]) == []
    assert len(list(merger.pop(1.0))) == 2
    assert len(delivered(merger, [(1.1, Frame("body", 3 * MS))])) == 1


def test_a_stream_that_has_ended_is_not_waited_for():
    arrivals = [(0, Frame("face", MS, end_of_stream=True)), (0, Frame("body", 9 * MS))]
    assert len(delivered(Merger(MODALITIES), arrivals)) == 2


def test_a_flood_is_not_held_without_bound():
    arrivals = [(0, Frame("body", index)) for index in range(MAX_WAITING + 1)]
    assert len(delivered(Merger(MODALITIES), arrivals)) == len(arrivals)
