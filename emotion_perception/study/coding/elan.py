"""ELAN's annotation files, .eaf."""

from __future__ import annotations

import logging
import mimetypes
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from pympi import Eaf

from emotion_perception.errors import InputError
from emotion_perception.outputs import whole_file
from emotion_perception.recordings import Recording
from emotion_perception.study.coding.annotations import AUTHOR, EMOTION, Annotation

logger = logging.getLogger(__name__)

_RECORDING = f"{AUTHOR} recording"
"""A property that names our source, since the linked video may be a drawing of it."""


def write_eaf(
    path: str | Path, episodes: Iterable[Annotation], source: Recording, overwrite: bool = False
) -> None:
    """Write a tier for each person and kind of episode. A video is linked."""
    eaf = Eaf(author=AUTHOR)
    eaf.header["TIME_UNITS"] = "milliseconds"
    relative = os.path.relpath(source.path.absolute(), Path(path).absolute().parent)
    relative = f"./{relative}".encode(errors="replace").decode()
    eaf.add_property(_RECORDING, relative)
    if source.format == "video":
        kind = mimetypes.guess_type(source.path)[0] or "video/*"
        eaf.add_linked_file(source.path.absolute().as_uri(), relative, kind)
    for episode in episodes:
        name = f"{episode.person_id} {episode.tier}"
        if name not in eaf.tiers:
            eaf.add_linguistic_type(episode.tier)
            eaf.add_tier(name, episode.tier, part=episode.person_id, ann=AUTHOR)
        start_ms, end_ms = round(1000 * episode.start_s), round(1000 * episode.end_s)
        eaf.add_annotation(name, start_ms, end_ms, episode.label)
    if len(eaf.tiers) > 1:
        eaf.remove_tier("default")
    with whole_file(path, overwrite) as scratch:
        eaf.to_file(str(scratch))


def read_eaf(path: Path, tiers: Collection[str] = ()) -> list[Annotation]:
    """Read the tiers with these names or types. By default, those of emotion, or the only one."""
    try:
        eaf = Eaf(str(path.absolute()), suppress_version_warning=True)
    except OSError:
        raise
    except Exception:  # That is what pympi raises for broken XML.
        raise InputError("this is not an ELAN file, or it is damaged") from None
    try:
        media, origin_ms = _media(eaf)
        return [
            annotation
            for name in _chosen(path, eaf, tiers)
            for annotation in _read_tier(path, eaf, name, media, origin_ms)
        ]
    except (LookupError, ValueError) as error:
        raise InputError(f"this ELAN file is damaged at {error}") from None


def _chosen(path: Path, eaf: Eaf, tiers: Collection[str]) -> list[str]:
    used = [name for name, (aligned, referring, *_) in eaf.tiers.items() if aligned or referring]
    words = {
        name: {name.casefold(), eaf.tiers[name][2]["LINGUISTIC_TYPE_REF"].casefold()}
        for name in eaf.tiers
    }
    wanted = {tier.casefold() for tier in tiers} or {EMOTION}
    chosen = [name for name in eaf.tiers if words[name] & wanted]
    if chosen and (lacking := wanted.difference(*words.values())):
        logger.warning("%s has no tier %s", path, " or ".join(sorted(lacking)))
    if chosen or (not tiers and len(used) <= 1):
        return chosen or used
    raise InputError(f"choose among its tiers with --tier: {', '.join(used) or 'all are empty'}")


def _media(eaf: Eaf) -> tuple[tuple[str, ...], int]:
    """The recording's names, and its time at the annotations' zero."""
    # A sound track is often linked first, for its waveform.
    linked = sorted(eaf.media_descriptors, key=lambda m: m.get("MIME_TYPE", "").startswith("audio"))
    first = linked[0] if linked else {}
    urls = (first.get(key) or "" for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
    paths = [re.sub("^file:(//)?", "", url) for url in urls if url]
    # ELAN leaves spaces as they are. Other writers escape them.
    names = [name for path in paths for name in (path, unquote(path))]
    if ours := dict(eaf.properties).get(_RECORDING):
        names = [ours]
    return tuple(names), int(first.get("TIME_ORIGIN", 0))


def _read_tier(
    path: Path, eaf: Eaf, name: str, media: tuple[str, ...], origin_ms: int
) -> Iterator[Annotation]:
    aligned, referring, attributes, _ = eaf.tiers[name]
    participant = attributes.get("PARTICIPANT", "")
    person, person_id = (
        ("", participant) if attributes.get("ANNOTATOR") == AUTHOR else (participant, "")
    )
    labels = {key: value[2] for key, value in aligned.items()}
    labels |= {key: value[1] for key, value in referring.items()}
    parts = {
        tier: Counter(parent for parent, *_ in own.values())
        for tier, (_, own, *_) in eaf.tiers.items()
    }
    timeless = 0
    for key, label in labels.items():
        start_ms, end_ms = _span_ms(eaf, key, parts)
        if start_ms is None or end_ms is None:
            timeless += 1
        else:
            start_s, end_s = (start_ms + origin_ms) / 1000, (end_ms + origin_ms) / 1000
            yield Annotation(start_s, end_s, label, name, person, person_id, media, {"tier": name})
    if timeless:
        logger.warning("%s: left out %d annotations of %s with no times", path, timeless, name)


def _span_ms(eaf: Eaf, key: str, parts: dict[str, Counter[str]]) -> tuple[int | None, int | None]:
    """An annotation's own times, or its parent's. One of several parts of a parent has none."""
    for _ in eaf.tiers:
        tier = eaf.annotations[key]
        aligned, referring, *_ = eaf.tiers[tier]
        if key in aligned:
            return eaf.timeslots[aligned[key][0]], eaf.timeslots[aligned[key][1]]
        key = referring[key][0]
        if parts[tier][key] > 1:
            break
    return None, None
