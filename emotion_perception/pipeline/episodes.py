"""Turn what is found of a person at each tick into events that are sent once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from emotion_perception.labels import UNKNOWN
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.pipeline.results import EventKind
from emotion_perception.points.stamps import ROUNDING_NS

_HOLD_SHARE = 0.8
"""An emotion that has started goes on while it leads with this share of its threshold."""


class Change(NamedTuple):
    """An event, before it has a person and a stamp."""

    time_ns: int
    event: EventKind
    label: str = ""


class Debouncer:
    """Follows a value, of which "" means none. Starts and ends count once they have lasted."""

    def __init__(self, started: EventKind, ended: EventKind) -> None:
        self.value = ""
        self._started, self._ended = started, ended
        self._latest = ""
        self._latest_since_ns = 0
        self._absent_since_ns: int | None = None
        """Since when the latest values have all differed from `value`."""

    def update(self, value: str, time_ns: int, min_ns: int) -> Iterator[Change]:
        """Take the value at a later time."""
        if value != self._latest:
            self._latest, self._latest_since_ns = value, time_ns
        if value == self.value:
            self._absent_since_ns = None
            return
        if self._absent_since_ns is None:
            self._absent_since_ns = time_ns
        if time_ns - self._absent_since_ns + ROUNDING_NS >= min_ns:
            yield from self.close(time_ns)
        if value and time_ns - self._latest_since_ns + ROUNDING_NS >= min_ns:
            self.value, self._absent_since_ns = value, None
            yield Change(self._latest_since_ns, self._started, value)

    def close(self, time_ns: int) -> Iterator[Change]:
        """End the value that has started, if any, at this time or when it was last seen."""
        if self.value:
            since_ns = time_ns if self._absent_since_ns is None else self._absent_since_ns
            yield Change(min(since_ns, time_ns), self._ended, self.value)
            self.value = ""


class Episodes:
    """One person's visit, emotions and looks at the camera."""

    def __init__(self, first_seen_ns: int) -> None:
        self._first_seen_ns = first_seen_ns
        self._entered = False
        self._emotion = Debouncer("emotion_started", "emotion_ended")
        self._facing = Debouncer("facing_started", "facing_ended")

    def update(
        self, verdict: Verdict | None, facing: bool, seen_ns: int, now_ns: int, min_ns: int
    ) -> list[Change]:
        """Take the fused verdict, and when the person was last seen."""
        changes = [
            *self._emotion.update(self._emotion_in(verdict), now_ns, min_ns),
            *_unlabelled(self._facing.update("facing" if facing else "", now_ns, min_ns)),
        ]
        if not self._entered and (changes or seen_ns - self._first_seen_ns + ROUNDING_NS >= min_ns):
            self._entered = True
            changes.insert(0, Change(self._first_seen_ns, "entered"))
        # Absence is noticed a little late, but nothing may end after the visit does.
        return [change._replace(time_ns=min(change.time_ns, seen_ns)) for change in changes]

    def close(self, seen_ns: int) -> list[Change]:
        """End all that has started, at the latest when the person was last seen."""
        if not self._entered:
            return []
        ends = [*self._emotion.close(seen_ns), *_unlabelled(self._facing.close(seen_ns))]
        return [*ends, Change(seen_ns, "left")]

    def _emotion_in(self, verdict: Verdict | None) -> str:
        if verdict is None:
            return ""
        top, confidence = verdict.top()
        if top == self._emotion.value and confidence >= _HOLD_SHARE * verdict.threshold:
            return top
        return "" if verdict.label() in (UNKNOWN, "neutral") else top


def _unlabelled(changes: Iterator[Change]) -> Iterator[Change]:
    return (change._replace(label="") for change in changes)
