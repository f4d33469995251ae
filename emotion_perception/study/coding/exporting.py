"""Write a recording's episodes for ELAN or BORIS."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.pipeline.results import Event
from emotion_perception.recordings import Recording
from emotion_perception.study.coding.annotations import EMOTION, FACING, IN_VIEW, Annotation

EPISODE_SUFFIXES = (".eaf", ".xlsx")

_TIERS = {
    **{"entered": IN_VIEW, "emotion_started": EMOTION, "facing_started": FACING},
    **{"left": IN_VIEW, "emotion_ended": EMOTION, "facing_ended": FACING},
}
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def write_episodes(
    path: str | Path,
    events: Iterable[Event],
    origin_ns: int,
    source: Recording,
    overwrite: bool = False,
) -> None:
    """Write the format that the name asks for, with times from `origin_ns`."""
    from emotion_perception.study.coding import boris, elan

    if Path(path).suffix.lower() == ".eaf":
        elan.write_eaf(path, episodes(events, origin_ns), source, overwrite)
    else:
        boris.write_spreadsheet(path, episodes(events, origin_ns), overwrite)


def episodes(events: Iterable[Event], origin_ns: int) -> list[Annotation]:
    """Pair each start with its end, in whole milliseconds and in the order of the starts."""
    started: dict[tuple[str, str], float] = {}
    ended: dict[tuple[str, str], float] = {}
    found = []
    for event in events:
        tier = _TIERS[event.event]
        key = event.person_id, tier
        time_s = round((event.stamp_ns - origin_ns) / 1_000_000) / 1000
        if key not in started:
            started[key] = time_s
            continue
        start_s = started.pop(key)
        if start_s < ended.get(key, 0) - 1:
            raise InputError("the recording's time starts again, which a timeline cannot show")
        start_s = max(start_s, ended.get(key, 0))
        if time_s > start_s:
            ended[key] = time_s
            label, person_id = (_NOT_IN_XML.sub("?", text) for text in (event.label, key[0]))
            found.append(Annotation(start_s, time_s, label or tier, tier, person_id=person_id))
    return sorted(found, key=lambda episode: episode.start_s)
