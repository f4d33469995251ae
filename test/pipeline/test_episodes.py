"""`people` and the events, as a behaviour would use them."""

import dataclasses
import itertools
import math

import acting
import numpy as np
import pytest
from checking import assert_every_start_has_its_end
from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.models.file import load_models
from emotion_perception.pipeline.episodes import Episodes
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.points import puppet
from emotion_perception.points.frames import NS_PER_S, Frame

TICK_NS = NS_PER_S // 5


def changes(confidences):
    """The events of ticks with these probabilities of happy, under a threshold of 0.7."""
    episodes, found = Episodes(0), []
    for tick, p in enumerate(confidences):
        verdict = Verdict(("happy", "neutral", "sad"), [p, (1 - p) * 0.9, (1 - p) * 0.1], 0.7)
        found += episodes.update(verdict, False, tick * TICK_NS, tick * TICK_NS, 3 * TICK_NS)
    found += episodes.close(len(confidences) * TICK_NS)
    return [(time_ns // TICK_NS, event) for time_ns, event, _ in found]


def test_an_emotion_has_the_times_of_its_onset_and_its_end():
    assert changes([0] * 5 + [0.9] * 6 + [0] * 9) == [
        (0, "entered"),
        (5, "emotion_started"),
        (11, "emotion_ended"),
        (20, "left"),
    ]


def test_a_flash_of_emotion_is_no_episode_and_a_glimpse_is_no_visit():
    assert changes([0, 0, 0.9, 0.9, 0, 0.9, 0.9, 0.9, 0]) == [(0, "entered"), (9, "left")]
    assert changes([0.9, 0.9]) == []


@pytest.mark.parametrize("dip", [[0.6] * 20, [0] * 2], ids=["shallow", "short"])
def test_a_dip_does_not_split_an_episode(dip):
    assert len(changes([0.9] * 5 + dip + [0.9] * 5)) == 4


@given(st.lists(st.tuples(st.sampled_from([0, 0.6, 0.9]), st.integers(1, 6))))
def test_episodes_never_overlap_or_end_before_they_start(runs):
    found = changes([p for p, ticks in runs for _ in range(ticks)])
    assert [tick for tick, _ in found] == sorted(tick for tick, _ in found)
    inner = [event for _, event in found[1:-1]]
    assert inner == ["emotion_started", "emotion_ended"] * (len(inner) // 2)


@pytest.fixture(scope="module")
def visit():
    """An empty room for 1 s. Then someone looks away for 2 s, smiles at us for 3 s, and goes."""
    frames = []
    for index in range(11 * 30):
        time_s, people = index / 30, ()
        if 1 <= time_s < 6:
            face = acting.pose("face", "happy", 2.0) if time_s >= 3 else puppet.face()
            named = puppet.placed(face, (-1, -0.5, 2), 25 if time_s >= 3 else -40)
            people = (acting.person(named, "face"),)
        frames.append(Frame("face", round((100 + time_s) * NS_PER_S), people, "camera"))
    return list(Pipeline(load_models(body="none")).process_all(frames))


def test_a_visit_gives_each_event_once_at_its_onset(visit):
    events = [event for result in visit for event in result.events]
    assert_every_start_has_its_end(events)
    onsets = {(e.event, e.label): e.stamp_ns / NS_PER_S - 100 for e in events}
    assert len(onsets) == len(events)
    assert onsets.pop(("emotion_started", "happy")) == pytest.approx(3.5, abs=0.5)
    assert onsets == pytest.approx(
        {
            ("entered", ""): 1,
            ("facing_started", ""): 3.1,
            ("emotion_ended", "happy"): 6,
            ("facing_ended", ""): 6,
            ("left", ""): 6,
        },
        abs=0.15,
    )


def test_people_comes_at_5_hz_and_is_empty_when_the_room_is(visit):
    *ticks, last = [result.people for result in visit if result.people]
    assert np.diff([each.stamp_ns for each in ticks]) == pytest.approx(TICK_NS, abs=10)
    counts = [len(each.people) for each in (*ticks, last)]
    assert [count for count, _ in itertools.groupby(counts)] == [0, 1, 0]
    assert sum(counts) == pytest.approx(25, abs=1)


def test_people_says_who_is_where_and_since_when(visit):
    (person,) = [r.people.people for r in visit if r.people and r.people.people][-1]
    location = person.cues.location
    assert (person.id, person.label, person.first_seen_ns) == ("a", "happy", 101 * NS_PER_S)
    assert 103 <= person.label_since_ns / NS_PER_S <= 104
    assert (location.frame_id, location.measured, person.cues.facing) == ("camera", True, True)
    assert math.degrees(location.azimuth_rad) == pytest.approx(26.6, abs=1)
    assert math.degrees(location.elevation_rad) == pytest.approx(12.6, abs=1)
    assert location.distance_m == pytest.approx(2.29, abs=0.03)
    assert math.isnan(person.cues.activity)


def test_someone_with_no_verdict_is_listed_with_what_the_sensor_gives():
    frames = acting.frames(lambda _: puppet.body(), 2, space="relative")
    for frame in frames:
        extra = {"head": np.float32([0, 0, 3]), "box": np.float32([0.25, 0, 0.75, 1])}
        frame.people = (dataclasses.replace(frame.people[0], **extra),)
    results = Pipeline().process_all(frames)
    (person,) = [r.people.people for r in results if r.people and r.people.people][-1]
    assert (person.label, person.labels, math.isnan(person.confidence)) == ("unknown", (), True)
    assert person.cues.location[:3] == ("camera", (0, 0, 3), False)
    assert (person.cues.box, person.cues.activity) == ((0.25, 0, 0.75, 1), 0)
    assert (person.cues.facing, person.cues.speaking) == (None, None)


def test_nothing_ends_later_than_the_visit(visit):
    *others, left = (event for result in visit for event in result.events)
    assert left.event == "left"
    assert max(event.stamp_ns for event in others) == left.stamp_ns


@pytest.mark.parametrize(("stays", "hidden"), [("body", "face"), ("face", "body")])
def test_a_visit_lasts_until_the_last_stream_that_shows_the_person_ends(stays, hidden):
    shown, partly = (acting.acted(modality, "happy", 3) for modality in (stays, hidden))
    for frame in partly[30:]:
        frame.people = ()
    results = Pipeline().process_all(itertools.chain(*zip(shown, partly, strict=True)))
    *_, left = (event for result in results for event in result.events)
    assert (left.event, left.stamp_ns) == ("left", shown[-1].stamp_ns)


@pytest.mark.parametrize("lag_s", [0.5, 1.5])
@pytest.mark.parametrize(("prompt", "late"), [("body", "face"), ("face", "body")])
def test_a_stream_that_lags_does_not_shift_when_someone_was_first_seen(prompt, late, lag_s):
    first = acting.acted(prompt, "happy", 4, start_s=10)
    second = acting.acted(late, "happy", 2, start_s=10 - lag_s)
    frames = [*itertools.chain(*zip(first, second, strict=False)), *first[len(second) :]]
    results = list(Pipeline().process_all(frames))
    listed = [result.people for result in results if result.people]
    assert {person.first_seen_ns for each in listed for person in each.people} == {10 * NS_PER_S}
    assert all(p.label_since_ns <= each.stamp_ns for each in listed for p in each.people)
    entered, *_, left = (event for result in results for event in result.events)
    assert (entered.stamp_ns, left.stamp_ns) == (10 * NS_PER_S, first[-1].stamp_ns)
