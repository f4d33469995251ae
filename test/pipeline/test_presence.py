"""People who come, hide and go, and streams that stop, loop or carry bad frames."""

import dataclasses
import gc
import itertools
import logging
import tracemalloc

import acting
import numpy as np
import pytest
from acting import holding
from checking import assert_every_start_has_its_end, commonest, said
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame

MS = 1_000_000


@pytest.mark.parametrize(("stays", "stops"), [("body", "face"), ("face", "body")])
def test_when_one_stream_falls_silent_the_other_carries_on(run, stays, stops):
    frames = acting.merged(holding(stays, "happy", 6), holding(stops, "happy", 2))
    emotions = run(frames)
    assert [e.source for e in emotions[-10:]] == [stays] * 10
    assert all(e.tracked for e in emotions[:-1])
    assert np.diff([e.stamp_ns for e in emotions]).max() <= 0.41 * NS_PER_S
    alone = run(frames, topic=f"emotion/{stops}")
    assert {e.source for e in alone} == {stops}
    withdrawal, farewell = alone[-2:]
    assert (withdrawal.label, withdrawal.tracked, farewell.tracked) == ("unknown", True, False)
    assert withdrawal.stamp_ns < 4.3 * NS_PER_S
    assert farewell.stamp_ns == emotions[-1].stamp_ns


def test_streams_on_different_clocks_are_still_fused(run):
    pairs = zip(holding("body", "happy", 4, start_s=5000), holding("face", "happy", 4), strict=True)
    emotions = run(itertools.chain.from_iterable(pairs))
    assert emotions[-3].source == "fused"
    assert sum(not e.tracked for e in emotions) == 1


def test_two_people_keep_their_own_history_when_their_order_swaps(run):
    streams = [
        holding(modality, emotion, 3, person_id=emotion)
        for modality in ("body", "face")
        for emotion in ("happy", "angry")
    ]
    frames = acting.merged(*streams)
    for frame in frames[::3]:
        frame.people = frame.people[::-1]
    emotions = run(frames)
    for who, own in (("happy", streams[::2]), ("angry", streams[1::2])):
        heard = [e for e in emotions if e.person_id == who]
        assert said(heard) == said(run(acting.merged(*own)))
        assert commonest(heard) == who


