"""Programs for a host that the test's own node cannot reach: a live sensor, and a listener."""

import contextlib
import itertools
import sys

import rclpy
from emotion_perception.msg import BodyJoints, Emotion, FaceVertices
from rclpy.executors import ExternalShutdownException
from rclpy.qos import QoSProfile, ReliabilityPolicy

from emotion_perception.messages import MessageBuilder
from emotion_perception.points.demo import ACT_S, demo_frames


def sensor(node, reliability):
    """The puppet is happy, again and again, at 30 Hz."""
    qos = QoSProfile(depth=10, reliability=ReliabilityPolicy[reliability])
    bodies = node.create_publisher(BodyJoints, "bodies", qos)
    faces = node.create_publisher(FaceVertices, "faces", qos)
    messages = itertools.cycle(map(MessageBuilder().frame, demo_frames(ACT_S)))

    def publish():
        stamp = node.get_clock().now().to_msg()
        for publisher, message in zip((bodies, faces), messages, strict=False):
            message.header.stamp = stamp
            publisher.publish(message)

    node.create_timer(1 / 30, publish)


def listener(node):
    def show(emotion):
        print(emotion.source if emotion.tracked else "gone", flush=True)

    node.create_subscription(Emotion, "emotion", show, 1000)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.init(args=[])
        role, *arguments = sys.argv[1:]
        node = rclpy.create_node(role)
        {"sensor": sensor, "listener": listener}[role](node, *arguments)
        rclpy.spin(node)
