"""The floor for the nodes' latency: two bare rclpy hops that pass on ready-made messages."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any

import rclpy
from emotion_perception.msg import BodyJoints, FaceVertices, People, Person, Presence, Segments
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

from emotion_perception.labels import AFFECT
from emotion_perception.nodes.topics import DEPTH

NAMESPACE = "/relay"
PEOPLE = 6

_FRAMES_PER_VERDICT = 6


def first_hop(node: Node) -> None:
    """Answer each `bodies` with `segments`."""
    publisher = node.create_publisher(Segments, "segments", DEPTH)
    answer = Segments(people=[Presence(id=str(slot)) for slot in range(PEOPLE)])

    def relay(message: Any) -> None:
        answer.header = message.header
        publisher.publish(answer)

    node.create_subscription(BodyJoints, "bodies", relay, DEPTH)


def second_hop(node: Node) -> None:
    """Once a frame's `segments` and `faces` are both in, give `people` at 5 Hz."""
    publisher = node.create_publisher(People, "people", DEPTH)
    people = People(people=[Person(labels=list(AFFECT)[:7], probabilities=[1 / 7] * 7)] * PEOPLE)
    counts = {Segments: 0, FaceVertices: 0}

    def relay(message: Any) -> None:
        counts[type(message)] += 1
        count = counts[type(message)]
        if count == min(counts.values()) and count % _FRAMES_PER_VERDICT == 1:
            people.header = message.header
            publisher.publish(people)

    node.create_subscription(Segments, "segments", relay, DEPTH)
    node.create_subscription(FaceVertices, "faces", relay, DEPTH)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.init(args=[])
        hop = rclpy.create_node(sys.argv[1], namespace=NAMESPACE)
        {"first_hop": first_hop, "second_hop": second_hop}[sys.argv[1]](hop)
        rclpy.spin(hop)
