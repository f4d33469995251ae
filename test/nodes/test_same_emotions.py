"""However a recording reaches the nodes, they say what `annotate` says."""

import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import acting
import pytest
from nodes.graph import gone

from emotion_perception.messages import stamp_from_message
from emotion_perception.points.frames import NS_PER_S, with_ends
from emotion_perception.recordings import open_recording, write_recording

IDS = {"=1+1", "../<b>"}


@pytest.fixture(scope="module")
def annotated(bag, models):
    options = [f"--{name.replace('_', '-')}={path}" for name, path in models.items()]
    command = [sys.executable, "-m", "emotion_perception.cli", "annotate", bag, *options]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def assert_same(emotions, annotated):
    def seconds(stamp):
        return (stamp_from_message(stamp) - 100 * NS_PER_S) / NS_PER_S

    assert [
        (seconds(e.start), seconds(e.header.stamp), e.person_id, e.source, e.label)
        for e in emotions
    ] == [(r["start"], r["end"], r["person_id"], r["source"], r["label"]) for r in annotated]
    for emotion, row in zip(emotions, annotated, strict=True):
        probabilities = dict(zip(emotion.labels, emotion.probabilities, strict=True))
        assert probabilities == pytest.approx(row["probabilities"], abs=1e-6)


def replayed(graph, emotions):
    assert graph.wait_for_exit("replay") == 0
    graph.wait(lambda: len(gone(emotions)) >= len(IDS))
    return emotions


def test_a_replayed_bag_gives_the_emotions_of_annotate(pipeline, bag, annotated):
    emotions, body, face = map(pipeline.listen, ["emotion", "emotion/body", "emotion/face"])
    pipeline.start("replay", input=bag, rate=0)

    assert_same(replayed(pipeline, emotions), annotated)
    fused = {(e.person_id, e.label) for e in emotions if e.source == "fused"}
    assert fused >= {("=1+1", "happy"), ("../<b>", "angry")}
    assert {(e.person_id, e.source) for e in body} == {(i, "body") for i in IDS}
    assert {(e.person_id, e.source) for e in face} == {(i, "face") for i in IDS}
    # The movements under way at the recording's start and at its end were both found.
    starts = [stamp_from_message(e.start) / NS_PER_S for e in body if e.tracked]
    assert min(starts) < 100.5
    assert max(starts) > 104


def test_a_bag_of_the_release_plays_through_replay(pipeline):
    released = Path(__file__).parents[1] / "frozen/v1/topics.mcap"
    # Not `bodies`: the replay does not wait for us to discover its new publisher.
    answers = pipeline.listen("segments")
    pipeline.start("replay", input=released, rate=0)

    assert pipeline.wait_for_exit("replay") == 0
    frames = [f for f in open_recording(released).frames() if f.modality == "body" and f.people]
    pipeline.wait(lambda: answers and answers[-1].end_of_stream)
    sent = [stamp_from_message(message.header.stamp) for message in answers if message.people]
    assert sent == [frame.stamp_ns for frame in frames]


