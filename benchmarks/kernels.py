"""The numeric kernels beside the fastest libraries, on real data, with the answers compared."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import best_times, duration, faster
from benchmarks.tables import line
from emotion_perception.models.dtw_svm import dtw
from emotion_perception.models.dtw_svm.features import channels, stretch
from emotion_perception.models.series import Series
from emotion_perception.models.sss_knn.features import Sss, SssSettings
from emotion_perception.models.sss_knn.neighbours import (
    Neighbours,
    NeighbourSettings,
    fit_neighbours,
)
from emotion_perception.models.sss_knn.spring import Spring
from emotion_perception.models.sss_knn.streams import DEFAULT_POINTS, Streams
from emotion_perception.models.sss_knn.templates import build_templates
from emotion_perception.points.names import BODY_POINTS
from emotion_perception.study.dataset import load_dataset

TEMPLATE_FRAMES = 108
CORPUS_FRAMES = 39_000


def fastest(
    work: str, ours: Callable[[], Any], peers: dict[str, Callable[[], Any]], target: float
) -> None:
    ours_s, *peers_s = best_times(ours, *peers.values())
    faster(work, ours_s, list(peers)[int(np.argmin(peers_s))], min(peers_s), target)


def warping(data: Path) -> None:
    import aeon.distances
    import tslearn.metrics
    from dtaidistance import dtw_cc, dtw_ndim

    bodies = load_dataset(data / "body-mpi/manifest.csv").arrays()[0][:100]
    lengths = np.random.default_rng(0).integers(10, 151, len(bodies))
    clips = [
        stretch(np.nan_to_num(channels(body, "body", BODY_POINTS)[0]), length)
        for body, length in zip(bodies, lengths, strict=True)
    ]
    doubles = [clip.astype(float) for clip in clips]
    transposed = [np.ascontiguousarray(clip.T) for clip in doubles]
    longest = int(lengths.argmax())

    def alignments() -> list[tuple[float, dtw.Matches]]:
        reference = dtw.Reference(clips[longest])
        return [reference.align(clip) for clip in clips]

    # The peers are timed on squared differences, which spares them our square roots.
    expected = dtw_ndim.distance_matrix_fast(doubles, inner_dist="euclidean", parallel=False)
    for clip, (distance, matches), wanted in zip(
        doubles, alignments(), expected[longest], strict=True
    ):
        steps = np.linalg.norm(clip[matches[:, 0]] - doubles[longest][matches[:, 1]], axis=1)
        np.testing.assert_allclose([distance, steps.sum()], wanted, rtol=1e-4)
    fastest(
        "DTW alignments, 100 clips to the longest",
        alignments,
        {
            "dtaidistance": lambda: [
                dtw_cc.warping_path_ndim(clip, doubles[longest], clip.shape[1]) for clip in doubles
            ],
            "aeon": lambda: [
                aeon.distances.dtw_alignment_path(clip, transposed[longest]) for clip in transposed
            ],
            "tslearn": lambda: [
                tslearn.metrics.dtw_path(clip, doubles[longest]) for clip in doubles
            ],
        },
        8,
    )


def faces(data: Path) -> None:
    """SSS at the face paper's size: 765 templates of 108 frames, and 39,000 frames."""
    clips = load_dataset(data / "face-ravdess/manifest.csv").arrays()[0]
    # These takes are shorter than the paper's, so they are slowed down to its length.
    count = -(-CORPUS_FRAMES // TEMPLATE_FRAMES) + 3
    spans = [clips[i % len(clips)][3 * (i // len(clips)) :] for i in range(count)]
    takes = [
        stretch(s.reshape(len(s), -1), TEMPLATE_FRAMES).reshape(-1, *s.shape[1:]) for s in spans
    ]
    streams = Streams("face", DEFAULT_POINTS["face"])
    values = [streams.measure(take) for take in takes]
    templates, lengths = build_templates(values, 5)
    _stream(Spring(templates, lengths), templates, np.concatenate(values[:3]))

    sss = Sss(SssSettings(levels=False), streams, templates, lengths)
    began = time.perf_counter()
    rows = np.concatenate([sss.update(sss.start(), take) for take in takes])
    took = duration(time.perf_counter() - began)
    line(f"SSS features of {len(rows):,} frames", took, "", "", "1 s")
    _neighbours(rows[:CORPUS_FRAMES], rows[CORPUS_FRAMES::40])


def _neighbours(rows: Series, queries: Series) -> None:
    """Only the plain distance gives the peer's answers. The learned one searches 7 dimensions."""
    from sklearn.neighbors import NearestNeighbors

    classes = np.arange(len(rows)) // TEMPLATE_FRAMES % 8
    peer = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(rows)
    arrays = {"rows": rows, "classes": classes, "factor": np.ones(1)}
    plain = Neighbours(NeighbourSettings(1, "plain"), arrays, rows.shape[1])
    found = plain.distances(queries, 1).min(axis=1)
    np.testing.assert_allclose(found, peer.kneighbors(queries)[0], rtol=1e-2)
    # With one group there are no inner folds, which would only calibrate.
    fitted = fit_neighbours(NeighbourSettings(1), rows, classes, 0 * classes)
    searches = (
        plain.predict_proba,
        Neighbours(*fitted, rows.shape[1]).predict_proba,
        peer.kneighbors,
    )
    jobs = (lambda search=search: [search(query[None]) for query in queries] for search in searches)
    *ours_s, peer_s = np.array(best_times(*jobs)) / len(queries)
    for distance, seconds in zip(("plain", "learned"), ours_s, strict=True):
        faster(f"One k-NN query, {distance} distance", seconds, "scikit-learn", peer_s, 50)


def _stream(spring: Spring, templates: Series, values: Series) -> None:
    from dtaidistance import dtw_cc

    flat, columns = (
        templates.reshape(-1, TEMPLATE_FRAMES).astype(float),
        values.T.astype(float, order="C"),
    )
    table = np.empty((TEMPLATE_FRAMES + 1, len(values) + 1))
    free_ends = (0, 0, len(values), 0)

    def peer() -> np.ndarray:
        """Whole streams at once, which it does far faster than frame by frame."""
        costs = np.empty((len(flat), len(values)))
        for index, template in enumerate(flat):
            dtw_cc.warping_paths(table, template, columns[index // 5], False, True, psi=free_ends)
            costs[index] = table[-1, 1:]
        return costs.T

    def ours() -> np.ndarray:
        state = spring.start()
        return np.concatenate([spring.match(state, frame[None]) for frame in values])

    np.testing.assert_allclose(ours(), peer(), rtol=1e-3, atol=1e-9)
    ours_s, peer_s = np.array(best_times(ours, peer)) / len(values)
    faster("SSS, one frame at a time", ours_s, "dtaidistance", peer_s, 20)


if __name__ == "__main__":
    faces(Path(sys.argv[1]))
    warping(Path(sys.argv[1]))
