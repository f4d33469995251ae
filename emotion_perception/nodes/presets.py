"""Which nodes a `source` means. The launch file, `all_in_one` and the demo share this."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from emotion_perception.errors import SettingError
from emotion_perception.nodes.settings import ModelSettings, ReplaySettings
from emotion_perception.settings import Settings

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
}

ARGUMENTS: dict[str, type[Settings]] = {"replay": ReplaySettings, "classifier": ModelSettings}
"""For each node, the settings that can be given as launch arguments."""


def plan(source: str, arguments: Mapping[str, Any]) -> Plan:
    """Choose the nodes, and hand each its arguments. An empty argument is one not given."""
    if source not in SOURCES:
        raise SettingError(f"source takes {', '.join(filter(None, SOURCES))}, not {source!r}")
    given = {name: value for name, value in arguments.items() if value != ""}
    nodes: Plan = {**SOURCES[source].drivers, "segmenter": {}, "classifier": {}}
    if "input" in given and "replay" not in nodes:
        raise SettingError("input is read only with source:=replay")
    return {node: preset | _select(node, given) for node, preset in nodes.items()}


def _select(node: str, given: Mapping[str, Any]) -> dict[str, Any]:
    kind = ARGUMENTS.get(node, Settings)
    values = {f.name: str(given[f.name]) for f in dataclasses.fields(kind) if f.name in given}
    checked = kind().updated(values)
    return {name: getattr(checked, name) for name in values}
