"""How a model adapts to each person over the rows of a manifest."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from emotion_perception.errors import SettingError
from emotion_perception.models.model import Model
from emotion_perception.points.clip import concatenate
from emotion_perception.settings import Settings, setting
from emotion_perception.study.dataset import Dataset, Take


@dataclass(frozen=True)
class AdaptSettings(Settings):
    """The classifier's `adapt` and baseline, for commands that read a manifest."""

    adapt: bool = setting(True, "Let a model adapt on each person's earlier rows")
    baseline: str = setting(
        "", "COLUMN=VALUE: the rows that show each person at rest, in place of adapting"
    )


class Adaptations:
    """Each model's adaptation to each person. A row with no `person` stands alone."""

    def __init__(self, dataset: Dataset, settings: AdaptSettings) -> None:
        self.learn = settings.adapt and not settings.baseline
        self._known: dict[tuple[str, Model], Any] = {}
        self._at_rest: defaultdict[str, list[Take]] = defaultdict(list)
        if settings.baseline:
            if not dataset.people:
                raise SettingError(f"{dataset.path}: a baseline needs a person on every row")
            for take in dataset.matching(settings.baseline):
                self._at_rest[take.row.person].append(take)
            if lacking := [person for person in dataset.people if person not in self._at_rest]:
                raise SettingError(
                    f"{dataset.path}: {lacking[0]} has no row of {settings.baseline}"
                )

    def of(self, take: Take, model: Model) -> Any:
        """The adaptation for a take's person, or None for no adaptation."""
        key = take.row.person, model
        if key not in self._known or not take.row.person:
            self._known[key] = self._new(take.row.person, model)
        return self._known[key]

    def _new(self, person: str, model: Model) -> Any:
        if self.learn:
            return model.predictor.new_adaptation()
        takes = sorted(self._at_rest[person], key=lambda t: (t.row.path, t.row.start_s or 0))
        clips = [take.clips[model.modality] for take in takes if model.modality in take.clips]
        return model.predictor.fit_baseline(concatenate(clips)) if clips else None
