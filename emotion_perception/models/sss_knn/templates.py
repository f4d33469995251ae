"""Chanthaphan et al.'s template dictionary: a few typical courses of each stream."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import finite_kernel
from emotion_perception.models.series import Series


def build_templates(
    instances: Sequence[Series], per_stream: int
) -> tuple[Series, NDArray[np.int64]]:
    """Sort each stream's instances by DTW distance to the longest, group them, and average.

    Instances are finite, of shape (frames, streams). Returns the templates (streams, groups, frames
    of the longest), padded with zeros at the end, and their lengths (streams, groups).
    """
    lengths = np.array([len(instance) for instance in instances])
    reference = instances[int(lengths.argmax())]
    order = np.argsort([stream_distances(x, reference) for x in instances], axis=0, kind="stable")
    groups = np.array_split(order, min(per_stream, len(instances)))
    spans = np.stack([lengths[group].max(axis=0) for group in groups], axis=1)
    sums = np.zeros((*spans.shape, len(reference)))
    counts = np.zeros_like(sums)
    group_by_rank = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    for instance, group in zip(instances, group_by_rank[order.argsort(axis=0)], strict=True):
        stream = np.arange(len(group))
        frame = (spans[stream, group] - len(instance)) // 2 + np.arange(len(instance))[:, None]
        sums[stream, group, frame] += instance
        counts[stream, group, frame] += 1
    return (sums / np.maximum(counts, 1)).astype(np.float32), spans


@finite_kernel
def stream_distances(a: Series, b: Series) -> Series:
    """The DTW distance, in squared differences, of each stream of a (n, streams) to b's."""
    streams = a.shape[1]
    far = np.float32(1e30)
    costs = np.full((len(b), streams), far, np.float32)
    best_before = np.zeros(streams, np.float32)
    for i in range(len(a)):
        advance(a[i], b, costs, best_before, len(b))
        best_before[:] = far
    return costs[-1]


@finite_kernel
def advance(
    values: Series, templates: Series, costs: Series, best_before: Series, rows: int
) -> None:
    """Take many DTW tables, side by side, one frame further. Only their last columns are kept.

    `values` (lanes,) is the frame, and `templates` and `costs` are (rows or more, lanes).
    `best_before` (lanes,) comes as the cost of starting a match here, and is used up.
    """
    for row in range(rows):
        for lane in range(len(values)):
            difference = values[lane] - templates[row, lane]
            old = costs[row, lane]
            new = difference * difference + min(best_before[lane], old)
            costs[row, lane] = new
            best_before[lane] = min(new, old)
