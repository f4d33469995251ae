"""Listen to `/tf` and `/tf_static`."""

from __future__ import annotations

from functools import partial

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from tf2_msgs.msg import TFMessage

from emotion_perception.messages import add_transforms
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import ManagedNode, describe
from emotion_perception.points.tf_tree import TransformTree

_QOS = {
    # Best effort matches every publisher, and a lost transform is bridged by its neighbours.
    topics.TF: QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT),
    topics.TF_STATIC: QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}


class TransformInput:
    """Keeps a tree up to date. The node closes it on deactivation."""

    def __init__(self, node: ManagedNode) -> None:
        self.tree = TransformTree()
        self._node = node
        self._subscriptions = [
            node.create_subscription(
                TFMessage, topic, partial(self._on_bytes, topic), qos, raw=True
            )
            for topic, qos in _QOS.items()
        ]
        node.inputs.append(self)

    def tick(self) -> None:
        """Nothing is due: a robot need not have tf."""

    def close(self) -> None:
        """Unsubscribe."""
        self._node.inputs.remove(self)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _on_bytes(self, topic: str, data: bytes) -> None:
        try:
            message = deserialize_message(data, TFMessage)
            add_transforms(message, self.tree, static=topic == topics.TF_STATIC)
        except Exception as error:
            self._node.warn(topic, f"Skipped a message on {topic}: {describe(error)}")
