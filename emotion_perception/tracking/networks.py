"""One `.tflite` network, run on a region of an image."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.extra import litert


class Network:
    """A network with one square RGB input. It is not to be shared between threads."""

    def __init__(self, weights: bytes, *, signed: bool = False, threads: int = 1) -> None:
        self._interpreter = litert.Interpreter(model_content=weights, num_threads=threads)
        self._interpreter.allocate_tensors()
        (details,) = self._interpreter.get_input_details()
        self.size = int(details["shape"][1])
        self._input = self._interpreter.tensor(details["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._signed = signed

    def __call__(self, crop: NDArray[np.uint8]) -> list[Points]:
        """Run on (size, size, 3), scaled to 0..1 or, if signed, -1..1. Outputs lose the batch axis."""
        np.multiply(crop, np.float32((1 + self._signed) / 255), out=self._input()[0])
        if self._signed:
            self._input()[0] -= 1
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def sigmoid(logits: Points) -> Points:
    """Turn a network's scores into probabilities, without overflow."""
    return (np.tanh(logits / 2) + 1) / 2
