"""A sensor on one host and the pipeline on another, over a cable that goes bad."""

import sys
from pathlib import Path

import pytest
from nodes.hosts import two_hosts

FAR_END = [sys.executable, Path(__file__).with_name("far_end.py")]


@pytest.fixture
def hosts():
    with two_hosts() as pair:
        yield pair


@pytest.mark.parametrize("reliability", ["RELIABLE", "BEST_EFFORT"])
def test_verdicts_survive_packet_loss_and_return_after_a_cut(hosts, graph, models, reliability):
    camera, robot = hosts
    graph.run("sensor", [*camera.prefix, *FAR_END, "sensor", reliability])
    graph.run("listener", [*robot.prefix, *FAR_END, "listener"])
    graph.start("all_in_one", prefix=robot.prefix, **models)

    def hear(word, times):
        before = graph.log("listener").count(word)
        graph.wait(lambda: graph.log("listener").count(word) >= before + times)

    def lose(percent):
        for host in hosts:
            host.lose(percent)

    hear("fused", 5)

    lose(10)
    graph.wait(robot.lost)
    hear("fused", 20)

    lose(100)
    graph.wait(lambda: "No input on /bodies" in graph.log("all_in_one"))
    graph.wait(lambda: graph.log("listener").endswith("gone\n"))

    lose(0)
    hear("fused", 5)
