"""Put the body stream and the face stream in one order, however they arrive."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.stamps import RESET_NS

MAX_WAIT_S = 1.0
"""How long one stream waits for the other before it goes on alone."""

REPLAY_WAIT_S = 10.0
"""How long a numbered message waits for those before it."""

REPLAY_WINDOW = 16
"""How far a replay runs ahead of the classifier. It leaves a wider gap only by giving up."""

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


@dataclass
class _Stream(Generic[T]):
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
    """Orders messages by stamp, bodies first on a tie. The caller supplies the clock."""

    def __init__(self, expected: Iterable[Modality] = (), max_wait_s: float = MAX_WAIT_S) -> None:
        self.max_wait_s = max_wait_s
        self._streams: dict[Modality, _Stream[T]] = {name: _Stream() for name in MODALITIES}
        self._pass = 0
        self._sequence = 0
        for modality in expected:
            self.expect(modality)

    def expect(self, modality: Modality, expected: bool = True) -> None:
        """Say whether a stream exists. One that speaks is expected until it is waited out."""
        self._streams[modality].expected = expected

    def push(self, message: T, now_s: float) -> None:
        """Take a message that arrived at `now_s`."""
        stream = self._streams[message.modality]
        other = self._streams["face" if message.modality == "body" else "body"]
        (lap, last_ns), stamp_ns = stream.last, message.stamp_ns
        if message.end_of_stream:
            stamp_ns = max(last_ns, stamp_ns) + 1  # After the other stream's frame of that stamp.
        elif stream.ended:
            # Both streams must agree on the pass, however often each has ended alone.
            resumes = stamp_ns >= last_ns and not other.ended and other.last[0] == lap
            lap = max(lap if resumes else lap + 1, other.oldest_pass)
        elif last_ns - stamp_ns >= RESET_NS:
            lap += 1
        else:
            stamp_ns = max(last_ns, stamp_ns)
        stream.last = (max(lap, self._pass), stamp_ns)
        stream.waiting.append((stream.last, now_s, message))
        stream.ended, stream.expected = message.end_of_stream, True

    def pop(self, now_s: float) -> Iterator[T]:
        """Yield the messages whose turn has come. An infinite `now_s` empties the merger."""
        body, face = self._streams["body"], self._streams["face"]
        while body.waiting or face.waiting:
            face_first = not body.waiting or (face.waiting and self._rank(face) < self._rank(body))
            stream, other = (face, body) if face_first else (body, face)
            place, arrived_s, message = stream.waiting[0]
            if not self._is_next(message, place, other):
                wait_s = REPLAY_WAIT_S if message.sequence else self.max_wait_s
                if now_s - arrived_s < wait_s and len(stream.waiting) <= MAX_WAITING:
                    return
                other.expected = bool(other.waiting)
            stream.waiting.popleft()
            self._pass, self._sequence = place[0], message.sequence
            yield message

    def _is_next(self, message: T, place: tuple[int, int], other: _Stream[T]) -> bool:
        if message.sequence:
            # Numbers that fall back in a new pass are those of a new replay.
            anew = place[0] > self._pass and message.sequence <= self._sequence
            missing = message.sequence - 1 - (0 if anew else self._sequence)
            return not 0 < missing < REPLAY_WINDOW or bool(other.waiting)
        return not other.expected or other.reached >= place

    @staticmethod
    def _rank(stream: _Stream[T]) -> tuple[int, int]:
        place, _, message = stream.waiting[0]
        return (place[0], message.sequence) if message.sequence else place
