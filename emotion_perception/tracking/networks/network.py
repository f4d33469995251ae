"""One `.tflite` network, run on a region of an image."""

from __future__ import annotations

import struct

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.extra import litert


class Network:
    """A network with one square RGB input. It is not to be shared between threads."""

    def __init__(self, weights: bytes, *, signed: bool = False) -> None:
        self._interpreter = litert.Interpreter(model_content=weights, num_threads=1)
        self._interpreter.allocate_tensors()
        (details,) = self._interpreter.get_input_details()
        self.size = int(details["shape"][1])
        self._input = self._interpreter.tensor(details["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._signed = signed

    def __call__(self, crop: NDArray[np.uint8]) -> list[Points]:
        """Run on (size, size, 3), scaled to 0..1 or, if signed, to -1..1."""
        np.multiply(crop, np.float32((1 + self._signed) / 255), out=self._input()[0])
        if self._signed:
            self._input()[0] -= 1
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def without_output(weights: bytes, output: int) -> bytes:
    """Take one output off a network's list. XNNPACK then skips the layers that serve it alone."""
    tensors = [d["index"] for d in litert.Interpreter(model_content=weights).get_output_details()]
    kept = tensors[:output] + tensors[output + 1 :]
    # A .tflite file is a FlatBuffer, in which a list is its length and then its items.
    pack = struct.Struct(f"<{len(tensors) + 1}i").pack
    return weights.replace(pack(len(tensors), *tensors), pack(len(kept), *kept, 0))


def sigmoid(logits: Points) -> Points:
    """Turn a network's scores into probabilities, without overflow."""
    return (np.tanh(logits / 2) + 1) / 2
