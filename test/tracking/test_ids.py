from dataclasses import replace
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from emotion_perception.limits import MAX_NAME_LENGTH
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.tracking.ids import UniqueIds


@cache
def someone(modality):
    return next(f.people[0] for f in demo_frames(seconds=1) if f.modality == modality and f.people)


def frame(time_s, *names, modality="body", **fields):
    people = tuple(replace(someone(modality), id=name) for name in names)
    return Frame(modality, round(time_s * NS_PER_S), people, **fields)


def published(*frames, prefix=""):
    ids = UniqueIds()
    ids.prefix = prefix
    return [person.id for each in frames for person in ids.rename(each).people]


def test_an_id_outlasts_three_seconds_unseen_and_no_more():
    assert published(frame(0, "a"), frame(3, "a"), frame(6.1, "a")) == ["a", "a", "a_2"]


def test_a_loop_and_the_end_of_a_stream_each_end_an_id():
    frames = [frame(5, "a"), frame(0, "a"), frame(0, end_of_stream=True), frame(0.1, "a")]

    assert published(*frames, prefix="front_") == ["front_a", "front_a_2", "front_a_3"]


def test_a_face_and_a_body_stay_one_person_through_a_loop_even_on_different_clocks():
    lap = [
        frame(time_s + offset_s, "a", modality=modality)
        for time_s in (0, 0.9, 1.8)
        for modality, offset_s in (("body", 100), ("face", 0))
    ]

    assert published(*lap, *lap) == ["a"] * 6 + ["a_2"] * 6


def test_a_new_id_collides_with_none_of_the_drivers_and_is_never_too_long():
    long = "x" * MAX_NAME_LENGTH
    names = published(frame(0, "a", long), frame(9, "a", "a_2", long), frame(20, "a", "a_3"))

    assert len(set(names)) == len(names) == 7


def test_the_drivers_own_id_is_known_while_the_published_one_lasts():
    ids = UniqueIds()
    for time_s in (0, 9):
        ids.rename(frame(time_s, "a"))

    assert (ids.original("a_2"), ids.original("a")) == ("a", None)


STEPS = st.tuples(
    st.sampled_from([0.1, 0.1, 0.9, 2.5, 3.5, -0.05, -5]),
    st.sampled_from(["body", "face"]),
    st.sets(st.sampled_from("ab")) | st.none(),
)


@given(st.lists(STEPS, max_size=12))
def test_the_classifier_never_hears_of_an_id_after_its_farewell(steps):
    ids, pipeline, time_s, gone = UniqueIds(), Pipeline({}), 100.0, set()
    for step_s, modality, names in steps:
        time_s += step_s
        sent = frame(time_s, *sorted(names or ()), modality=modality, end_of_stream=names is None)
        for emotion in pipeline.step(ids.rename(sent)):
            assert emotion.person_id not in gone
            if not emotion.tracked:
                gone.add(emotion.person_id)
