"""Running nodes, fed as sensors feed them, and steered as operators steer them."""

import array
import copy
import dataclasses
import itertools
import signal
import time

import acting
import numpy as np
import psutil
import pytest
from nodes.graph import TYPES, build, gone

from emotion_perception.messages import stamp_from_message
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.layouts import COCO_17


@pytest.fixture(scope="module")
def angry():
    return acting.acted("body", "angry", 2.5, noise_m=0.003)


@pytest.fixture(scope="module")
def smiling():
    return acting.acted("face", "happy", 2.5, noise_m=0.0002)


def hears(graph, emotions, label):
    return graph.wait(lambda: any(emotion.label == label for emotion in emotions))


def increase(graph, before, key):
    return int(graph.status("segmenter")[1][key]) - int(before[key])


def said(reports):
    return [status.message for report in reports for status in report.status]


def test_a_best_effort_publisher_is_heard(pipeline, angry):
    emotions = pipeline.listen("emotion")
    pipeline.publisher("bodies", reliable=False)

    pipeline.send(angry, 0.01)

    assert hears(pipeline, emotions, "angry")


def test_a_flat_coco_17_body_is_listed_and_its_movement_is_segmented(pipeline):
    people, segments = pipeline.listen("people"), pipeline.listen("segments")
    frames = acting.acted("body", "angry", 2.5, layout=COCO_17)
    for frame in frames:
        (body,) = frame.people
        pixels = body.positions / body.positions[:, 2:] * (500, 500, 0) + (320, 240, 0)
        frame.people = (dataclasses.replace(body, space="image", positions=np.float32(pixels)),)

    pipeline.send([*frames, Frame("body", 0, end_of_stream=True)])

    pipeline.wait(lambda: any(message.segments for message in segments))
    assert pipeline.wait(lambda: {each.id for message in people for each in message.people}) == {
        "a"
    }


def test_a_sensor_that_dies_takes_its_angry_person_with_it(pipeline, angry):
    emotions = pipeline.listen("emotion")
    pipeline.send(angry)
    hears(pipeline, emotions, "angry")
    assert not gone(emotions)

    pipeline.set_for_test("segmenter", 3600, input_timeout_s=0.5)

    assert pipeline.wait(lambda: gone(emotions)) == ["a"]
    assert pipeline.status("segmenter", "no input")[0] == "no input on /bodies"


def test_a_face_alone_is_read_and_is_gone_when_its_sensor_dies(pipeline, smiling):
    emotions = pipeline.listen("emotion")
    pipeline.send(smiling)
    hears(pipeline, emotions, "happy")

    pipeline.set_for_test("classifier", 3600, input_timeout_s=0.5)

    assert pipeline.wait(lambda: gone(emotions)) == ["a"]


def test_a_classifier_that_was_suspended_drops_what_it_missed(pipeline, smiling):
    pipeline.set_for_test("classifier", 3600, max_delay_s=0.5)
    emotions, frames = pipeline.listen("emotion"), itertools.cycle(smiling)

    def film(until):
        def step():
            pipeline.send([dataclasses.replace(next(frames), stamp_ns=time.time_ns())], 0.05)
            return until()

        pipeline.wait(step)
        return time.time_ns()

    def verdicts_after(stamp_ns):
        stamps = (stamp_from_message(each.header.stamp) for each in emotions if each.tracked)
        return [each for each in stamps if each > stamp_ns]

    stopped_ns = film(lambda: emotions) + NS_PER_S
    pipeline.processes["classifier"].send_signal(signal.SIGSTOP)
    resumed_ns = film(lambda: time.time_ns() > stopped_ns + 6 * NS_PER_S)
    pipeline.processes["classifier"].send_signal(signal.SIGCONT)
    film(lambda: verdicts_after(resumed_ns))

    assert min(verdicts_after(stopped_ns)) > resumed_ns - 3 * NS_PER_S
    assert int(pipeline.status("classifier")[1]["dropped"]) > 0


def test_zero_and_stuck_stamps_are_filled_which_is_said_once(pipeline, angry):
    segments = pipeline.listen("segments")
    for stamp_ns in (0, 5_000_000_000):
        segments.clear()
        pipeline.send([dataclasses.replace(frame, stamp_ns=stamp_ns) for frame in angry], 1 / 40)
        pipeline.wait(lambda: len(segments) == len(angry))

        stamps = [stamp_from_message(message.header.stamp) for message in segments[3:]]
        assert stamps == sorted(set(stamps))
        assert any(message.segments for message in segments)
    assert pipeline.log("segmenter").count("zero or stuck") == 1


