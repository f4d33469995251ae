"""Start the segmenter and the classifier, with the driver that `source` names."""

import time
from functools import partial
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.conditions import evaluate_condition_expression
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from emotion_perception.errors import SettingError
from emotion_perception.nodes.presets import (
    OUTPUT_ARGUMENTS,
    SOURCES,
    describe_arguments,
    likely_typos,
    plan,
)
from emotion_perception.nodes.running.restarts import RestartPolicy
from launch import LaunchDescription

PACKAGE = "emotion_perception"

# Left empty, these keep their values from the parameter file.
NODE_ARGUMENTS = OUTPUT_ARGUMENTS | describe_arguments()


def generate_launch_description():
    sources = "; ".join(f"'{name}': {source.description}" for name, source in SOURCES.items())
    params_file = Path(get_package_share_directory(PACKAGE), "config", "emotion.yaml")
    arguments = [
        ("source", "", f"Where points come from. {sources}"),
        *((name, "", description) for name, description in NODE_ARGUMENTS.items()),
        ("single_process", "false", "Run all the nodes in one process"),
        ("respawn", "true", "Start a node again when it dies. If false, the launch ends instead"),
        ("params_file", str(params_file), "The nodes' parameters. Launch arguments override them"),
        ("namespace", "", "The namespace of the nodes and their topics"),
        ("use_sim_time", "false", "Take the time from /clock"),
        ("log_level", "info", "debug, info, warn, error or fatal"),
    ]
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in arguments
    ]
    # In a group, so that our empty defaults do not replace those of a file included after ours.
    names = [name for name, _, _ in arguments]
    steps = [OpaqueFunction(function=warn_of_typos, args=[names]), OpaqueFunction(function=start)]
    return LaunchDescription([GroupAction([*declarations, *steps])])


def warn_of_typos(context, names):
    for name, ours in likely_typos(context.launch_configurations, names).items():
        get_logger(PACKAGE).warning(f"{name} is not one of our arguments. Did you mean {ours}?")


def start(context):
    given = context.launch_configurations

    def is_true(name):
        return evaluate_condition_expression(context, [LaunchConfiguration(name)])

    # launch_ros would only warn, and go on with the defaults.
    if not Path(given["params_file"]).is_file():
        raise SettingError(f"params_file {given['params_file']}: no such file")
    nodes = plan(given["source"], {name: given[name] for name in NODE_ARGUMENTS})
    policies = {name: RestartPolicy.of([name], is_true("respawn")) for name in nodes}
    if is_true("single_process"):
        policies = {"all_in_one": RestartPolicy.of(nodes, is_true("respawn"))}
        merged = {key: value for values in nodes.values() for key, value in values.items()}
        chosen = {name: given[name] for name in ("source", *OUTPUT_ARGUMENTS)}
        nodes = {"all_in_one": merged | chosen}
    return [
        Node(
            package=PACKAGE,
            executable=executable,
            namespace=given["namespace"] or None,
            parameters=[
                given["params_file"],
                {key: as_parameter(value) for key, value in values.items()},
                {"use_sim_time": is_true("use_sim_time")},
            ],
            ros_arguments=["--log-level", given["log_level"]],
            output="screen",
            respawn=policies[executable].respawn,
            respawn_delay=1.0,
            on_exit=partial(on_exit, policies[executable]),
        )
        for executable, values in nodes.items()
    ]


def as_parameter(value):
    # Text stays text, also a file named 2024.
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


def on_exit(policy, event, context):
    if not context.is_shutdown and (failure := policy.failure(event.returncode, time.monotonic())):
        # A Shutdown action would end the launch with status 0.
        raise RuntimeError(f"{event.process_name} {failure}")
