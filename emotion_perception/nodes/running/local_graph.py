"""Nodes as child processes, on a graph of their own that stays on this machine."""

from __future__ import annotations

import json
import os
import random
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix

from emotion_perception.errors import EmotionPerceptionError

_DOMAINS = range(50, 101)
"""Clear of the low numbers that robots use, and of Linux's ephemeral ports."""


@contextmanager
def private_domain() -> Iterator[None]:
    """Put this process and its children on localhost, in a domain that nobody uses."""
    before = dict(os.environ)
    with _claim_domain() as domain:
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
            os.environ.pop(name, None)
        os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(domain))
        if os.environ.get("ROS_DISTRO") == "humble":  # It ignores the range.
            os.environ["ROS_LOCALHOST_ONLY"] = "1"
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def _claim_domain() -> Iterator[int]:
    for domain in random.sample(_DOMAINS, len(_DOMAINS)):
        # DDS gives each domain 250 ports. Its first process takes the 10th; the last is our claim.
        base = 7400 + 250 * domain
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                with socket.socket(type=socket.SOCK_DGRAM) as probe:
                    probe.bind(("127.0.0.1", base + 10))
                claim.bind(("127.0.0.1", base + 249))
            except OSError:
                continue
            yield domain
            return
    raise EmotionPerceptionError("no ROS domain is free on this machine")


def node_command(name: str, parameters: Mapping[str, Any], *ros_arguments: str) -> list[str]:
    """The command that runs one of our executables."""
    package = "emotion_perception"
    executable = Path(get_package_prefix(package), "lib", package, name)
    command = [sys.executable, str(executable), "--ros-args", *ros_arguments]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False, default=str)}"]
    return command


def start_node(
    name: str, parameters: Mapping[str, Any], *ros_arguments: str, **options: Any
) -> subprocess.Popen[Any]:
    """Start one of our executables. `options` go to `Popen`."""
    return subprocess.Popen(node_command(name, parameters, *ros_arguments), **options)


def stop_node(process: subprocess.Popen[Any]) -> int:
    """Interrupt a node as Ctrl-C does, and return its exit status."""
    process.send_signal(signal.SIGINT)
    try:
        return process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
