"""`people` as ROS4HRI's topics under `/humans`, and its frames on tf."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.publisher import Publisher
from tf2_msgs.msg import TFMessage

from emotion_perception.messages import people_from_message
from emotion_perception.messages.ros4hri import (
    EXPRESSION_TYPE,
    Humans,
    Publication,
    expression_words,
    hri_class,
)
from emotion_perception.msg import People as PeopleMessage
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import LATCHED, ManagedNode
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.pipeline.results import People

_DEPTH = 10


class HumansOutput:
    """Has publishers for each person who is known. `detector_id` is as for `Humans`."""

    def __init__(
        self, node: ManagedNode, detector_id: Callable[[str], str | None] | None = None
    ) -> None:
        self._node, self._detector_id = node, detector_id
        self._tf = node.output(TFMessage, topics.TF)
        self._outputs: dict[str, Publisher[Any]] = {}
        self.last = People(node.now_ns(), "", ())

    def start(self) -> None:
        """Subscribe, until the node closes its inputs."""
        self._humans = Humans(expression_words(hri_class(EXPRESSION_TYPE)), self._detector_id)
        self.input = Input(self._node, PeopleMessage, topics.PEOPLE, self._on_people)
        self.forget_everyone()

    def tick(self) -> None:
        """Empty the lists while `people` is silent: libhri would keep the last ones for ever."""
        if self.input.timed_out:
            self.forget_everyone()

    def forget_everyone(self) -> None:
        """Publish empty lists."""
        self.last = self.last._replace(people=())
        self._publish(self._humans.publications(self.last, forget=True))

    def fault(self) -> str:
        """Name a list that another node publishes too."""
        for topic in self._outputs:
            if topic.endswith("/tracked") and self._node.count_publishers(topic) > 1:
                return f"another node publishes {topic} too, and each list replaces the other's"
        return ""

    def _on_people(self, message: PeopleMessage) -> None:
        self.last = people_from_message(message)
        if frames := self._humans.frames(self.last):
            self._tf.publish(self._node.build.head_frames(frames))
        self._publish(self._humans.publications(self.last))

    def _publish(self, publications: list[Publication]) -> None:
        header = self._node.build.header(self.last.stamp_ns, self.last.frame_id)
        for topic, type_name, fields, latched in publications:
            kind = hri_class(type_name)
            if topic not in self._outputs:
                qos = LATCHED if latched else _DEPTH
                self._outputs[topic] = self._node.create_publisher(kind, topic, qos)
            if fields is not None:
                message = kind(**fields)
                if hasattr(message, "header"):
                    message.header = header
                self._outputs[topic].publish(message)
        for topic in self._outputs.keys() - {each.topic for each in publications}:
            self._node.destroy_publisher(self._outputs.pop(topic))