def test_stamps_that_repeat_or_step_back_are_dropped_which_is_said_once(pipeline, angry):
    emotions = pipeline.listen("emotion")
    before = int(pipeline.status("segmenter")[1]["bad_stamps"])
    frames = list(angry)
    for index, step_ns in ((60, 0), (40, 3_000_000), (20, 0)):
        frames.insert(index + 1, copy.copy(angry[index]))
        frames[index + 1].stamp_ns -= step_ns

    pipeline.send([*frames, Frame("body", 0, end_of_stream=True)])

    assert pipeline.wait(lambda: gone(emotions)) == ["a"]
    assert "angry" in {emotion.label for emotion in emotions}
    pipeline.wait(lambda: int(pipeline.status("segmenter")[1]["bad_stamps"]) == before + 3)
    assert pipeline.log("segmenter").count("repeat or step back") == 1


def test_memory_stays_flat_through_two_hours_of_new_ids(pipeline, angry, smiling):
    left = []
    pipeline.listen("emotion", lambda emotion: emotion.tracked or left.append(emotion.person_id))
    processes = [psutil.Process(pipeline.processes[n].pid) for n in ("segmenter", "classifier")]
    sizes = []

    for first in range(0, 3600, 100):
        for number, frame in itertools.product(range(first, first + 100), (angry[0], smiling[0])):
            people = (dataclasses.replace(frame.people[0], id=str(number)),)
            pipeline.send([Frame(frame.modality, (1 + 2 * number) * NS_PER_S, people)], 0)
        pipeline.wait(lambda first=first: len(left) >= first + 90)
        sizes.append(sum(p.memory_info().rss - p.memory_info().shared for p in processes))

    assert left == [str(number) for number in range(len(left))]
    assert sizes[-1] - sizes[10] < 5e6  # One person who is kept takes about 10 kB.


def test_a_numbered_message_keeps_a_stamp_of_zero(pipeline, angry):
    segments = pipeline.listen("segments")

    pipeline.send([dataclasses.replace(angry[0], stamp_ns=0, sequence=1)])

    assert stamp_from_message(pipeline.wait(lambda: segments)[0].header.stamp) == 0


def test_a_malformed_person_is_skipped_alone_and_counted(pipeline, angry):
    emotions, reports = pipeline.listen("emotion"), pipeline.listen("/diagnostics")
    before = pipeline.status("segmenter")[1]
    faults = [
        ("positions", array.array("f", [0.5] * 9)),
        ("positions", array.array("f", [0.5] * 76)),
        ("confidences", array.array("f", [1.0])),
        ("layout", "kinect_v9"),
        ("space", "inches"),
    ]
    for frame, (field, value) in zip(angry, itertools.cycle(faults)):
        people = (dataclasses.replace(frame.people[0], id="bad"), *frame.people)
        message = build.frame(dataclasses.replace(frame, people=people))
        setattr(message.people[0], field, value)
        pipeline.publish("bodies", message)

    hears(pipeline, emotions, "angry")
    pipeline.wait(lambda: increase(pipeline, before, "skipped_people") == len(angry))
    assert {emotion.person_id for emotion in emotions} == {"a"}
    assert increase(pipeline, before, "handled") == len(angry)
    pipeline.wait(lambda: any("bad input on /bodies: person 'bad'" in m for m in said(reports)))
    assert pipeline.log("segmenter").count("Skipped a person on /bodies") < len(angry) / 2


def test_a_malformed_message_is_skipped_and_counted(pipeline, angry):
    before, message = pipeline.status("segmenter")[1], build.frame(angry[0])
    message.header.stamp.sec = -1

    pipeline.publish("bodies", message)

    assert "a stamp is negative" in pipeline.status("segmenter", "bad input on /bodies")[0]
    assert increase(pipeline, before, "skipped") == 1
    assert "Skipped a message on /bodies" in pipeline.log("segmenter")


def test_two_publishers_on_one_input_are_named(pipeline, angry):
    pipeline.send(angry[:1])
    second = pipeline.node.create_publisher(TYPES["bodies"], "bodies", 1)
    try:
        message, _ = pipeline.status("segmenter", "2 publishers")
    finally:
        pipeline.node.destroy_publisher(second)

    assert message == "2 publishers on /bodies: /watcher, /watcher"
    assert pipeline.status("segmenter", "tracking")


def test_the_classifier_names_two_publishers_of_faces_though_nobody_is_left(pipeline, smiling):
    pipeline.send(smiling[:1])
    second = pipeline.node.create_publisher(TYPES["faces"], "faces", 1)
    try:
        second.publish(build.frame(Frame("face", 900 * NS_PER_S)))
        message, _ = pipeline.status("classifier", "2 publishers")
    finally:
        pipeline.node.destroy_publisher(second)

    assert message == "2 publishers on /faces: /watcher, /watcher"


