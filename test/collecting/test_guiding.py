"""Guided recording, with a list of frames for a sensor."""

import dataclasses
import itertools

import acting
import numpy as np
import pytest

from emotion_perception.collecting.collection import Collection
from emotion_perception.collecting.guiding import Guide
from emotion_perception.collecting.script import Script
from emotion_perception.errors import InputError, SettingError
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame, with_ends
from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings import open_recording
from emotion_perception.study.dataset import load_dataset
from emotion_perception.study.manifest import read_manifest

FPS = 10
SCRIPT = {"person": "p1", "labels": "joy,wave", "takes": 1, "seconds": 2, "countdown": 1}


def scene(*parts, modality="body", space="metric"):
    """Frames from 100 s on. Each part is seconds, and each person's distance by id."""
    frames = []
    for seconds, distances in parts:
        people = tuple(
            acting.person(
                puppet.placed(acting.pose(modality, "happy", 0), (0, 0, distance))
                * ((500 / distance, 500 / distance, 0) if space == "image" else 1),
                modality,
                person_id,
                FACE_68 if modality == "face" else None,
                space,
            )
            for person_id, distance in distances.items()
        )
        for person in people:
            person.positions = person.positions.astype(np.float32)
        for _ in range(round(seconds * FPS)):
            frames.append(Frame(modality, (100 * FPS + len(frames)) * NS_PER_S // FPS, people))
    return frames


@pytest.fixture
def record(tmp_path):
    """Run a sitting. Return each row of the study, with its bag's frames."""

    def record(frames, **changes):
        frames, record.prompts = iter(frames), []
        script = Script().updated(SCRIPT | changes)
        Guide(Collection(tmp_path), script, record.prompts.append).run(lambda _: next(frames, None))
        rows = read_manifest(tmp_path / "manifest.csv")
        return [(row, list(open_recording(row.path).frames())) for row in rows]

    return record


def span(frames):
    return frames[0].stamp_ns / NS_PER_S, frames[-1].stamp_ns / NS_PER_S


def test_labels_come_in_rounds_and_a_take_holds_what_followed_its_countdown(record):
    takes = record(scene((20, {"a": 2})), takes=2)

    assert [(row.label, row.person, row.person_id) for row, _ in takes] == 2 * [
        ("happy", "p1", ""),
        ("wave", "p1", ""),
    ]
    assert [span(frames) for _, frames in takes[:2]] == [(101.1, 103.0), (104.2, 106.1)]
    phases = [
        key
        for key, _ in itertools.groupby((prompt.phase, prompt.label) for prompt in record.prompts)
    ]
    assert phases == 2 * [(p, x) for x in ("joy", "wave") for p in ("ready", "act", "kept")]


def test_the_countdown_waits_for_someone_and_says_so_at_once(record, caplog):
    ((_, frames),) = record(scene((5, {}), (9, {"a": 2})), labels="joy")

    assert span(frames)[0] == 106.1
    assert record.prompts[1][::5] == ("wait", "nobody is tracked")
    assert caplog.text.count("nobody is tracked") == 1


@pytest.mark.parametrize("fault", ["leaves", "sensor dies", "clock leaps", "all zeros"])
def test_a_take_without_its_actor_is_not_filed_but_done_again(record, caplog, fault):
    frames = scene((1.5, {"a": 2}), (2, {} if fault == "leaves" else {"a": 2}), (9, {"a": 2}))
    if fault == "sensor dies":
        frames[15:35] = [None] * 20
    elif fault == "clock leaps":
        del frames[15:35]
    elif fault == "all zeros":
        frames[15].people[0].positions[:] = 0

    ((_, kept),) = record(frames, labels="joy")

    assert span(kept)[0] > 104
    assert all(frame.people for frame in kept)
    assert "not kept" in caplog.text


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([], "gave up after 5 s: nothing is published"),
        (scene((9, {})), "gave up after 5 s: nobody is tracked"),
        (scene(*[(0.1, {"a": 2}), (0.2, {})] * 99), "lost the person in 5 takes"),
    ],
)
def test_a_hopeless_sitting_ends_and_leaves_nothing(record, tmp_path, frames, cause):
    with pytest.raises(InputError, match=cause):
        record(frames, wait=5)

    assert not list(tmp_path.iterdir())


def test_a_missing_face_is_mentioned_and_the_body_is_kept(record, caplog):
    record(acting.merged(scene((9, {"a": 2})), scene((9, {}), modality="face")), labels="joy")

    assert "the face was tracked in 0% of the take" in caplog.text