def test_a_bag_cut_short_is_replayed_as_far_as_it_goes(pipeline, bag, annotated, tmp_path):
    cut = tmp_path / "cut.mcap"
    cut.write_bytes(bag.read_bytes()[: bag.stat().st_size // 2])
    emotions = pipeline.listen("emotion")
    pipeline.start("replay", input=cut, rate=0)

    early = [row for row in annotated if row["end"] < 2]
    assert_same(replayed(pipeline, emotions)[: len(early)], early)
    assert emotions[-1].header.stamp.sec == 102
    assert re.search(r"WARN.*cut\.mcap: it was cut short", pipeline.log("replay"))


def test_no_kernel_is_compiled_or_loaded_after_a_node_is_active(pipeline, scene):
    emotions = pipeline.listen("emotion")
    pipeline.send(with_ends(scene[:120]))
    pipeline.wait(lambda: gone(emotions))

    for name in ("segmenter", "classifier"):
        before, after = pipeline.log(name).split("Active")
        assert "[cache]" in before
        assert "[cache]" not in after


@pytest.mark.parametrize("topic", ["bodies", "faces"])
def test_a_replay_with_one_topic_delayed_gives_the_same(pipeline, bag, annotated, topic):
    emotions = pipeline.listen("emotion")
    late, held = pipeline.publisher(topic), []
    pipeline.listen(f"early/{topic}", lambda message: held.append((time.monotonic(), message)))

    def relay():
        while held and held[0][0] + 0.05 < time.monotonic():
            late.publish(held.pop(0)[1])
        return len(gone(emotions)) == len(IDS)

    pipeline.start("replay", "-r", f"{topic}:=early/{topic}", input=bag, rate=0)
    pipeline.wait(relay)

    assert_same(replayed(pipeline, emotions), annotated)


@pytest.mark.parametrize("late", ["body", "face"])
def test_a_plain_publisher_with_one_topic_delayed_gives_the_same(pipeline, scene, annotated, late):
    emotions = pipeline.listen("emotion")
    pipeline.publisher("bodies")
    pipeline.publisher("faces")
    delay_ns = NS_PER_S // 2

    pipeline.send(
        sorted(with_ends(scene), key=lambda f: f.stamp_ns + delay_ns * (f.modality == late))
    )
    pipeline.wait(lambda: len(gone(emotions)) == len(IDS))

    assert_same(emotions, annotated)


def test_each_lap_gives_the_same_under_new_ids_though_the_classifier_stalls(
    pipeline, bag, annotated
):
    pipeline.set_for_test("segmenter", 3600, input_timeout_s=0.5)
    pipeline.set_for_test("classifier", 3600, max_delay_s=0.01)
    emotions = pipeline.listen("emotion")
    pipeline.start("replay", input=bag, rate=0, loop=True)
    pipeline.wait(lambda: emotions)

    pipeline.processes["classifier"].send_signal(signal.SIGSTOP)
    pipeline.spin(3)
    pipeline.processes["classifier"].send_signal(signal.SIGCONT)

    passes = len(emotions) // len(annotated) + 2
    pipeline.wait(lambda: len(gone(emotions)) >= passes * len(IDS))
    assert pipeline.set("replay", loop=False) is None

    assert pipeline.wait_for_exit("replay") == 0
    suffixes = ["", *(f"_{lap}" for lap in range(2, passes + 1))]
    laps = [row | {"person_id": row["person_id"] + end} for end in suffixes for row in annotated]
    assert_same(emotions[: len(laps)], laps)


def test_time_that_jumps_back_starts_afresh(pipeline, scene, annotated):
    emotions = pipeline.listen("emotion")
    pipeline.publisher("bodies")
    pipeline.publisher("faces")

    pipeline.send([*scene[:150], *with_ends(scene)])
    pipeline.wait(lambda: len(gone(emotions)) == 2 * len(IDS))

    assert_same(emotions[-len(annotated) :], annotated)


def test_two_robots_in_two_namespaces_do_not_mix(graph, bag, models, annotated, tmp_path):
    sad = acting.acted("face", "sad", start_s=100.0, person_id="=1+1")
    write_recording(tmp_path / "sad.mcap", sad)
    other = graph.listen("other/emotion")
    parameters = {"source": "replay", "input": tmp_path / "sad.mcap", "loop": True, **models}
    graph.start("all_in_one", "-r", "__ns:=/other", **parameters)
    graph.wait(lambda: other)

    parameters = {"source": "replay", "input": bag, "rate": 0, "autostart": False, **models}
    graph.start("all_in_one", "-r", "__ns:=/robot", **parameters)
    graph.wait(lambda: graph.node.count_publishers("robot/emotion"))
    emotions = graph.listen("robot/emotion")
    for name in ("classifier", "segmenter", "replay"):
        assert graph.change_state(f"robot/{name}", "configure")
        assert graph.change_state(f"robot/{name}", "activate")

    assert graph.wait_for_exit("all_in_one") == 0
    graph.wait(lambda: len(gone(emotions)) == len(IDS))
    assert_same(emotions, annotated)
    # Each lap of the other robot's loop gives its person a new suffix.
    assert {(each.person_id.partition("_")[0], each.source) for each in other} == {("=1+1", "face")}
    assert not graph.node.count_publishers("emotion")
