"""The classifier's outputs for a robot's behaviour: `people`, the events, and the heads on tf."""

from __future__ import annotations

from tf2_msgs.msg import TFMessage

from emotion_perception.msg import Event as EventMessage
from emotion_perception.msg import People as PeopleMessage
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import LATCHED, ManagedNode
from emotion_perception.nodes.inputs.transforms import TransformInput
from emotion_perception.nodes.settings import TfSettings
from emotion_perception.pipeline.placing import SentFrames, place_heads
from emotion_perception.pipeline.results import Output, People
from emotion_perception.points.tf_tree import TransformTree


class PeopleOutput:
    """Publishes what the classifier reports of people, beside their emotions."""

    def __init__(self, node: ManagedNode) -> None:
        self.fault = ""
        """Why the latest positions are not in `target_frame`, if they are not."""
        self._node = node
        self._people = node.create_publisher(PeopleMessage, topics.PEOPLE, LATCHED)
        self._events = node.output(EventMessage, topics.EVENTS)
        self._tf = node.output(TFMessage, topics.TF)
        self._tree = TransformTree()
        self._listener: TransformInput | None = None
        self._sent = SentFrames()

    def listen(self) -> None:
        """Subscribe to tf if there is a `target_frame`, since a busy `/tf` costs time."""
        if (
            self._node.parameters[TfSettings].target_frame
            and self._listener not in self._node.inputs
        ):
            self._listener = TransformInput(self._node)
            self._tree = self._listener.tree

    def publish(self, output: Output) -> None:
        """`people` goes first, so that whoever acts on an event finds the person there."""
        if output.people:
            self._publish_people(output.people)
        for event in output.events:
            self._events.publish(self._node.build.event(event))

    def _publish_people(self, people: People) -> None:
        settings, build = self._node.parameters[TfSettings], self._node.build
        heads = place_heads(people, self._tree, settings.target_frame)
        self._people.publish(build.people(people, heads, with_frames=settings.head_frames))
        new = self._sent.take_new(heads)
        if settings.head_frames and new and self._tf.get_subscription_count():
            self._tf.publish(build.head_frames(new.values()))
        target = settings.target_frame
        stray = [head.parent for head in heads.values() if target and head.parent != target]
        self.fault = f"tf has no transform from {stray[0]!r} to {target!r}" if stray else ""
        if self.fault:
            self._node.warn("tf", f"{self.fault}: positions stay in the sensor's frame")
