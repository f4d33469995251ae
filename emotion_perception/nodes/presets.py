"""Which nodes a `source` means. The launch file, `all_in_one` and the demo share this."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from emotion_perception.errors import SettingError
from emotion_perception.nodes import settings
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.recordings import ReadOptions
from emotion_perception.settings import Settings
from emotion_perception.tracking.settings import TrackerSettings

Plan = dict[str, dict[str, Any]]
"""The nodes to start, upstream first, each with the parameters that differ from its defaults."""


class Source(NamedTuple):
    """Where points come from."""

    description: str
    drivers: Plan


SOURCES = {
    "": Source("nothing: your own driver or ros2 bag play publishes bodies or faces", {}),
    "demo": Source(
        "the built-in, generated recording", {"replay": {"input": "demo", "loop": True}}
    ),
    "replay": Source("the recording named by input", {"replay": {}}),
    "kinect_v1": Source("a Kinect v1 on USB", {"kinect_v1": {}}),
    "kinect_v2": Source(
        "kinect2_bridge's images",
        {
            "rgbd_tracker": {
                "colour_topic": "kinect2/qhd/image_color_rect",
                "depth_topic": "kinect2/qhd/image_depth_rect",
            }
        },
    ),
    "azure_kinect": Source(
        "the Azure Kinect driver's skeletons and colour images",
        {"azure_kinect": {"colour_topic": "rgb/image_raw"}},
    ),
    "rgbd": Source("any camera's images, by default a RealSense's", {"rgbd_tracker": {}}),
    "ros4hri": Source("ROS4HRI's face landmarks", {"ros4hri_bridge": {}}),
}

ARGUMENTS: dict[str, tuple[type[Settings], ...]] = {
    "replay": (settings.ReplaySettings, ReadOptions),
    "rgbd_tracker": (settings.RgbdSettings, TrackerSettings),
    "kinect_v1": (settings.KinectV1Settings, TrackerSettings),
    "azure_kinect": (settings.AzureSettings, TrackerSettings),
    "ros4hri_bridge": (settings.Ros4hriSettings,),
    "segmenter": (SegmenterSettings,),
    "classifier": (settings.ModelSettings, ClassifierSettings, settings.TfSettings),
}
"""For each node, the settings that can be given as launch arguments."""

_COMMON_WORDS = {"fps", "layout", "units", "axes", "tracker"}
"""Ours sees the arguments of a launch file that includes it. These are then no mistake."""


def describe_arguments(nodes: Iterable[str] = ARGUMENTS) -> dict[str, str]:
    """The launch arguments that these nodes read, with their descriptions."""
    kinds = (kind for node in nodes for kind in ARGUMENTS.get(node, ()))
    return {
        field.name: field.metadata["description"]
        for kind in kinds
        for field in dataclasses.fields(kind)
        if field.name != "namespace"  # In a launch, that is the nodes' own, and not a bag's.
    }


def plan(source: str, arguments: Mapping[str, Any]) -> Plan:
    """Choose the nodes, and hand each its arguments. An empty argument is one not given."""
    source = "" if source == settings.NONE else source
    if source not in SOURCES:
        choices = ", ".join(filter(None, SOURCES))
        raise SettingError(f"source takes {choices} or {settings.NONE}, not {source!r}")
    given = {name: value for name, value in arguments.items() if value != ""}
    nodes: Plan = {**SOURCES[source].drivers, "segmenter": {}, "classifier": {}}
    for name in given.keys() - _COMMON_WORDS - describe_arguments(nodes).keys():
        readers = [key for key, each in SOURCES.items() if name in describe_arguments(each.drivers)]
        if readers and source not in readers:
            raise SettingError(f"{name} is read only with source:={' or '.join(readers[::-1])}")
    return {node: preset | _select(node, given) for node, preset in nodes.items()}


def _select(node: str, given: Mapping[str, Any]) -> dict[str, Any]:
    selected: dict[str, Any] = {}
    for kind in ARGUMENTS.get(node, ()):
        values = {f.name: str(given[f.name]) for f in dataclasses.fields(kind) if f.name in given}
        checked = kind().updated(values)
        selected |= {name: getattr(checked, name) for name in values}
    return selected
