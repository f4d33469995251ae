"""Person ids that are never used twice, whatever ids a driver or a recording has."""

from __future__ import annotations

import dataclasses
from collections import OrderedDict

from emotion_perception.limits import MAX_NAME_LENGTH
from emotion_perception.pipeline.clock import StreamClock
from emotion_perception.points.frames import RATE_HZ, Frame
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.presence import MEMORY_NS
from emotion_perception.points.stamps import Step

_MAX_REMEMBERED = 100_000
"""The ids that were given longest ago are then forgotten. ROS4HRI makes one up for each face."""


@dataclasses.dataclass
class _Alias:
    id: str
    seen_ns: int = 0
    modalities: set[Modality] = dataclasses.field(default_factory=set)


class UniqueIds:
    """Ends an id when the classifier would. If it comes again, it is `NAME_2`, `NAME_3`..."""

    def __init__(self) -> None:
        self.prefix = ""
        """Put before each id that begins from now on."""
        self._clock = StreamClock()
        self._aliases: dict[str, _Alias] = {}
        self._uses: OrderedDict[str, int] = OrderedDict()

    def rename(self, frame: Frame) -> Frame:
        """Take the next frame of either modality. Return it with the ids to publish."""
        if frame.end_of_stream:
            self._end_streams({frame.modality})
            return frame
        step = self._clock.check(frame)
        if step is Step.RESTART:
            self._end_streams(set(MODALITIES))
        if step is not Step.STALE:
            self._clock.advance(frame, RATE_HZ)
        now_ns = self._clock.now_ns
        self._aliases = {n: a for n, a in self._aliases.items() if now_ns - a.seen_ns <= MEMORY_NS}
        people = []
        for person in frame.people:
            if person.id not in self._aliases:
                self._aliases[person.id] = _Alias(self._unused(self.prefix + person.id))
            alias = self._aliases[person.id]
            alias.seen_ns = now_ns
            alias.modalities.add(frame.modality)
            same = alias.id == person.id
            people.append(person if same else dataclasses.replace(person, id=alias.id))
        return dataclasses.replace(frame, people=tuple(people))

    def original(self, person_id: str) -> str | None:
        """The driver's own id for a published one, unless that has ended."""
        return next((name for name, alias in self._aliases.items() if alias.id == person_id), None)

    def _end_streams(self, modalities: set[Modality]) -> None:
        self._clock.stop(modalities)
        for alias in self._aliases.values():
            alias.modalities -= modalities
        self._aliases = {name: alias for name, alias in self._aliases.items() if alias.modalities}

    def _unused(self, name: str) -> str:
        candidate = name = name[:MAX_NAME_LENGTH]
        uses = self._uses.get(name, 1)
        # A driver may have an id of its own that ends in _2.
        while candidate in self._uses:
            uses += 1
            candidate = f"{name[: MAX_NAME_LENGTH - len(str(uses)) - 1]}_{uses}"
        self._uses[candidate] = 1
        self._uses[name] = uses
        self._uses.move_to_end(name)
        if len(self._uses) > _MAX_REMEMBERED:
            self._uses.popitem(last=False)
        return candidate
