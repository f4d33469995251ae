"""Which nodes a `source` means, and what can be set of each.

The launch file imports this on the system's Python, which has none of our pip dependencies.
"""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from emotion_perception.errors import SettingError
from emotion_perception.nodes import settings
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.recordings import ReadOptions
from emotion_perception.settings import Settings, setting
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
    "ros4hri": Source("ROS4HRI's face landmarks and skeletons", {"ros4hri_bridge": {}}),
}


@dataclasses.dataclass(frozen=True)
class Outputs(Settings):
    """Launch arguments that add an output to any source."""

    image: bool = setting(False, "Draw what is seen on emotion/image, while that is subscribed")
    ros4hri_out: bool = setting(False, "Publish the people as ROS4HRI, under /humans")


_TRACKING = (TrackerSettings, settings.IdSettings, settings.InputSettings)

NODE_SETTINGS: dict[str, tuple[type[Settings], ...]] = {
    "replay": (settings.ReplaySettings, ReadOptions),
    "rgbd_tracker": (settings.RgbdSettings, *_TRACKING),
    "kinect_v1": (settings.KinectV1Settings, TrackerSettings, settings.IdSettings),
    "azure_kinect": (settings.AzureSettings, *_TRACKING),
    "ros4hri_bridge": (settings.Ros4hriSettings, settings.IdSettings, settings.InputSettings),
    "segmenter": (SegmenterSettings, settings.InputSettings),
    "classifier": (
        settings.ModelSettings,
        ClassifierSettings,
        settings.TfSettings,
        settings.MergeSettings,
        settings.InputSettings,
    ),
    "visualizer": (settings.VisualizerSettings, settings.InputSettings),
    "ros4hri_publisher": (settings.InputSettings,),
}
"""Each node's `SETTINGS`. Its parameters, launch arguments and config/emotion.yaml follow."""

OUTPUT_ARGUMENTS = {f.name: f.metadata["description"] for f in dataclasses.fields(Outputs)}

_RENAMED = {"namespace": "bag_namespace"}
"""Parameters whose own name means something else in a launch."""

_COMMON_WORDS = {"fps", "layout", "units", "axes", "tracker"}
"""Names that a launch file which includes ours may well use. Any source tolerates them."""


def parameters_of(node: str) -> list[dataclasses.Field[Any]]:
    """All of a node's parameters."""
    return [field for kind in _groups(node) for field in dataclasses.fields(kind)]


def describe_arguments(nodes: Iterable[str] = NODE_SETTINGS) -> dict[str, str]:
    """The launch arguments that these nodes read, with their descriptions."""
    fields = (field for node in nodes for field in parameters_of(node))
    return {_argument(field): field.metadata["description"] for field in fields}


def plan(source: str, arguments: Mapping[str, Any]) -> Plan:
    """Choose the nodes, and hand each its arguments. An empty argument is one not given."""
    source = "" if source == settings.NONE else source
    if source not in SOURCES:
        choices = ", ".join(filter(None, SOURCES))
        raise SettingError(f"source takes {choices} or {settings.NONE}, not {source!r}")
    given = {name: value for name, value in arguments.items() if value != ""}
    nodes: Plan = {**SOURCES[source].drivers, "segmenter": {}, "classifier": {}}
    nodes = _with_outputs(nodes, given)
    for name in given.keys() - _COMMON_WORDS - describe_arguments(nodes).keys():
        readers = [key for key, each in SOURCES.items() if name in describe_arguments(each.drivers)]
        if readers:
            raise SettingError(f"{name} is read only with source:={' or '.join(readers[::-1])}")
        if name in describe_arguments(["visualizer"]):
            raise SettingError(f"{name} is read only with image:=true")
    return {node: preset | _select(node, given) for node, preset in nodes.items()}


def likely_typos(given: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """Each name that is nearly one of ours, with ours. Any other may be another launch file's."""
    return {
        name: match
        for name in given
        if name not in known
        for match in difflib.get_close_matches(name, known, n=1, cutoff=0.85)
    }


def _with_outputs(nodes: Plan, given: Mapping[str, Any]) -> Plan:
    wanted = Outputs().updated({name: str(given[name]) for name in given.keys() & OUTPUT_ARGUMENTS})
    added: Plan = {}
    if wanted.image:
        colour_topic = settings.NONE
        if "kinect_v1" in nodes:
            added["kinect_v1"] = nodes["kinect_v1"] | {"publish_colour": True}
            colour_topic = settings.KINECT_V1_COLOUR
        for driver in nodes.keys() & {"rgbd_tracker", "azure_kinect"}:
            colour_topic = nodes[driver].get("colour_topic", settings.RgbdSettings.colour_topic)
        added["visualizer"] = (
            {} if colour_topic == settings.NONE else {"colour_topic": colour_topic}
        )
    if wanted.ros4hri_out and "ros4hri_bridge" in nodes:
        # The bridge reads ROS4HRI's faces, and would take the publisher's for its detector's.
        added["ros4hri_bridge"] = nodes["ros4hri_bridge"] | {"publish_persons": True}
    elif wanted.ros4hri_out:
        added["ros4hri_publisher"] = {}
    return nodes | added


def _groups(node: str) -> tuple[type[Settings], ...]:
    return (settings.LifecycleSettings, *NODE_SETTINGS[node])


def _argument(field: dataclasses.Field[Any]) -> str:
    return _RENAMED.get(field.name, field.name)


def _select(node: str, given: Mapping[str, Any]) -> dict[str, Any]:
    selected: dict[str, Any] = {}
    for kind in _groups(node):
        fields = (field for field in dataclasses.fields(kind) if _argument(field) in given)
        values = {field.name: str(given[_argument(field)]) for field in fields}
        checked = kind().updated(values)
        selected |= {name: settings.as_parameter(getattr(checked, name)) for name in values}
    return selected
