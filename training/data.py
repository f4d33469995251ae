"""Load the data sets of the shipped models."""

from __future__ import annotations

from pathlib import Path

from emotion_perception.errors import InputError
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.dataset import Dataset, load_dataset


def load_whole(manifest: Path, options: ReadOptions | None = None) -> Dataset:
    dataset = load_dataset(manifest, options)
    if dataset.errors:
        raise InputError(f"{manifest}: a shipped model must learn from all of its rows")
    return dataset