def test_diagnostics_tell_an_empty_view_from_tracking(pipeline, angry):
    pipeline.send([Frame("body", angry[0].stamp_ns - 1)])
    assert pipeline.status("segmenter", "nobody in view")[1]["people"] == "0"

    pipeline.send(angry)

    values = pipeline.status("classifier", "tracking")[1]
    assert values["people"] == "1"
    assert "dtw_svm" in values["body_model"]
    assert {"rate_hz", "dropped", "latency_ms"} <= values.keys()


@pytest.mark.parametrize("name", ["segmenter", "classifier"])
def test_a_deactivated_node_stops_and_forgets(pipeline, angry, name):
    emotions = pipeline.listen("emotion")
    pipeline.send(angry[:60])
    hears(pipeline, emotions, "angry")

    assert pipeline.change_state(name, "deactivate")
    assert pipeline.wait(lambda: gone(emotions)) == ["a"]
    emotions.clear()
    pipeline.send(angry[60:])
    assert pipeline.status(name, "not active")
    assert not emotions

    for transition in ("cleanup", "configure", "activate"):
        assert pipeline.change_state(name, transition)
    assert pipeline.status(name, "no input")[1]["people"] == "0"
    pipeline.send(acting.acted("body", "happy", 2.5, start_s=20, noise_m=0.003))
    assert hears(pipeline, emotions, "happy")


def test_a_parameter_takes_effect_at_once(pipeline, smiling):
    emotions = pipeline.listen("emotion")
    pipeline.set_for_test("classifier", -1, min_confidence=1)

    pipeline.send([*smiling, Frame("face", 0, end_of_stream=True)])

    pipeline.wait(lambda: gone(emotions))
    assert {emotion.label for emotion in emotions} == {"unknown"}
    assert max(emotion.confidence for emotion in emotions) > 0.6


@pytest.mark.parametrize(
    ("value", "reason"), [(-1.0, "range"), (100, "from 0.05 to 5"), ("soon", "must be a number")]
)
def test_a_bad_value_is_refused_with_the_reason(running, value, reason):
    assert reason in running.set("segmenter", pause_s=value)


def test_a_parameter_has_a_description_and_a_range(running):
    descriptor = running.describe("classifier", "max_wait_s")

    assert "wait" in descriptor.description
    assert descriptor.floating_point_range[0].to_value == 10


def test_a_new_model_is_taken_and_a_bad_one_is_refused(pipeline, models, angry):
    emotions = pipeline.listen("emotion")
    assert "face model" in pipeline.set("classifier", body_model=models["face_model"])
    assert "absent.npz" in pipeline.set("classifier", body_model="absent.npz")
    pipeline.send(angry)
    hears(pipeline, emotions, "angry")
    assert set(emotions[-1].labels) == set(acting.LABELS)

    pipeline.set_for_test("classifier", models["body_model"], body_model="default")
    pipeline.send(acting.acted("body", "happy", 2.5, start_s=3.5))
    pipeline.wait(lambda: "neutral" in emotions[-1].labels)

    assert pipeline.set("classifier", body_model="none") is None
    pipeline.send(acting.acted("body", "happy", 0.5, start_s=6))
    pipeline.wait(lambda: len(set(emotions[-1].probabilities)) == 1)
    assert (emotions[-1].label, emotions[-1].tracked) == ("unknown", True)


def test_markers_are_drawn_only_while_someone_looks(pipeline, scene):
    assert pipeline.node.count_subscribers("bodies") == 1
    markers = pipeline.listen("emotion/markers")
    pipeline.wait(lambda: pipeline.node.count_subscribers("bodies") == 2)

    pipeline.send([dataclasses.replace(frame, frame_id="") for frame in scene[:150]], 0.01)

    drawn = pipeline.wait(
        lambda: next(
            (m.markers for m in markers if "=1+1: happy" in [x.text for x in m.markers]), 0
        )
    )
    assert sorted(m.ns for m in drawn if m.ns) == sorted(["skeleton", "face", "label"] * 2)
    assert {len(m.points) for m in drawn if m.ns == "skeleton"} == {2 * 19}
    # What RViz needs: a frame, no name twice, and spaces narrower than letters are high.
    assert all(m.header.frame_id for m in drawn if m.ns)
    assert len({(m.ns, m.id) for m in drawn}) == len(drawn)
    assert all(0 < m.scale.x < m.scale.z for m in drawn if m.text)
    pipeline.tidy()
    pipeline.wait(lambda: pipeline.node.count_subscribers("bodies") == 1)