@pytest.mark.parametrize("space", ["metric", "image"])
def test_of_several_people_the_nearest_is_recorded_and_then_followed(
    record, caplog, tmp_path, space
):
    takes = record(scene((3, {"far": 3, "near": 2}), (9, {"far": 1, "near": 2}), space=space))

    assert [row.person_id for row, _ in takes] == ["near", "near"]
    assert "2 people are in view (ids 'far', 'near'): recording id 'near'" in caplog.text
    assert all(take.clips for take in load_dataset(tmp_path / "manifest.csv").takes)


def test_a_bystander_is_not_taken_for_an_actor_who_comes_back_with_a_new_id(record, caplog):
    takes = record(scene((3.1, {"by": 3, "a": 2}), (9, {"by": 1}), (9, {"by": 1, "new": 2})))

    assert [row.person_id for row, _ in takes] == ["a", "new"]
    assert "p1 is not tracked, only id 'by'" in caplog.text


def test_an_id_can_be_asked_for(record):
    takes = record(scene((5, {"near": 2}), (9, {"far": 3, "near": 2})), person_id="far")

    assert [row.person_id for row, _ in takes] == ["far", "far"]


@pytest.mark.parametrize(("loop_s", "announced"), [(0.5, True), (1.7, True), (1.7, False)])
def test_a_looping_sensor_gives_takes_with_one_timeline(record, loop_s, announced):
    once = acting.merged(*(scene((loop_s, {"a": 2}), modality=m) for m in ("body", "face")))

    takes = record((list(with_ends(once)) if announced else once) * 40)

    for _, frames in takes:
        body, face = ([f.stamp_ns for f in frames if f.modality == m] for m in ("body", "face"))
        assert body == sorted(set(body))
        assert len(set(body) ^ set(face)) <= 2
        assert (body[-1] - body[0]) / NS_PER_S == pytest.approx(2, abs=0.15)
        assert not any(frame.end_of_stream for frame in frames)


def test_topics_on_different_clocks_do_not_cut_a_take_short(record):
    bodies, faces = (scene((9, {"a": 2}), modality=m) for m in ("body", "face"))
    faces = [dataclasses.replace(f, stamp_ns=f.stamp_ns + 10**18) for f in faces]

    takes = record(itertools.chain(*zip(bodies, faces, strict=True)))

    assert [len(frames) for _, frames in takes] == pytest.approx([4 * FPS] * 2, abs=1)


@pytest.mark.parametrize("stepping", ["body", "face"])
@pytest.mark.parametrize(("step_s", "count"), [(60, 1), (-60, 1), (60, 999), (3, 999), (-60, 999)])
@pytest.mark.parametrize("at", [5, 20])
def test_takes_have_both_modalities_after_one_clock_jumps(record, stepping, step_s, count, at):
    streams = {modality: scene((20, {"a": 2}), modality=modality) for modality in ("body", "face")}
    for frame in streams[stepping][at : at + count]:
        frame.stamp_ns += step_s * NS_PER_S

    takes = record(itertools.chain(*zip(*streams.values(), strict=True)), takes=2)

    for _, frames in takes:
        body, face = ([f for f in frames if f.modality == m] for m in ("body", "face"))
        assert (len(body), len(face)) == pytest.approx((2 * FPS, 2 * FPS), abs=1)
        assert span(body) == pytest.approx(span(face), abs=0.11)


def test_late_faces_do_not_land_in_the_take_of_the_next_label(record, caplog):
    bodies, faces = (scene((9, {"a": 2}), modality=m) for m in ("body", "face"))

    takes = record([faces[0], *bodies[:45], *faces[1:45], *acting.merged(bodies[45:], faces[45:])])

    assert min(frame.stamp_ns for frame in takes[1][1]) / NS_PER_S == 104.2
    assert caplog.messages == ["the face was tracked in 0% of the take"]


def test_a_name_in_another_letter_case_is_the_same_name(record, caplog):
    record(scene((9, {"a": 2})))
    takes = record(scene((9, {"a": 2})), person="P1", labels="Joy,Wave")

    assert [(row.person, row.label) for row, _ in takes] == 2 * [("p1", "happy"), ("p1", "wave")]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"person": " "}, "name the person"),
        ({"labels": ","}, "at least one label"),
        ({"labels": "joy,Happy"}, "same as 'joy'"),
        ({"labels": "unknown"}, "not sure"),
        ({"labels": "a\x1b[2Jb"}, "one line"),
        ({"person": "x" * 257}, "at most 256"),
        ({"takes": "0"}, "takes must be from 1"),
        ({"seconds": "nan"}, "seconds must be from"),
    ],
)
def test_a_bad_script_is_refused(record, changes, cause):
    with pytest.raises(SettingError, match=cause):
        record([], **changes)
