"""Guided recording: for each label a countdown and a take, which is kept if it shows the actor."""

from __future__ import annotations

import logging
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from emotion_perception.collecting.collection import Collection
from emotion_perception.collecting.live_view import LiveView, TimedFrame
from emotion_perception.collecting.script import Script
from emotion_perception.errors import InputError
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.frames import NS_PER_S, Frame
from emotion_perception.recordings import write_recording

logger = logging.getLogger(__name__)

Receive = Callable[[float], Frame | None]
"""Waits at most this many seconds for the sensor's next frame."""

_POLL_S = 0.125
_SILENT_S = 1.5
_DISCOVERY_S = 2.0
"""Added before the first frame, since ROS can take seconds to find a publisher."""
_SEEN_SHARE = 0.75
"""Of a take, in which the tracker must see the actor."""
_ATTEMPTS = 5


class Prompt(NamedTuple):
    """What to show the actor."""

    phase: Literal["wait", "ready", "act", "kept"]
    label: str
    take: int
    """Counted from 1 over all labels, like `takes`."""
    takes: int
    left_s: float = 0.0
    note: str = ""


class Guide:
    """One person's sitting. The labels come in rounds, so that a short one is still balanced."""

    def __init__(
        self, collection: Collection, script: Script, show: Callable[[Prompt], None]
    ) -> None:
        script.check()
        self.kept: Counter[str] = Counter()
        self._collection, self._script, self._show = collection, script, show
        self._view = LiveView(script.person_id)
        self._silent_s = 0.0
        self._said = ""
        _warm_up()

    def run(self, receive: Receive) -> None:
        """Record every take. Each is on disk before the next begins."""
        self._receive = receive
        labels = self._script.labels * self._script.takes
        for number, label in enumerate(labels, start=1):
            prompt = Prompt("wait", label, number, len(labels))
            if not any(self._attempt(prompt) for _ in range(_ATTEMPTS)):
                raise InputError(
                    f"the tracker lost the person in {_ATTEMPTS} takes running: "
                    "check the light and the distance"
                )

    def _attempt(self, prompt: Prompt) -> bool:
        actor = self._count_down(prompt)
        leaps, take = self._view.leaps, list(self._record_take(prompt, actor))
        if self._view.leaps > leaps:
            logger.warning("not kept: the sensor's clock jumped during the take")
            return False
        shares = dict.fromkeys(self._view.modalities, 0.0)
        for timed in take:
            if actor in timed.seen:
                shares[timed.frame.modality] += timed.lasts_ns / NS_PER_S / self._script.seconds
        if (best := max(shares.values())) < _SEEN_SHARE:
            logger.warning("not kept: the person was tracked in %.0f%% of the take", 100 * best)
            return False
        for modality, share in shares.items():
            if share < _SEEN_SHARE:
                logger.warning("the %s was tracked in %.0f%% of the take", modality, 100 * share)
        several = any(person.id != actor for timed in take for person in timed.frame.people)
        frames, person = (timed.frame for timed in take), self._script.person.strip()
        path = self._collection.add(frames, prompt.label, person, actor if several else "")
        self.kept[prompt.label] += 1
        self._view.remember_actor(actor)
        self._show(prompt._replace(phase="kept", note=str(path)))
        return True

    def _count_down(self, prompt: Prompt) -> str:
        """Wait until the actor has been in view for a whole countdown, and return their id."""
        start_ns, waited_s = None, 0.0
        while True:
            before_ns = self._view.now_ns
            self._next()
            now_ns, actor = self._view.now_ns, self._view.actor
            note = self._note(actor)
            if actor is None:
                start_ns = None
                waited_s += _POLL_S if self._silent_s else min((now_ns - before_ns) / NS_PER_S, 1)
                if waited_s >= self._script.wait:
                    raise InputError(f"gave up after {self._script.wait:g} s: {note}")
                self._show(prompt._replace(note=note))
                continue
            start_ns = now_ns if start_ns is None else start_ns
            if (left_s := self._script.countdown - (now_ns - start_ns) / NS_PER_S) <= 0:
                return actor
            self._show(prompt._replace(phase="ready", left_s=left_s, note=note))

    def _record_take(self, prompt: Prompt, actor: str) -> Iterator[TimedFrame]:
        start_ns = self._view.now_ns
        end_ns = start_ns + round(self._script.seconds * NS_PER_S)
        while self._view.now_ns < end_ns and self._silent_s < _SILENT_S:
            left_s = (end_ns - self._view.now_ns) / NS_PER_S
            note = self._note(actor if actor in self._view.in_view else None)
            self._show(prompt._replace(phase="act", left_s=left_s, note=note))
            # A topic that lags still shows the countdown, or even the label before.
            if (timed := self._next()) and timed.at_ns > start_ns:
                yield timed

    def _next(self) -> TimedFrame | None:
        if frame := self._receive(_POLL_S):
            self._silent_s = 0.0
            return self._view.push(frame)
        self._silent_s += _POLL_S
        if self._silent_s >= _SILENT_S:
            self._view.clear()
        return None

    def _note(self, actor: str | None) -> str:
        """Say what is amiss, and warn when that changes."""
        in_view = self._view.in_view
        ids = ", ".join(map(repr, sorted(in_view)))
        if self._silent_s >= _SILENT_S + (0 if self._view.modalities else _DISCOVERY_S):
            note = "nothing is published on bodies or faces"
        elif not in_view:
            note = "nobody is tracked" if self._view.now_ns else ""
        elif actor is None:
            note = f"{self._script.person} is not tracked, only id {ids}"
        elif len(in_view) > 1:
            note = f"{len(in_view)} people are in view (ids {ids}): recording id {actor!r}"
        else:
            note = ""
        if note and note != self._said:
            logger.warning("%s", note)
        self._said = note
        return note


def _warm_up() -> None:
    """Compile and import now what a take needs, and not while someone acts."""
    frames = list(demo_frames(0.04))
    for frame in frames:
        LiveView().push(frame)
    with tempfile.TemporaryDirectory() as folder:
        write_recording(Path(folder, "take.mcap"), frames)
