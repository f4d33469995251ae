"""What a launch does when one of its processes ends: go on, start it again, or fail."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from emotion_perception.errors import REFUSED

_MAX_DEATHS = 3
_WINDOW_S = 60.0


@dataclass
class RestartPolicy:
    """For one process. Humble's launch system can respawn, but never gives up."""

    respawn: bool
    may_finish: bool
    _deaths_s: list[float] = field(default_factory=list)

    @classmethod
    def of(cls, nodes: Collection[str], respawn: bool) -> RestartPolicy:
        """For a process with these nodes. A replay is never restarted: it would play twice."""
        replays = "replay" in nodes
        return cls(respawn=respawn and not replays, may_finish=replays)

    def failure(self, status: int, now_s: float) -> str:
        """Take the process's exit status. Return why the launch must end, or "" if it goes on."""
        if status == REFUSED:
            return "refused to start"
        if self.may_finish and not status:
            return ""
        if not self.respawn:
            return f"ended with status {status}"
        self._deaths_s = [then_s for then_s in self._deaths_s if now_s - then_s < _WINDOW_S]
        self._deaths_s.append(now_s)
        if len(self._deaths_s) >= _MAX_DEATHS:
            return f"died {_MAX_DEATHS} times in {_WINDOW_S:g} s"
        return ""
