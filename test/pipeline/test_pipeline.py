import dataclasses
import gc
import itertools
import logging
import math
import tracemalloc
from types import SimpleNamespace

import acting
import numpy as np
import pytest
from checking import assert_every_start_has_its_end
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.models.file import load_models
from emotion_perception.pipeline.evidence import Evidence
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.points.layouts import KINECT_V1

MS = 1_000_000


@pytest.fixture(scope="module")
def models(body_model, face_model):
    return load_models(body_model, face_model)


@pytest.fixture
def run(models):
    return lambda frames, **options: list(Pipeline(models, **options).run(frames))


def said(emotions):
    """What was said and when, in a form that compares equal."""
    return [
        (e.stamp_ns, e.person_id, e.tracked, e.source, e.label, e.probabilities) for e in emotions
    ]


def commonest(emotions):
    labels = [emotion.label for emotion in emotions if emotion.label != "unknown"]
    return max(set(labels), key=labels.count)


def holding(modality, emotion, seconds, **options):
    """Film the height of an act, over and over."""
    options["noise_m"] = acting.NOISE_M[modality]
    return acting.frames(
        lambda t: acting.pose(modality, emotion, 1.2 + t % (5 / 3)), seconds, modality, **options
    )


@pytest.mark.parametrize("modality", ["body", "face"])
def test_either_modality_alone_gives_verdicts_and_a_goodbye(run, modality):
    emotions = run(holding(modality, "happy", 4))
    assert commonest(emotions) == "happy"
    assert {(e.source, e.person_id, e.frame_id) for e in emotions} == {(modality, "a", "camera")}
    assert [e.tracked for e in emotions] == [True] * (len(emotions) - 1) + [False]
    assert emotions[-1].label == "unknown"
    named = next(e for e in reversed(emotions) if e.label == "happy")
    assert named.confidence == max(named.probabilities)
    assert named.start_ns < named.stamp_ns
    assert named.valence > 0.4
    assert named.position[2] == pytest.approx(2.5, abs=0.2)


def test_a_steady_verdict_repeats_at_5_hz_from_any_frame_rate(run):
    for fps in (15, 30, 100):
        stamps = [e.stamp_ns for e in run(holding("face", "happy", 3, fps=fps)) if e.tracked]
        assert np.diff(stamps) / NS_PER_S == pytest.approx([0.2] * 14, abs=1e-6)


def test_a_long_movement_gets_its_first_verdict_within_a_second(run):
    assert run(holding("body", "angry", 5))[0].stamp_ns < 2 * NS_PER_S


def test_a_still_body_gives_no_verdict(run):
    assert run(acting.frames(lambda _: puppet.body(), 5, noise_m=0.003)) == []


def test_stale_evidence_fades_to_unknown_and_then_to_silence(run):
    emotions = run(
        acting.frames(lambda t: acting.pose("body", "happy", min(t, 2.5)), 12, noise_m=0.003)
    )
    *spoken, goodbye = emotions
    assert commonest(spoken) == "happy"
    fading = [e.confidence for e in spoken[-9:]]
    assert fading == sorted(set(fading), reverse=True)
    assert (spoken[-1].label, spoken[-1].confidence) == ("unknown", pytest.approx(1 / 3))
    assert spoken[-1].stamp_ns < 8 * NS_PER_S < goodbye.stamp_ns


def test_min_confidence_decides_between_a_name_and_unknown(run):
    frames = acting.acted("face", "sad")
    for threshold in (0, 0.8, 1):
        for emotion in run(frames, classifier=ClassifierSettings(min_confidence=threshold))[:-1]:
            assert (emotion.label == "unknown") == (emotion.confidence < threshold)


def test_a_body_and_a_face_are_fused_only_under_one_id(run):
    body = holding("body", "happy", 3)
    together = run(acting.merged(body, holding("face", "happy", 3)))
    apart = run(acting.merged(body, holding("face", "happy", 3, person_id="b")))
    assert [e.source for e in together[-8:-1]] == ["fused"] * 7
    assert {(e.person_id, e.source) for e in apart} == {("a", "body"), ("b", "face")}
    assert together[-3].confidence > max(e.confidence for e in apart[-6:])
    assert sum(not e.tracked for e in together) == 1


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


@pytest.mark.parametrize("topic", ["emotion", "emotion/body", "emotion/face"])
def test_a_position_is_published_under_its_own_frame(run, topic):
    frames = acting.merged(holding("body", "happy", 3), holding("face", "happy", 3))
    for frame in frames:
        frame.frame_id = frame.modality
        frame.people[0].positions[:, 2] += 10 * (frame.modality == "face")
    emotions = run(frames, topic=topic)
    assert emotions[-2].frame_id == "body"
    assert all((e.frame_id == "face") == (e.position[2] > 10) for e in emotions)


