"""Replay's pacing, for both ends. The sender numbers its messages and stays a window ahead.

The receiver takes them in the order of their numbers, so none is lost at any speed.
"""

from __future__ import annotations

from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.stamps import jumped_back

REPLAY_WINDOW = 16
"""How far a replay runs ahead of the classifier. It leaves a wider gap only by giving up."""

REPLAY_WAIT_S = 10.0
"""How long a numbered message waits for those before it."""

_LOST_AFTER_BEATS = 8
"""Two seconds of the classifier saying, with nothing to do, that it has got no further."""

_MAX_LATE_S = 0.5
_BETWEEN_PASSES_NS = NS_PER_S // 30


def follows_in_sequence(sequence: int, last: int | None, *, new_pass: bool) -> bool:
    """Whether no earlier message is still to come, for a receiver that has taken number `last`.

    `last` is None for a receiver that has joined a replay which was already under way.
    """
    if last is None:
        return True
    # Numbers that fall back in a new pass are those of a new replay.
    missing = sequence - 1 - (0 if new_pass and sequence <= last else last)
    return not 0 < missing < REPLAY_WINDOW


class SendWindow:
    """Keeps the replay at most `REPLAY_WINDOW` messages ahead of the classifier."""

    def __init__(self) -> None:
        self.sent = 0
        self.unacknowledged = 0
        """Messages that were given up on."""
        self._done = 0
        self._beats = 0

    @property
    def full(self) -> bool:
        return self.sent - self._done >= REPLAY_WINDOW

    @property
    def empty(self) -> bool:
        return self.sent == self._done

    def acknowledge(self, sequence: int) -> None:
        """Take the classifier's progress, which it repeats while it is idle."""
        if self._done < sequence <= self.sent:
            self._done, self._beats = sequence, 0
        elif not self.empty:
            self._beats += 1
            # Those messages went down with a node that was restarted.
            if self._beats >= _LOST_AFTER_BEATS:
                self.give_up()

    def give_up(self) -> None:
        """Stop waiting for what has been sent."""
        self.unacknowledged += self.sent - self._done
        self._done, self._beats = self.sent, 0


class Schedule:
    """Spaces messages as their stamps are spaced."""

    def __init__(self) -> None:
        self._last: tuple[int, float] | None = None
        """The latest stamp, and when it was due."""
        self._rewound = False

    def rewind(self) -> None:
        """The next message begins a new pass, however short the last one was."""
        self._rewound = True

    def due_s(self, stamp_ns: int, rate: float, now_s: float) -> float:
        """When the next message is due, on the clock of `now_s`. Ask once for each."""
        last_ns, due_s = self._last or (stamp_ns, now_s)
        if self._rewound:
            last_ns, self._rewound = stamp_ns - _BETWEEN_PASSES_NS, False
        if not rate or due_s < now_s - _MAX_LATE_S:
            due_s = now_s  # After a hold-up, go on at the same pace instead of catching up.
        if rate and stamp_ns > last_ns:
            due_s += (stamp_ns - last_ns) / NS_PER_S / rate
        # Two topics may be a little out of step. A large step back is a new pass.
        latest_ns = stamp_ns if jumped_back(last_ns, stamp_ns) else max(last_ns, stamp_ns)
        self._last = latest_ns, due_s
        return due_s
