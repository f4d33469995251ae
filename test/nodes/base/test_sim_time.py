from nodes.graph import Clock, Parameter, build

from emotion_perception.nodes.base import sim_time


def test_the_clock_is_not_read_again_until_its_pause_is_over(graph, node, monkeypatch):
    monkeypatch.setattr(sim_time, "PAUSE_S", 3600)
    node.set_parameters([Parameter("use_sim_time", value=True)])
    clock, heard = graph.publisher("clock"), graph.listen("clock")

    def tell(time_ns):
        clock.publish(Clock(clock=build.time(time_ns)))
        return node.now_ns() == time_ns

    graph.wait(lambda: tell(1))
    graph.wait(lambda: tell(2) or sum(message.clock.nanosec == 2 for message in heard) > 10)
    assert node.now_ns() == 1

    monkeypatch.setattr(sim_time, "PAUSE_S", 0)
    graph.wait(lambda: node.now_ns() == 2)
