"""A manifest with its clips loaded."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from emotion_perception.errors import EmotionPerceptionError, InputError
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Frame, Points
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.recordings import ReadOptions, open_recording
from emotion_perception.recordings.images.folders import STILLS
from emotion_perception.study.batch import Batch
from emotion_perception.study.clips import cut_clips, find_tracks
from emotion_perception.study.coverage import Attendance
from emotion_perception.study.fingerprints import NO_FINGERPRINTS, Fingerprints, file_fingerprints
from emotion_perception.study.manifest import (
    Row,
    by_recording,
    matching_rows,
    read_manifest,
    warn_of_rows,
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Take:
    """One row, and what its recording shows: nothing if it shows too little, or is unreadable."""

    row: Row
    clips: dict[Modality, Clip] = field(default_factory=dict)
    error: str = ""
    coverage: float | None = None
    """The share of the row's span in which its person was seen."""
    note: str = ""
    """Why it has no clips, or what else is amiss with its span."""
    fingerprints: dict[Modality, Fingerprints] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The takes of a manifest, in its order."""

    path: Path
    takes: Sequence[Take]

    @property
    def modalities(self) -> tuple[Modality, ...]:
        return tuple(name for name in MODALITIES if any(name in take.clips for take in self.takes))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({take.row.label for take in self.takes} - {""}))

    @property
    def people(self) -> tuple[str, ...]:
        """Empty unless every row names its person."""
        names = {take.row.person for take in self.takes}
        return () if "" in names else tuple(sorted(names))

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys(take.error for take in self.takes if take.error))

    def arrays(self, modality: Modality | None = None) -> tuple[list[Points], list[str], list[str]]:
        """Clips, labels and people, as scikit-learn's X, y and groups. Empty takes are left out."""
        modality = self.choose_modality(modality, "body")
        takes = [take for take in self.takes if modality in take.clips]
        clips = [take.clips[modality].positions for take in takes]
        return clips, [take.row.label for take in takes], [take.row.person for take in takes]

    def subset(self, indices: Iterable[int]) -> Dataset:
        return Dataset(self.path, [self.takes[index] for index in indices])

    def matching(self, condition: str) -> list[Take]:
        """The takes whose row has a value in a column, given as COLUMN=VALUE in any case."""
        matches = matching_rows(self.path, [take.row for take in self.takes], condition)
        return list(compress(self.takes, matches))

    def fingerprints(self, modality: Modality) -> list[Fingerprints]:
        return [take.fingerprints.get(modality, NO_FINGERPRINTS) for take in self.takes]

    def labelled(self) -> Dataset:
        """Leave out the rows without a label, and those whose span is not known."""
        rows = [take.row for take in self.takes]
        kept = self.subset(index for index, row in enumerate(rows) if row.label and not row.missing)
        if not kept.takes:
            raise InputError(f"{self.path}: no row has a label and a clip: fill in a label column")
        if skipped := sum(not row.label for row in rows):
            logger.warning("%s: %d rows have no label, and are left out", self.path, skipped)
        return kept

    def choose_modality(self, asked: Modality | None, preferred: Modality) -> Modality:
        """The one asked for, or the only one there is, or the preferred one."""
        found = self.modalities
        if not found or (asked and asked not in found):
            raise InputError(
                f"{self.path}: no {asked or 'person'} is found in any of its recordings"
            )
        return asked or (preferred if preferred in found else found[0])


def load_dataset(
    manifest: str | Path, options: ReadOptions | None = None, batch: Batch | None = None
) -> Dataset:
    """Read a manifest, and each of its recordings once. A bad one is logged, and left empty."""
    rows = read_manifest(manifest)
    load = partial(_load_takes, options or ReadOptions())
    loaded = (batch or Batch()).map(load, by_recording(rows), "reading")
    takes = {take.row.line: take for group in loaded for take in group}
    dataset = Dataset(Path(manifest), [takes[row.line] for row in rows])
    for error in dataset.errors:
        logger.error("%s", error)
    warn_of_rows([(take.row, take.note) for take in dataset.takes if not _is_still(take)])
    _warn_of_stills_without_a_face(dataset, options or ReadOptions())
    return dataset


def cut_takes(frames: Iterable[Frame], rows: Iterable[Row]) -> Iterator[Take]:
    """The takes of rows that share these frames."""
    attendance = Attendance()
    tracks = find_tracks(frames, attendance)
    for row in rows:
        try:
            selection = attendance.select(row)
            clips, fingerprints = cut_clips(tracks, row, selection)
        except InputError as error:
            yield Take(row, error=str(error))
        else:
            if row.path.suffix.lower() in STILLS:
                of_file = file_fingerprints(row.path)
                fingerprints = {key: np.append(own, of_file) for key, own in fingerprints.items()}
            note = selection.note or ("" if clips else "it has too few frames to give a result")
            yield Take(row, clips, "", selection.coverage, note, fingerprints)


def _is_still(take: Take) -> bool:
    return take.row.path.suffix.lower() in STILLS


def _warn_of_stills_without_a_face(dataset: Dataset, options: ReadOptions) -> None:
    stills = filter(_is_still, dataset.takes)
    if count := sum(not take.clips and not take.error for take in stills):
        hint = "" if options.crops else ". If they are already cut to one face, pass --crops"
        logger.warning("%s: no face was found in %d images%s", dataset.path, count, hint)


def _load_takes(options: ReadOptions, rows: list[Row]) -> list[Take]:
    """Load rows that share a recording."""
    try:
        options = dataclasses.replace(options, fps=rows[0].fps or options.fps)
        return list(cut_takes(open_recording(rows[0].path, options).frames(), rows))
    except EmotionPerceptionError as error:
        return [Take(row, error=str(error)) for row in rows]