def nobody(modality, after, seconds):
    steps = range(1, round(seconds * 30))
    return [Frame(modality, after[-1].stamp_ns + step * NS_PER_S // 30) for step in steps]


@pytest.mark.parametrize("modality", ["body", "face"])
def test_no_label_is_named_of_someone_out_of_view_who_is_gone_after_three_seconds(run, modality):
    frames = holding(modality, "happy", 1.9)
    *named, withdrawal, farewell = run(frames + nobody(modality, frames, 5))
    assert named[-1].label == "happy"
    assert named[-1].stamp_ns - frames[-1].stamp_ns <= 100 * MS
    assert (withdrawal.label, withdrawal.tracked) == ("unknown", True)
    assert withdrawal.stamp_ns - frames[-1].stamp_ns < 150 * MS
    assert not farewell.tracked
    assert (farewell.stamp_ns - frames[-1].stamp_ns) / NS_PER_S == pytest.approx(3, abs=0.05)


def test_a_frame_or_two_without_someone_changes_no_label(run):
    frames = holding("face", "happy", 3)
    for index in (30, 31, 47):
        frames[index].people = ()
    assert {e.label for e in run(frames)[2:-1]} == {"happy"}


def test_someone_hidden_for_two_seconds_has_one_farewell(run):
    first = holding("face", "happy", 1)
    emotions = run(first + nobody("face", first, 2) + holding("face", "sad", 1, start_s=4))
    assert [e.tracked for e in emotions].count(False) == 1


def test_a_face_that_returns_after_a_minute_is_read_without_its_old_frames():
    body = acting.frames(lambda _: puppet.body(), 64, fps=5)
    faces = holding("face", "happy", 2) + holding("face", "sad", 2, start_s=63)
    emotions = Pipeline().run(acting.merged(body, faces))
    back = [e for e in emotions if e.stamp_ns >= 63 * NS_PER_S and e.tracked]
    assert back[0].stamp_ns == 63 * NS_PER_S
    assert {e.labels[np.argmax(e.probabilities)] for e in back} == {"sad"}


def test_each_pass_of_a_loop_gives_the_same_emotions(run):
    frames = acting.merged(acting.acted("body", "angry", 2.5), acting.acted("face", "angry", 2.5))
    assert said(run(frames * 3)) == said(run(frames)) * 3


def test_stamps_that_repeat_or_step_back_are_dropped_counted_and_mentioned_once(
    models, run, caplog
):
    frames = holding("body", "happy", 2)
    late = [dataclasses.replace(frame, stamp_ns=frame.stamp_ns - 3 * MS) for frame in frames]
    pipeline = Pipeline(models)
    with caplog.at_level(logging.WARNING):
        emotions = list(pipeline.run(itertools.chain(*zip(frames, frames, late, strict=True))))
    assert pipeline.segmenter.dropped == 2 * len(frames)
    assert len(caplog.records) == 1
    assert said(emotions) == said(run(frames))


def test_all_zero_rows_before_tracking_starts_are_nobody(run):
    frames = holding("body", "happy", 3)
    blank = [acting.person(np.zeros((21, 3)))]
    opening = [Frame("body", step * 100 * MS, tuple(blank)) for step in range(10)]
    assert said(run(opening + frames)) == said(run(frames))


def test_memory_stays_flat_while_ids_keep_changing(models):
    template = acting.merged(
        holding("body", "happy", 2, fps=15), holding("face", "happy", 2, fps=15)
    )
    pipeline = Pipeline(models)

    def used_after(visitors):
        for visitor in visitors:
            for frame in template:
                people = (dataclasses.replace(frame.people[0], id=f"p{visitor}"),)
                pipeline.step(
                    Frame(frame.modality, frame.stamp_ns + 4 * visitor * NS_PER_S, people)
                )
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert used_after(range(5)) > used_after(range(5, 45)) - 20_000
    finally:
        tracemalloc.stop()
    assert len(pipeline.classifier.people) == 1


def test_a_new_id_in_every_frame_does_not_pile_up(models):
    pipeline = Pipeline(models)
    for modality in ("body", "face"):
        template = holding(modality, "happy", 0.1)[0].people[0]
        for index in range(400):
            people = (dataclasses.replace(template, id=f"{modality}{index}"),)
            pipeline.step(Frame(modality, index * MS, people))
            assert len(pipeline.classifier.people) <= 2 * MAX_PEOPLE


events = st.tuples(
    st.sampled_from(["body", "face"]),
    st.sampled_from([-5000, -10, 0, 33, 33, 33, 100, 100, 400, 3000]),
    st.sets(st.sampled_from("ab")),
    st.sampled_from([0, 0, 0, 0, 0, np.nan, np.inf, 1e30]),
    st.sampled_from([False] * 19 + [True]),
)


@given(st.lists(events, min_size=20, max_size=80))
def test_any_stream_gives_sound_emotions_and_everyone_is_seen_off(models, script):
    frames, stamp_ms = [], 1_000_000
    for index, (modality, step_ms, ids, damage, ends) in enumerate(script):
        stamp_ms += step_ms
        named = puppet.placed(acting.pose(modality, "angry", 0.6 + index / 8 % 3))
        people = tuple(acting.person(named, modality, name) for name in sorted(ids) if not ends)
        for person in people:
            person.positions[index % 3 :: 3] += damage
        frames.append(Frame(modality, stamp_ms * MS, people, end_of_stream=ends))
    results = list(Pipeline(models).process_all(frames))
    emotions = [emotion for result in results for emotion in result.emotions]
    assert_every_start_has_its_end([event for result in results for event in result.events])
    for emotion in emotions:
        assert sum(emotion.probabilities) == pytest.approx(1)
        assert emotion.start_ns <= emotion.stamp_ns
    assert not any({e.person_id: e.tracked for e in emotions}.values())
