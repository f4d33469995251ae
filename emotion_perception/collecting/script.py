"""What a guided recording asks of one person."""

from __future__ import annotations

from dataclasses import dataclass

from emotion_perception.errors import SettingError
from emotion_perception.labels import UNKNOWN, canonical_label
from emotion_perception.limits import MAX_NAME_LENGTH
from emotion_perception.settings import Settings, setting


@dataclass(frozen=True)
class Script(Settings):
    """Who acts what, how often and for how long. Times are the sensor's."""

    person: str = setting("", "who is acting: the same name in each sitting")
    labels: tuple[str, ...] = setting((), "what to act, with commas between")
    takes: int = setting(3, "takes of each label", between=(1, 1000))
    seconds: float = setting(4.0, "the length of a take", between=(0.2, 600))
    countdown: float = setting(3.0, "seconds to get ready before each", between=(0, 600))
    wait: float = setting(60.0, "give up after this long with nobody in view", between=(1, 86_400))
    person_id: str = setting("", "the tracker's id to follow (default: whoever is nearest)")

    def check(self) -> None:
        """Refuse names that would make a study useless."""
        if not self.person.strip() or not self.labels:
            raise SettingError("name the person, and at least one label")
        for name in (self.person, *self.labels):
            if len(name) > MAX_NAME_LENGTH or not name.isprintable():
                raise SettingError(
                    f"{name[:40]!r}: a name is one line of at most {MAX_NAME_LENGTH} characters"
                )
        meant = {UNKNOWN: "'not sure'"}
        for label in self.labels:
            if (word := canonical_label(label).casefold()) in meant:
                raise SettingError(f"the label {label!r} means the same as {meant[word]}")
            meant[word] = repr(label)
