"""Put the streams of all modalities in one order, however they arrive."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.pacing import REPLAY_WAIT_S, follows_in_sequence
from emotion_perception.points.stamps import jumped_back

MAX_WAIT_S = 1.0
"""How long one stream waits for the others before it goes on alone."""

MAX_WAITING = 1024
"""Messages held for one stream. Past this, it goes on alone."""


class Stamped(Protocol):
    """A `Frame`, or the segmenter's answer to one."""

    @property
    def modality(self) -> Modality: ...
    @property
    def stamp_ns(self) -> int: ...
    @property
    def end_of_stream(self) -> bool: ...
    @property
    def sequence(self) -> int: ...


T = TypeVar("T", bound=Stamped)


@dataclass(eq=False)
class _Queue(Generic[T]):
    waiting: deque[tuple[tuple[int, int], float, T]] = field(default_factory=deque)
    """Each message with its place (pass, stamp) and its time of arrival."""
    last: tuple[int, int] = (-1, -1)
    """The place of its latest message."""
    ended: bool = True
    expected: bool = False

    @property
    def reached(self) -> tuple[int, int]:
        """No message with an earlier place is still to come."""
        return (self.last[0] + 1, -1) if self.ended else self.last

    @property
    def oldest_pass(self) -> int:
        """The earliest pass that it is not through with."""
        return self.waiting[0][0][0] if self.waiting else self.reached[0]


class Merger(Generic[T]):
    """Orders messages by stamp, and on a tie as in `MODALITIES`. The caller supplies the clock."""

    def __init__(
        self,
        expected: Iterable[Modality] = (),
        max_wait_s: float = MAX_WAIT_S,
        *,
        joins_late: bool = False,
    ) -> None:
        """With `joins_late`, the first messages of a replay are not waited for."""
        self.max_wait_s = max_wait_s
        self._queues: dict[Modality, _Queue[T]] = {name: _Queue() for name in MODALITIES}
        self._pass = 0
        self._sequence = None if joins_late else 0
        for modality in expected:
            self.expect(modality)

    def expect(self, modality: Modality, expected: bool = True) -> None:
        """Say whether a stream exists. One that sends a message counts until a wait times out."""
        self._queues[modality].expected = expected

    def push(self, message: T, now_s: float) -> None:
        """Take a message that arrived at `now_s`."""
        queue = self._queues[message.modality]
        (lap, last_ns), stamp_ns = queue.last, message.stamp_ns
        if message.end_of_stream:
            stamp_ns = max(last_ns, stamp_ns) + 1  # After the other streams' frames of that stamp.
        elif queue.ended:
            # All streams must agree on the pass, however often each has ended alone.
            others = self._others(queue)
            goes_on = any(not other.ended and other.last[0] == lap for other in others)
            resumes = stamp_ns >= last_ns and goes_on
            lap = max(lap if resumes else lap + 1, *(other.oldest_pass for other in others))
        elif jumped_back(last_ns, stamp_ns):
            lap += 1
        else:
            stamp_ns = max(last_ns, stamp_ns)
        queue.last = (max(lap, self._pass), stamp_ns)
        queue.waiting.append((queue.last, now_s, message))
        queue.ended, queue.expected = message.end_of_stream, True

    def pop(self, now_s: float) -> Iterator[T]:
        """Yield the messages whose turn has come. An infinite `now_s` empties the merger."""
        while filled := [queue for queue in self._queues.values() if queue.waiting]:
            queue = min(filled, key=_rank)
            place, arrived_s, message = queue.waiting[0]
            if awaited := self._awaited(queue):
                wait_s = REPLAY_WAIT_S if message.sequence else self.max_wait_s
                if now_s - arrived_s < wait_s and len(queue.waiting) <= MAX_WAITING:
                    return
                for other in awaited:
                    other.expected = bool(other.waiting)
            queue.waiting.popleft()
            self._pass, self._sequence = place[0], message.sequence
            yield message

    def _others(self, queue: _Queue[T]) -> list[_Queue[T]]:
        return [other for other in self._queues.values() if other is not queue]

    def _awaited(self, queue: _Queue[T]) -> list[_Queue[T]]:
        """The streams that may still bring a message which goes before this queue's first."""
        place, _, message = queue.waiting[0]
        others = self._others(queue)
        if not message.sequence:
            return [other for other in others if other.expected and other.reached < place]
        if follows_in_sequence(message.sequence, self._sequence, new_pass=place[0] > self._pass):
            return []
        return [other for other in others if not other.waiting]


def _rank(queue: _Queue[T]) -> tuple[int, int]:
    place, _, message = queue.waiting[0]
    return (place[0], message.sequence) if message.sequence else place
