"""Who is in view, who is remembered, and who has left."""

from __future__ import annotations

from collections.abc import Collection

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.pipeline.following import Observations
from emotion_perception.pipeline.person import LastObservation, PersonState
from emotion_perception.pipeline.results import Segments
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.presence import DROPOUT_NS, MAX_GAP_NS, MEMORY_NS

_MAX_REMEMBERED = len(MODALITIES) * MAX_PEOPLE
"""A limit on the people remembered, so that ids that change with every frame do not pile up."""


class Roster(dict[str, PersonState]):
    """Everyone who is remembered, by id, in the order in which they came."""

    def remove_expired(self, now_ns: int) -> list[PersonState]:
        """Remove and return those who have not been seen for too long."""
        return [self.pop(p.id) for p in list(self.values()) if now_ns - p.seen_ns > MEMORY_NS]

    def observe(self, message: Segments | Observations, now_ns: int) -> set[str]:
        """Note who is in a message. Return the ids of those who have gone out of view."""
        for person_id, presence in message.people.items():
            if person_id not in self:
                self[person_id] = PersonState(person_id, now_ns)
            person = self[person_id]
            person.observed[message.modality] = LastObservation(
                presence, message.frame_id, message.stamp_ns, now_ns
            )
            person.in_view.add(message.modality)
            person.seen_ns = now_ns
        hidden = set()
        for person in self.values():
            for modality in tuple(person.in_view):
                # Another stream may just be slow. This one has shown that the person is missing.
                limit_ns = DROPOUT_NS if modality == message.modality else MAX_GAP_NS
                if now_ns - person.observed[modality].seen_ns > limit_ns:
                    person.in_view.remove(modality)
                    hidden.add(person.id)
        return hidden

    def remove_surplus(self) -> list[PersonState]:
        """Past the limit, remove and return those who were seen longest ago."""
        if len(self) <= _MAX_REMEMBERED:
            return []
        oldest = sorted(self.values(), key=lambda person: person.seen_ns)[:-_MAX_REMEMBERED]
        return [self.pop(person.id) for person in oldest]

    def remove_streams(self, modalities: Collection[Modality]) -> list[PersonState]:
        """Remove and return those whom only these streams have shown."""
        gone = [self.pop(p.id) for p in list(self.values()) if set(p.observed) <= set(modalities)]
        for person in self.values():
            for modality in modalities:
                person.observed.pop(modality, None)
                person.in_view.discard(modality)
        return gone
