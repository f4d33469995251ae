"""The shipped body model must be quiet because of how people move, and not because of their sensor
or because they stand. It has learned from most of these people: strangers are for the benchmark."""

import dataclasses

import pytest

import emotion_perception as ep
from emotion_perception.models.file import load_model
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.dataset import load_dataset
from training import body_sensors as sensors
from training.body import each_clip, false_alarms, load_unlisted


@pytest.fixture(scope="module")
def shipped():
    return load_model("default", "body")


@pytest.fixture(scope="module")
def actors(data):
    return load_dataset(data / "body-mpi" / "manifest.csv", ReadOptions(camera_pitch_deg="0"))


@pytest.fixture(scope="module")
def gator(data):
    dataset = load_dataset(data / "kinect1-gator" / "manifest.csv")
    return dataset.subset(range(0, len(dataset.takes), 3))


def alarms(dataset, model):
    return false_alarms(dataset, dict.fromkeys(dataset.people, model), model.min_confidence)


def test_actors_who_stand_before_a_kinect_are_named_about_as_often_as_with_no_filter(
    actors, shipped
):
    standing = sensors.refilmed(actors, sensors.standing_before_kinect)
    filtered, unfiltered = (
        each_clip(standing, dict.fromkeys(actors.people, model)).covered().mean()
        for model in (shipped, dataclasses.replace(shipped, ordinary_filter={}))
    )
    assert filtered > 0.9 * unfiltered
    assert filtered > 0.08


def test_everyday_actions_raise_no_alarm(gator, shipped):
    assert alarms(gator, shipped) <= 0.03
    assert alarms(gator, dataclasses.replace(shipped, ordinary_filter={})) > 0.2


def test_nor_do_they_seated_or_without_depth(gator, actors, shipped):
    assert alarms(sensors.seated(gator, actors), shipped) <= 0.03
    assert alarms(sensors.refilmed(gator, sensors.pixels), shipped) == 0


@pytest.mark.parametrize(
    ("pattern", "fps"),
    [("formats/bvh-idle/*.bvh", 0), ("video-ordinary/signs/[ab]*", 0), ("rgbd/one-person", 10)],
)
def test_calm_people_raise_no_alarm(data, shipped, pattern, fps):
    options = ReadOptions(fps=fps, tracker="faces=false", cache_mb=0)
    assert alarms(load_unlisted(data, pattern, options), shipped) == 0


def test_visitors_seen_from_behind_show_no_emotion(data):
    events = ep.annotate(data / "video-ordinary/three_visitors.mp4", events=True)
    assert [row["event"] for row in events if "facing" not in row["event"]] == [
        "entered",
        "left",
    ] * 3
