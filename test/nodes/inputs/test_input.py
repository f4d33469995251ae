"""An `Input` in this process, so that a test decides what is waiting before the node runs."""

import time

import pytest
from nodes.graph import TIMEOUT_S, Parameter, String
from rclpy.duration import Duration
from rclpy.serialization import serialize_message

from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.input import Input


def send_at_once(graph, topic, count):
    publisher = graph.publisher(topic, kind=String)
    for number in range(count):
        publisher.publish(String(data=str(number)))
    assert publisher.wait_for_all_acked(Duration(seconds=TIMEOUT_S))


@pytest.fixture(autouse=True)
def patient(node):
    node.set_parameters([Parameter(n, value=3600.0) for n in ("max_delay_s", "input_timeout_s")])


def test_a_backlog_is_handled_in_order_and_each_topic_gets_its_turn(graph, node):
    heard = []
    for topic in "ab":
        Input(node, String, topic, lambda message, t=topic: heard.append((t, int(message.data))))
        graph.publisher(topic, kind=String)

    send_at_once(graph, "a", 50)
    send_at_once(graph, "b", 50)
    graph.wait(lambda: len(heard) == 100)

    for topic in "ab":
        assert [number for name, number in heard if name == topic] == list(range(50))
    assert {name for name, _ in heard[:4]} == {"a", "b"}


def test_messages_that_wait_too_long_are_dropped_and_counted(graph, node):
    node.set_parameters([Parameter("max_delay_s", value=0.01)])
    source = Input(node, String, "say", lambda _: time.sleep(0.02))
    health, counts = Health(node, [source]), source.counts

    send_at_once(graph, "say", 20)
    graph.wait(lambda: counts.handled + counts.dropped == 20)

    assert counts.handled <= 1
    assert health.report(0)[1] == "overloaded: dropping messages"


def test_a_short_queue_keeps_the_newest_messages_and_counts_the_others(graph, node):
    heard = []
    source = Input(node, String, "say", lambda message: heard.append(message.data), depth=2)

    send_at_once(graph, "say", 9)
    graph.wait(lambda: "8" in heard)

    assert (heard, source.counts.dropped) == (["7", "8"], 7)


def test_text_that_is_not_utf8_is_skipped_and_the_node_goes_on(graph, node):
    heard = []
    source = Input(node, String, "say", lambda message: heard.append(message.data))
    publisher = graph.publisher("say")

    publisher.publish(serialize_message(String(data="cafe")).replace(b"cafe", b"caf\xe9"))
    publisher.publish(String(data="tea"))
    graph.wait(lambda: "tea" in heard)

    # Newer generators replace the bad byte instead of raising.
    assert (heard, source.counts.skipped) in [(["tea"], 1), (["caf\ufffd", "tea"], 0)]


def test_an_input_that_is_closed_handles_nothing_more(graph, node):
    heard = []

    def handle(message):
        heard.append(message.data)
        source.close()

    source = Input(node, String, "say", handle)
    send_at_once(graph, "say", 5)
    graph.wait(lambda: heard)
    graph.status("under_test")

    assert heard == ["0"]
    assert not node.inputs
