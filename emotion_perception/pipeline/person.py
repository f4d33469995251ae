"""All that the classifier remembers of one person."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from emotion_perception.labels import UNKNOWN
from emotion_perception.pipeline.episodes import Episodes
from emotion_perception.pipeline.evidence import Evidence, with_threshold
from emotion_perception.pipeline.face_cues import FaceCues
from emotion_perception.pipeline.fusion import Verdict, fuse
from emotion_perception.pipeline.results import NO_BOX, Cues, Location, Presence
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.names import MODALITIES, Modality


class LastObservation(NamedTuple):
    """The latest frame of one modality that showed the person."""

    presence: Presence
    frame_id: str
    stamp_ns: int
    seen_ns: int


class Reading(NamedTuple):
    """A verdict, with where it came from."""

    verdict: Verdict
    source: str
    start_ns: int


class Published(NamedTuple):
    """The last thing that was published of the person on a topic."""

    reading: Reading
    time_ns: int
    withdrawn: bool
    """Whether it said that the evidence is gone. That is said once."""


@dataclass(slots=True, eq=False)
class PersonState:
    """Times are on the classifier's clock."""

    id: str
    first_seen_ns: int
    observed: dict[Modality, LastObservation] = field(default_factory=dict)
    in_view: set[Modality] = field(default_factory=set)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    """By source."""
    face: FaceCues = field(default_factory=FaceCues)
    published: dict[str, Published] = field(default_factory=dict)
    """By topic."""
    label: str = UNKNOWN
    label_since_ns: int = field(init=False)
    seen_ns: int = field(init=False)
    """When any stream last showed the person, even one that has ended since."""
    episodes: Episodes = field(init=False)

    def __post_init__(self) -> None:
        self.label_since_ns = self.seen_ns = self.first_seen_ns
        self.episodes = Episodes(self.first_seen_ns)

    def reading(
        self, sources: Iterable[str], now_ns: int, settings: ClassifierSettings
    ) -> Reading | None:
        """Fuse the evidence of those of these sources that can see the person now."""
        found = [
            Reading(verdict, source, evidence.start_ns)
            for source in sources
            if (evidence := self.evidence.get(source))
            and evidence.model.modality in self.in_view
            and (verdict := evidence.verdict(now_ns, settings))
        ]
        if len(found) <= 1:
            return found[0] if found else None
        fused = fuse([each.verdict for each in found])
        if alone := [each for each in found if each.verdict is fused]:
            return alone[0]
        start_ns = min(each.start_ns for each in found)
        return Reading(with_threshold(fused, settings), "fused", start_ns)

    def location(self) -> Location:
        """The head, measured if it can be. Out of view, it is where it was last seen."""
        observed = self._visible() or [max(self.observed.values(), key=lambda s: s.seen_ns)]
        candidates = [
            *(Location(s.frame_id, s.presence.position, True, s.stamp_ns) for s in observed),
            # A face's size varies less among people than a body's, and it is seen whole.
            *(Location(s.frame_id, s.presence.estimate, False, s.stamp_ns) for s in observed[::-1]),
        ]
        return next((each for each in candidates if each.known), Location(observed[0].frame_id))

    def cues(self, settings: ClassifierSettings) -> Cues:
        """What is measured of the person now. Nothing, while they are out of view."""
        presences = [each.presence for each in self._visible()]
        if not presences:
            return Cues()
        cues = Cues(
            self.location(),
            box=next((p.box for p in presences if not math.isnan(p.box[0])), NO_BOX),
            activity=next((p.activity for p in presences if not math.isnan(p.activity)), math.nan),
        )
        if "face" not in self.in_view:
            return cues
        return self.face.added_to(cues, self.observed["face"].presence, settings)

    def _visible(self) -> list[LastObservation]:
        return [self.observed[modality] for modality in MODALITIES if modality in self.in_view]
