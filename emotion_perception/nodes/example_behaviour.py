"""An example to copy: greet each visitor once, when they face the robot and smile."""

from __future__ import annotations

from rclpy.node import Node
from std_msgs.msg import String

from emotion_perception.msg import Event, People


class ExampleBehaviour(Node):
    """Speaks on the topic `say`."""

    def __init__(self) -> None:
        super().__init__("example_behaviour")
        self.greeted: set[str] = set()
        self.say = self.create_publisher(String, "say", 10)
        self.create_subscription(People, "people", self.on_people, 1)
        self.create_subscription(Event, "emotion/events", self.on_event, 100)

    def on_people(self, message: People) -> None:
        for person in message.people:
            if person.facing and person.label == "happy" and person.id not in self.greeted:
                self.greeted.add(person.id)
                self.say.publish(String(data="Good to see you smile."))

    def on_event(self, event: Event) -> None:
        if event.event == Event.LEFT:
            self.greeted.discard(event.person_id)


NODE = ExampleBehaviour
