"""The classifier's merger outlives the streams that it merges."""

import math

import pytest

from emotion_perception.points.frames import NS_PER_S, Frame, with_ends
from emotion_perception.points.merging import Merger
from emotion_perception.points.names import MODALITIES
from emotion_perception.points.pacing import REPLAY_WINDOW


def recording(modalities=MODALITIES, start_s=1):
    stamps = range(start_s * NS_PER_S, (start_s + 2) * NS_PER_S, NS_PER_S // 2)
    return list(with_ends(Frame(modality, stamp) for stamp in stamps for modality in modalities))


def merge(merger, frames):
    out = []
    for frame in frames:
        merger.push(frame, 0)
        out += merger.pop(0)
    return out


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("late", MODALITIES)
@pytest.mark.parametrize("start_s", [1, 50])
@pytest.mark.parametrize(
    "earlier", [[], [MODALITIES], [("body",)], [MODALITIES, ("face",), ("face",)]]
)
def test_a_recording_is_put_in_order_whatever_played_before(earlier, start_s, late, numbered):
    merger = Merger()
    for frames in [*map(recording, earlier), recording(start_s=start_s)]:
        for number, frame in enumerate(frames, 1):
            frame.sequence = number * numbered
        for modality in MODALITIES:
            merger.expect(modality, any(frame.modality == modality for frame in frames))

        assert merge(merger, sorted(frames, key=lambda frame: frame.modality == late)) == frames
    assert not list(merger.pop(math.inf))


def test_a_stream_that_ended_alone_resumes_without_a_wait():
    frames = [Frame("body", 1), Frame("face", 1), Frame("face", 1, end_of_stream=True)]
    frames += [Frame("body", 5), Frame("body", 9), Frame("face", 9)]

    assert merge(Merger(MODALITIES), frames) == frames


def test_messages_that_a_replay_gave_up_on_are_not_waited_for():
    assert merge(Merger(), [Frame("body", 1, sequence=REPLAY_WINDOW + 1)])
