"""An example to copy: a robot that answers how people look, on the topic `say`."""

from __future__ import annotations

import math

from rclpy.node import Node
from std_msgs.msg import String

from emotion_perception.msg import Emotion

REPLIES = {
    Emotion.HAPPY: "Good to see you smile.",
    Emotion.SAD: "Shall I keep you company?",
    Emotion.ANGRY: "I will give you some room.",
    Emotion.SURPRISED: "Sorry, did I startle you?",
    Emotion.SCARED: "I will keep still.",
}


class ExampleBehaviour(Node):
    """Speaks once each time that someone's label changes."""

    def __init__(self) -> None:
        super().__init__("example_behaviour")
        self._labels: dict[str, str] = {}
        self._say = self.create_publisher(String, "say", 10)
        self.create_subscription(Emotion, "emotion", self._on_emotion, 10)

    def _on_emotion(self, emotion: Emotion) -> None:
        if not emotion.tracked:
            self._labels.pop(emotion.person_id, None)
            return
        if emotion.label in (Emotion.UNKNOWN, self._labels.get(emotion.person_id)):
            return
        self._labels[emotion.person_id] = emotion.label
        if reply := REPLIES.get(emotion.label):
            # The optical frame has x to the right and z ahead. Without depth, both are NaN.
            turn_deg = math.degrees(math.atan2(emotion.position.x, emotion.position.z))
            where = "" if math.isnan(turn_deg) else f", {turn_deg:.0f} degrees to the right"
            self.get_logger().info(f"To {emotion.person_id}{where}: {reply}")
            self._say.publish(String(data=reply))


NODE = ExampleBehaviour
