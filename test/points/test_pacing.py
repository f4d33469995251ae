import pytest

from emotion_perception.points.pacing import REPLAY_WINDOW, Schedule, SendWindow


@pytest.fixture
def window():
    window = SendWindow()
    window.sent = REPLAY_WINDOW
    return window


def test_progress_opens_a_full_window(window):
    assert window.full
    window.acknowledge(1)
    assert not window.full


def test_progress_left_over_from_an_earlier_replay_is_ignored(window):
    window.acknowledge(500)
    assert window.full


def test_messages_that_an_idle_classifier_never_got_are_given_up(window):
    for _ in range(9):
        window.acknowledge(3)

    assert window.empty
    assert window.unacknowledged == REPLAY_WINDOW - 3


@pytest.mark.parametrize(
    ("rate", "stamps_ms", "now_s", "due_s"),
    [
        (2, [0, 1000, 2000], [0, 0, 0.5], [0, 0.5, 1]),
        (0, [0, 1000, 2000], [0, 0.1, 0.2], [0, 0.1, 0.2]),
        (1, [0, 100, 90, 200], [0, 0, 0.1, 0.1], [0, 0.1, 0.1, 0.2]),
        (1, [5000, 0, 100], [0, 0, 0], [0, 0, 0.1]),
        (1, [0, 100, 200], [0, 0, 9], [0, 0.1, 9.1]),
    ],
    ids=["twice as fast", "flat out", "out of step", "a new pass", "after a hold-up"],
)
def test_messages_are_spaced_as_their_stamps(rate, stamps_ms, now_s, due_s):
    schedule = Schedule()

    due = [schedule.due_s(ms * 10**6, rate, now) for ms, now in zip(stamps_ms, now_s, strict=True)]

    assert due == pytest.approx(due_s)


def test_a_loop_of_under_a_second_keeps_its_pace():
    schedule, dues_s = Schedule(), []
    for _ in range(3):
        dues_s += [schedule.due_s(tenths * 10**8, 1, 0) for tenths in (10, 13, 16)]
        schedule.rewind()

    assert dues_s[-1] == pytest.approx(3 * 0.6 + 2 / 30)
