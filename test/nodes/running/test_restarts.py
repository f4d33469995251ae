import signal

import pytest

from emotion_perception.errors import REFUSED
from emotion_perception.nodes.running.restarts import RestartPolicy

KILLED = -signal.SIGKILL


@pytest.mark.parametrize("status", [0, 1, KILLED])
def test_a_node_that_ends_now_and_then_is_always_started_again(status):
    policy = RestartPolicy.of(["rgbd_tracker"], respawn=True)

    assert policy.respawn
    assert not any(policy.failure(status, 31.0 * number) for number in range(100))


def test_a_node_that_keeps_dying_ends_the_launch():
    policy = RestartPolicy.of(["rgbd_tracker"], respawn=True)

    assert [policy.failure(1, now_s) for now_s in (0, 5, 10)] == ["", "", "died 3 times in 60 s"]


def test_a_refusal_ends_the_launch_at_once():
    assert RestartPolicy.of(["classifier"], respawn=True).failure(REFUSED, 0) == "refused to start"


@pytest.mark.parametrize("status", [0, KILLED])
def test_without_respawn_any_end_is_a_failure(status):
    policy = RestartPolicy.of(["rgbd_tracker"], respawn=False)

    assert policy.failure(status, 0) == f"ended with status {status}"


def test_a_replay_may_finish_but_not_die_and_never_plays_twice():
    policy = RestartPolicy.of(["replay", "segmenter", "classifier"], respawn=True)

    assert not policy.respawn
    assert not policy.failure(0, 0)
    assert policy.failure(KILLED, 0)
