import array
from dataclasses import replace

import numpy as np
import pytest
from recording_samples import TODAY_NS, described, emotion, varied_frames

from emotion_perception.errors import InputError
from emotion_perception.messages import (
    MessageBuilder,
    frame_from_message,
    segments_from_message,
    stamp_from_message,
)
from emotion_perception.pipeline.results import Presence, Segment, Segments
from emotion_perception.points.frames import Frame
from emotion_perception.points.names import BODY_POINTS
from emotion_perception.recordings.bags.types import message_builder, typestore

BUILDER = message_builder(ros1=False)
PRESENCE = Presence((1.0, 2.0, 3.0), (1.0, 2.0, 4.0), (0.0, 0.25, 0.5, 1.0), 0.5)


def sent(message):
    store = typestore(False)
    raw = bytes(store.serialize_cdr(message, message.__msgtype__))
    return store.deserialize_cdr(raw, message.__msgtype__)


def some_segments():
    positions = np.arange(5 * len(BODY_POINTS) * 3, dtype=np.float32).reshape(5, -1, 3)
    segment = Segment("a", TODAY_NS - 10**9, TODAY_NS, True, "metric", positions)
    return Segments(TODAY_NS, {"a": PRESENCE}, [segment], "camera", True, 7)


def test_frames_come_back_unchanged():
    frames = [*varied_frames(), Frame("body", 1, sequence=9)]
    back = [frame_from_message(sent(BUILDER.frame(frame)), frame.modality) for frame in frames]
    assert described(back) == described(frames)


def test_by_default_floats_are_packed_as_rclpy_takes_them_without_a_copy():
    frame = varied_frames()[0]
    message = MessageBuilder(typestore(False).types.__getitem__).frame(frame)
    assert isinstance(message.people[0].positions, array.array)
    assert described([frame_from_message(message, "body")]) == described([frame])


def test_segments_come_back_unchanged():
    back = segments_from_message(sent(BUILDER.segments(some_segments())))
    (segment,) = back.segments
    assert (back.stamp_ns, back.people) == (TODAY_NS, {"a": PRESENCE})
    assert (back.frame_id, back.end_of_stream, back.sequence) == ("camera", True, 7)
    assert (segment.person_id, segment.final, segment.space) == ("a", True, "metric")
    assert (segment.start_ns, segment.end_ns) == (TODAY_NS - 10**9, TODAY_NS)
    np.testing.assert_array_equal(segment.positions, some_segments().segments[0].positions)


def test_an_emotion_fills_its_message():
    message = sent(BUILDER.emotion(emotion(label="happy")))
    assert stamp_from_message(message.header.stamp) == TODAY_NS
    assert stamp_from_message(message.start) == TODAY_NS - 500_000_000
    assert (message.person_id, message.label, message.position.y) == ("+7", message.HAPPY, -0.25)
    assert (message.labels, list(message.probabilities)) == (["happy", "sad"], [0.75, 0.25])
    assert np.isnan(message.valence)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("layout", "kinect_v9", "unknown layout"),
        ("space", "feet", "unknown space"),
        ("positions", np.zeros(74), "needs 25 points"),
        ("positions", np.zeros(60), "needs 25 points"),
        ("positions", np.zeros(0), "needs 25 points"),
        ("confidences", np.zeros(3), "needs 25 confidences"),
        ("id", "x" * 1000, "longer than"),
        ("layout", "face_68", "not a body layout"),
        ("embedding", np.zeros(65), "at most 64"),
        ("box", np.full(4, np.nan), "finite"),
    ],
)
def test_a_bad_person_alone_is_skipped(field, value, cause):
    frame, causes = varied_frames()[4], []
    message = BUILDER.frame(frame)
    setattr(message.people[0], field, value)

    back = frame_from_message(message, "body", causes.append)

    assert described([back]) == described([replace(frame, people=frame.people[1:])])
    assert len(back.people) == 2
    assert [cause in each for each in causes] == [True]
    with pytest.raises(InputError, match=cause):
        frame_from_message(message, "body")


def test_a_repeated_id_and_a_bad_up_cost_nobody_else():
    frame, causes = varied_frames()[4], []
    message = BUILDER.frame(frame)
    message.people[1].id, message.up = message.people[0].id, np.float32([0, -9.8, 0])

    back = frame_from_message(message, "body", causes.append)

    assert described([back]) == described([replace(frame, people=frame.people[::2])])
    assert len(causes) == 2


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("points", ["head"], "points must be"),
        ("rate_hz", 1000.0, "rate must be"),
        ("rate_hz", float("nan"), "rate must be"),
        ("space", "", "unknown space"),
        ("positions", np.zeros(64), "whole frames"),
        ("positions", np.zeros(0), "whole frames"),
        ("positions", np.zeros(len(BODY_POINTS) * 3 * 10_000), "limit"),
        ("end", BUILDER.time(5), "ends before"),
        ("start", BUILDER.time(-5), "negative"),
        ("person_id", "x" * 1000, "longer than"),
    ],
)
def test_a_bad_segment_alone_is_skipped(field, value, cause):
    segments, causes = some_segments(), []
    segments.segments.append(replace(segments.segments[0], person_id="b"))
    message = BUILDER.segments(segments)
    setattr(message.segments[0], field, value)

    back = segments_from_message(message, causes.append)

    assert [segment.person_id for segment in back.segments] == ["b"]
    assert [cause in each for each in causes] == [True]


def test_a_presence_with_a_bad_or_repeated_id_alone_is_skipped():
    message, causes = BUILDER.segments(some_segments()), []
    (sound,) = message.people
    message.people = [replace(sound, id="x" * 1000), sound, sound]

    assert list(segments_from_message(message, causes.append).people) == ["a"]
    assert len(causes) == 2