def test_unknown_and_farewells_have_no_valence_or_arousal(run):
    emotions = run(holding("face", "happy", 2), classifier=ClassifierSettings(min_confidence=1))
    unknown = [e for e in emotions if e.label == "unknown"]
    assert {e.tracked for e in unknown} == {True, False}
    assert all(math.isnan(e.valence) and math.isnan(e.arousal) for e in unknown)


def test_any_number_of_named_sources_are_fused_and_each_has_a_topic(models):
    sources = {**models, "second_face": load_models(body="none")["face"]}
    frames = acting.merged(holding("body", "happy", 3), holding("face", "happy", 3))
    two, three = (list(Pipeline(each).run(frames))[-3] for each in (models, sources))
    alone = list(Pipeline(sources, topic="emotion/second_face").run(frames))
    assert (len(two.labels), len(three.labels), three.label) == (3, 7, "happy")
    assert {e.source for e in alone} == {"second_face"}


def test_without_adapting_a_face_reads_the_same_whatever_came_before(run):
    last = holding("face", "sad", 6, start_s=7)
    settings = ClassifierSettings(adapt=False, smoothing_s=0)

    def after(emotion, **options):
        frames = holding("face", emotion, 4.5) + last
        return run(frames, **options)[-2].probabilities

    assert after("happy") != after("angry")
    assert after("happy", classifier=settings) == after("angry", classifier=settings)


def test_adapting_can_be_turned_off_while_someone_is_in_view(models):
    def after(emotion):
        pipeline = Pipeline(models)
        for frame in holding("face", emotion, 4.5):
            pipeline.step(frame)
        pipeline.classifier.configure(ClassifierSettings(adapt=False, smoothing_s=0))
        return list(pipeline.run(holding("face", "sad", 6, start_s=7)))[-2].probabilities

    assert after("happy") == after("angry")


def test_a_baseline_is_fitted_once_on_its_span_alone(models, monkeypatch):
    predictor, spans = models["face"].predictor, []
    monkeypatch.setattr(predictor, "fit_baseline", lambda clip: spans.append(len(clip)))
    settings = ClassifierSettings(baseline_start_s=1, baseline_s=2)
    assert list(Pipeline(models, classifier=settings).run(holding("face", "sad", 6)))
    assert spans == [30]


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


def test_hidden_legs_and_another_sensor_still_give_the_label(run):
    frames = holding("body", "happy", 3, layout=KINECT_V1)
    for frame in frames:
        frame.people[0].positions[12:] = np.nan
    assert commonest(run(frames)) == "happy"


def test_only_metric_points_have_a_position(run):
    emotions = run(holding("face", "happy", 1, space="relative"))
    assert all(math.isnan(value) for emotion in emotions for value in emotion.position)


def test_one_still_image_gets_a_verdict(run):
    assert [e.tracked for e in run(holding("face", "happy", 1)[:1])] == [True, False]


def test_a_model_can_be_changed_in_mid_stream(models):
    pipeline, frames = Pipeline(models), holding("face", "happy", 2)
    before = [e for frame in frames[:30] for e in pipeline.step(frame)]
    pipeline.classifier.use("face", dataclasses.replace(models["face"], labels=("x", "y", "z")))
    after = list(pipeline.run(frames[30:]))
    assert (before[-1].label, after[-2].label, after[-1].tracked) == ("happy", "y", False)


def test_a_faces_label_does_not_flicker_but_a_lasting_change_shows(models, monkeypatch):
    settings = ClassifierSettings(min_confidence=0)
    wavering = [(0.7, 0.3, 0), (0.2, 0.8, 0), (0.8, 0.2, 0)]
    script = wavering + [(0.25, 0.75, 0), (0.75, 0.25, 0)] * 10 + [(0.1, 0.9, 0)] * 4
    stream = SimpleNamespace(update=len, predict_proba=map(np.array, script).__next__)
    monkeypatch.setattr(models["face"].predictor, "stream", lambda *_, **__: stream)
    evidence, labels = Evidence(models["face"], settings, 0), []
    for now_ns in range(0, len(script) * 200 * MS, 200 * MS):
        evidence.add_samples(Clip("face", puppet.face()[None]), now_ns)
        evidence.read_stream(now_ns, now_ns, settings)
        labels.append(evidence.verdict(now_ns, settings).label())
    assert [label for label, _ in itertools.groupby(labels)] == ["angry", "happy"]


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


def test_a_short_movement_is_read_with_what_led_up_to_it_if_the_model_wants_that(models):
    frames = acting.frames(lambda t: acting.pose("body", "sad", max(t - 6, 0)), 8, noise_m=0.003)
    (alone, *_), (led_up, *_) = (
        Pipeline(each).run(frames) for each in (models, load_models(face="none"))
    )
    assert alone.stamp_ns == led_up.stamp_ns
    assert alone.stamp_ns - alone.start_ns < NS_PER_S
    assert 4 * NS_PER_S < led_up.stamp_ns - led_up.start_ns < 4.6 * NS_PER_S
