"""Tell which messages grew old while this process stood still, as when it was suspended.

They wait in DDS or at their publisher, where Humble's rclpy gives them no age. Their stamps do,
but a slow or paused bag also falls behind its stamps. So stamps are judged only after a stall.
"""

from __future__ import annotations

import math

from emotion_perception.points.frames import NS_PER_S

_MAX_CATCH_UP_S = 5.0
"""Fast DDS can take 3 s to send again what a stalled subscriber has missed."""


class StallGuard:
    """For one topic. The caller supplies a steady clock, `now_s`."""

    def __init__(self, tick_s: float, now_s: float) -> None:
        """`wake` must be called every `tick_s`."""
        self._tick_s = tick_s
        self._awake_s = now_s
        self._catching_up_until_s = -math.inf
        self._lag_s = math.inf
        """Our clock less the sensor's, at the last message that was on time."""

    def wake(self, now_s: float, max_delay_s: float) -> None:
        """Note that the process is running."""
        stall_s = now_s - self._awake_s - self._tick_s
        self._awake_s = now_s
        if stall_s > max_delay_s:
            until_s = now_s + min(stall_s, _MAX_CATCH_UP_S)
            self._catching_up_until_s = max(self._catching_up_until_s, until_s)

    def is_stale(self, stamp_ns: int, now_s: float, max_delay_s: float) -> bool:
        """Whether a stall has made a message with this stamp more than `max_delay_s` late."""
        self.wake(now_s, max_delay_s)
        late_s = now_s - stamp_ns / NS_PER_S - self._lag_s
        return now_s < self._catching_up_until_s and late_s > max_delay_s

    def accept(self, stamp_ns: int, now_s: float) -> None:
        """Take a message that was not stale as the measure for the next."""
        lag_s = now_s - stamp_ns / NS_PER_S
        # In a backlog, each message is only a little later than the one before.
        self._lag_s = min(lag_s, self._lag_s) if now_s < self._catching_up_until_s else lag_s
