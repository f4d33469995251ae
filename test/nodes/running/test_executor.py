import threading

from nodes.graph import String

from emotion_perception.nodes.running.executor import DirectExecutor


def spin_until(executor, condition):
    for _ in range(100):
        executor.spin_once(1)
        if condition():
            return True
    return False


def test_timers_guards_and_both_kinds_of_message_callback_are_run(graph):
    node, calls = graph.node, set()
    executor = DirectExecutor([node])
    publisher = node.create_publisher(String, "say", 1)
    node.create_subscription(String, "say", lambda message: calls.add(message.data), 1)
    node.create_subscription(String, "say", lambda _, info: calls.update(info), 1)
    guard = node.create_guard_condition(lambda: calls.add("guard"))

    threading.Timer(0.05, guard.trigger).start()
    assert spin_until(executor, lambda: "guard" in calls)

    node.create_timer(0.01, lambda: publisher.publish(String(data="hello")))
    assert spin_until(executor, lambda: {"hello", "received_timestamp"} <= calls)


def test_a_subscription_that_an_earlier_callback_destroyed_is_passed_over(graph):
    node, calls = graph.node, []
    executor = DirectExecutor([node])
    publisher = node.create_publisher(String, "say", 1)
    node.create_subscription(
        String, "say", lambda _: calls.append(node.destroy_subscription(late)), 1
    )
    late = node.create_subscription(String, "say", calls.append, 1)
    assert spin_until(executor, lambda: publisher.get_subscription_count() == 2)

    publisher.publish(String())

    assert spin_until(executor, lambda: calls)
    assert calls == [True]
