"""A node's ROS parameters, declared from groups of settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, cast

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from emotion_perception.errors import SettingError
from emotion_perception.nodes.settings import as_parameter
from emotion_perception.settings import S, Settings

Groups = dict[type[Settings], Settings]


class Parameters:
    """The current value of each group, as in `parameters[InputSettings].max_delay_s`."""

    def __init__(
        self, node: Node, kinds: Iterable[type[Settings]], apply: Callable[[Settings], None]
    ) -> None:
        """`apply` gets each group that changes later, and may refuse it with one of our errors."""
        self._apply = apply
        self._groups: Groups = {kind: kind() for kind in kinds}
        fields = [field for kind in self._groups for field in dataclasses.fields(kind)]
        try:
            self._groups |= self._changed([_declare(node, field) for field in fields])
        except ParameterException as error:
            raise SettingError(str(error)) from None
        node.add_on_set_parameters_callback(self._on_set)

    def __getitem__(self, kind: type[S]) -> S:
        return cast(S, self._groups[kind])

    def _changed(self, parameters: list[Parameter]) -> Groups:
        changed = {}
        for kind, group in self._groups.items():
            names = {field.name for field in dataclasses.fields(kind)}
            if values := {p.name: _as_typed(p) for p in parameters if p.name in names}:
                changed[kind] = group.updated(values)
        return changed

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        applied = []
        try:
            changed = self._changed(parameters)
            for kind, group in changed.items():
                self._apply(group)
                applied.append(kind)
        except Exception as error:  # Else rclpy would never answer the caller.
            for kind in applied:
                self._apply(self._groups[kind])
            return SetParametersResult(successful=False, reason=str(error))
        self._groups |= changed
        return SetParametersResult(successful=True)


def _declare(node: Node, field: dataclasses.Field[Any]) -> Parameter:
    # The settings check types. ROS would refuse `rate:=2` for not being written as 2.0.
    descriptor = ParameterDescriptor(description=field.metadata["description"], dynamic_typing=True)
    default = as_parameter(field.default)
    if choices := field.metadata["choices"]:
        descriptor.additional_constraints = "One of: " + ", ".join(map(repr, choices))
    if between := field.metadata["between"]:
        low, high = map(type(default), between)
        if isinstance(default, float):
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    return node.declare_parameter(field.name, default, descriptor)


def _as_typed(parameter: Parameter) -> str:
    """Give the value as a user would type it, so that 2.7 is no whole number, nor 5 a bool."""
    value = parameter.value
    if value is None:
        raise SettingError(f"{parameter.name} needs a value")
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
