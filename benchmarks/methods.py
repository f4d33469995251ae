"""Whole methods beside the same work done with other libraries."""

from __future__ import annotations

import copy
import sys
from pathlib import Path

from benchmarks.body_accuracy import ONE_CORE, bone_directions
from benchmarks.measuring import best_times, faster
from benchmarks.peers import minirocket
from emotion_perception.models.stats_ridge.method import StatsRidge
from emotion_perception.study.dataset import Dataset, load_dataset
from emotion_perception.study.evaluation import evaluate_method


def by_person(dataset: Dataset) -> None:
    def ours() -> dict:
        # A copy, so that nothing is remembered from an earlier round.
        return evaluate_method(copy.deepcopy(dataset), StatsRidge(), batch=ONE_CORE)

    assert ours()["balanced_accuracy"] > minirocket(dataset, bone_directions)["balanced_accuracy"]
    ours_s, peer_s = best_times(ours, lambda: minirocket(dataset, bone_directions), least_rounds=2)
    faster("Train and evaluate `stats_ridge` by person", ours_s, "MiniRocket + ridge", peer_s, 2)


if __name__ == "__main__":
    actors = load_dataset(Path(sys.argv[1], "body-mpi/manifest.csv"), batch=ONE_CORE)
    by_person(actors)
