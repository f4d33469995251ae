"""A small neural network in NumPy: dense layers with ReLU, trained with AdamW and dropout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import finite_kernel
from emotion_perception.models.learning.selection import softmax

Rows = NDArray[np.float32]

Layers = list[Rows]
"""Each is (inputs + 1, outputs), with the bias as its last row."""

_BATCH = 256
_MIN_STEPS = 200
_PEAK_RATE = 3e-3
_DECAY = 0.3


def fit_network(
    draw: Callable[[], tuple[Rows, Rows]],
    widths: Sequence[int],
    epochs: int,
    dropout: float,
    random: np.random.Generator,
) -> Layers:
    """Learn from `draw`, which gives each epoch's rows and their target probabilities."""
    rows, targets = draw()
    layers = [
        random.normal(0, inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)
        for inputs, outputs in pairwise((rows.shape[1], *widths, targets.shape[1]))
    ]
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    batches = -(-len(rows) // _BATCH)
    steps = max(epochs * batches, _MIN_STEPS)
    # Slices of one long mask cost far less than fresh random numbers.
    kept = random.random(2 * _BATCH * max(widths)) >= dropout
    masks = (kept / (1 - dropout)).astype(np.float32)
    for step in range(steps):
        if step % batches == 0:
            rows, targets = draw() if step else (rows, targets)
            order = np.array_split(random.permutation(len(rows)), batches)
        batch = order[step % batches]
        rate = _PEAK_RATE * min(20 * (step + 1) / steps, 1 - step / steps)
        gradients = _gradients(layers, rows[batch], targets[batch], masks, random)
        for layer, gradient, moment in zip(layers, gradients, moments, strict=True):
            _adamw(layer.ravel(), gradient.ravel(), moment, rate, step + 1)
    return layers


def logits_of(layers: Layers, rows: Rows) -> Rows:
    """From (rows, inputs) or (inputs,) to as many rows of logits."""
    for layer in layers[:-1]:
        rows = np.maximum(rows @ layer[:-1] + layer[-1], 0)
    return rows @ layers[-1][:-1] + layers[-1][-1]


def _gradients(
    layers: Layers, rows: Rows, targets: Rows, masks: Rows, random: np.random.Generator
) -> Layers:
    """Of the mean cross-entropy, with units dropped out by random slices of `masks`."""
    inputs, gates = [rows], []
    for layer in layers[:-1]:
        sums = inputs[-1] @ layer[:-1] + layer[-1]
        start = random.integers(len(masks) - sums.size)
        gates.append(masks[start : start + sums.size].reshape(sums.shape) * (sums > 0))
        inputs.append(sums * gates[-1])
    logits: NDArray[Any] = logits_of(layers[-1:], inputs[-1])
    error: NDArray[Any] = (softmax(logits) - targets) / len(rows)
    gradients = []
    for layer in reversed(layers):
        gradients.append(np.vstack([inputs.pop().T @ error, error.sum(axis=0)]))
        if gates:
            error = error @ layer[:-1].T * gates.pop()
    return gradients[::-1]


@finite_kernel
def _adamw(weights: Rows, gradient: Rows, moments: Rows, rate: float, step: int) -> None:
    f = np.float32
    pace, kept = f(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)), f(1 - rate * _DECAY)
    mean, square = moments[0], moments[1]
    for i in range(len(weights)):
        # The small terms keep a dead unit's moments from turning denormal, which is slow.
        mean[i] = f(0.9) * mean[i] + f(0.1) * gradient[i] + f(1e-20)
        square[i] = f(0.99) * square[i] + f(0.01) * gradient[i] * gradient[i] + f(1e-18)
        weights[i] = kept * weights[i] - pace * mean[i] / np.sqrt(square[i])
