"""Bags as recordings. A new kind of topic is a module with `open_bag`, listed in `_KINDS`."""

from __future__ import annotations

from itertools import islice
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags import cameras, points, ros4hri
from emotion_perception.recordings.bags.camera_topics import IMAGE_TYPES, topics_of
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.bags.types import OURS
from emotion_perception.recordings.recording import ReadOptions, Recording

_KINDS = (points.open_bag, cameras.open_bag, ros4hri.open_bag)


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a bag by the first kind of topic that it has."""
    bag = Bag(path)
    for open_kind in _KINDS:
        if recording := open_kind(bag, options):
            return recording
    raise InputError(_why_nothing(bag, options))


def _why_nothing(bag: Bag, options: ReadOptions) -> str:
    for topic in topics_of(bag, IMAGE_TYPES, options):
        try:
            for record in islice(bag.records([topic]), 1):
                bag.decoder(topic)(record.raw)
        except InputError as error:
            return f"the images on {topic} cannot be read: {error}"
    found = ", ".join(f"{topic} ({typename})" for topic, typename in sorted(bag.topics.items()))
    where = f" in {options.namespace}" if options.namespace else ""
    if damage := bag.damage():
        lack = f"{damage}, and what is left has no bodies, faces or colour images{where}"
    elif any(typename.startswith(OURS) for typename in bag.topics.values()) and not where:
        lack = "the bag has our results, but no points or images. `convert --all-topics` copies it"
    elif where or not found.count("MarkerArray"):
        lack = f"the bag has no bodies, faces or colour images{where} of a type that we read"
    elif not options.tracker_settings().bodies:
        lack = "the bag has no colour images, and --tracker turns its bodies off"
    else:
        lack = "if the bag's markers are Azure Kinect's bodies, pass --layout azure_kinect"
    return f"{lack}. Its topics: {found or 'none'}"
