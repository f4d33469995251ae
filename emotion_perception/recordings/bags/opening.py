"""Bags as recordings. A new kind of topic is a module with `open_bag`, listed in `_KINDS`."""

from __future__ import annotations

from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.recordings.bags import cameras, points
from emotion_perception.recordings.bags.storage import Bag
from emotion_perception.recordings.recording import ReadOptions, Recording

_KINDS = (points.open_bag, cameras.open_bag)


def open_file(path: Path, options: ReadOptions) -> Recording:
    """Open a bag by the first kind of topic that it has."""
    bag = Bag(path)
    for open_kind in _KINDS:
        if recording := open_kind(bag, options):
            return recording
    found = ", ".join(f"{topic} ({typename})" for topic, typename in sorted(bag.topics.items()))
    where = f" in {options.namespace}" if options.namespace else ""
    raise InputError(f"the bag has no bodies or faces{where}. Its topics: {found or 'none'}")
