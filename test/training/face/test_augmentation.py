import numpy as np
import pytest

pytest.importorskip("ai_edge_litert")

from emotion_perception.tracking.networks.regions import Region
from training.face.augmentation import Augmenter


def test_variants_differ_are_standardised_and_are_sometimes_covered():
    random = np.random.default_rng(0)
    augment, image = Augmenter(random), random.integers(256, size=(48, 48), dtype=np.uint8)
    crops, covered = zip(*(augment(image, Region(24, 24, 46), 64) for _ in range(300)), strict=True)
    middles = np.array(crops)[:, 10:-10, 10:-10]
    assert len(np.unique(middles, axis=0)) == 300
    np.testing.assert_allclose(middles.mean(axis=(1, 2)), 0, atol=1e-3)
    assert 0.03 < np.mean(covered) < 0.14
