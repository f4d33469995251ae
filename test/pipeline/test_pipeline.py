import dataclasses
import itertools
import math
from types import SimpleNamespace

import acting
import numpy as np
import pytest
from acting import holding
from checking import commonest

from emotion_perception.models.file import load_models
from emotion_perception.pipeline.evidence import Evidence
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points import puppet
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.layouts import KINECT_V1

MS = 1_000_000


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


def test_a_short_movement_is_read_with_what_led_up_to_it_if_the_model_wants_that(models):
    frames = acting.frames(lambda t: acting.pose("body", "sad", max(t - 6, 0)), 8, noise_m=0.003)
    (alone, *_), (led_up, *_) = (
        Pipeline(each).run(frames) for each in (models, load_models(face="none"))
    )
    assert alone.stamp_ns == led_up.stamp_ns
    assert alone.stamp_ns - alone.start_ns < NS_PER_S
    assert 4 * NS_PER_S < led_up.stamp_ns - led_up.start_ns < 4.6 * NS_PER_S
