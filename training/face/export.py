"""Write the trained network as a `.tflite` file, with 16-bit weights.

Google's converter needs TensorFlow and a PyTorch of its own choosing, for six kinds of operator.
"""

from __future__ import annotations

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray
from torch import Tensor

from training.face.mobilenet import Convolution, MobileNet

_OPERATORS = ("ADD", "CONV_2D", "DEPTHWISE_CONV_2D", "DEQUANTIZE", "MEAN", "PAD")
_TYPES = {"float32": "FLOAT32", "float16": "FLOAT16", "int32": "INT32"}


def to_tflite(network: MobileNet, size: int) -> bytes:
    """From (1, size, size, 1) to (1, 1, 1, embedding). It folds the network's batch norms."""
    graph = _Graph()
    maps = crop = graph.tensor((1, size, size, 1))
    for block in network.blocks:
        skipped = maps
        for layer in block.layers:
            maps = _convolution(graph, maps, layer)
        if block.residual:
            maps = graph.apply("ADD", [maps, skipped], graph.shape(maps))
    axes, channels = graph.constant(np.array([1, 2], np.int32)), graph.shape(maps)[3]
    maps = graph.apply("MEAN", [maps, axes], (1, 1, 1, channels), "Reducer", keepDims=True)
    kernel, bias = network.embed.weight[:, None, None], network.embed.bias
    inputs = [maps, graph.weights(kernel), graph.weights(bias)]
    embedding = graph.apply("CONV_2D", inputs, (1, 1, 1, len(bias)), "Conv2D", strideW=1, strideH=1)
    return graph.packed(crop, embedding)


def _convolution(graph: _Graph, maps: int, layer: Convolution) -> int:
    layer.fold_norm()
    conv, (_, side, _, channels) = layer.conv, graph.shape(maps)
    stride, rim, padding = conv.stride[0], conv.kernel_size[0] // 2, schema.Padding.SAME
    if stride > 1:
        # With a stride, LiteRT's own padding is lopsided, and PyTorch's is not.
        rims = graph.constant(np.array([[0, 0], [rim, rim], [rim, rim], [0, 0]], np.int32))
        maps = graph.apply("PAD", [maps, rims], (1, side + 2 * rim, side + 2 * rim, channels))
        side, padding = -(-side // stride), schema.Padding.VALID
    relu = schema.ActivationFunctionType.RELU if layer.relu else schema.ActivationFunctionType.NONE
    options = {"padding": padding, "strideW": stride, "strideH": stride}
    if conv.groups == 1:
        operator, kind, kernel = "CONV_2D", "Conv2D", conv.weight.permute(0, 2, 3, 1)
    else:
        operator, kind = "DEPTHWISE_CONV_2D", "DepthwiseConv2D"
        kernel, options["depthMultiplier"] = conv.weight.permute(1, 2, 3, 0), 1
    inputs = [maps, graph.weights(kernel), graph.weights(conv.bias)]
    shape = (1, side, side, conv.out_channels)
    return graph.apply(operator, inputs, shape, kind, fusedActivationFunction=relu, **options)


class _Graph:
    """Tensors and operators in LiteRT's schema. A tensor is known by its index."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]

    def shape(self, tensor: int) -> tuple[int, ...]:
        return tuple(self._tensors[tensor].shape)

    def tensor(self, shape: tuple[int, ...], dtype: str = "float32", buffer: int = 0) -> int:
        kind = getattr(schema.TensorType, _TYPES[dtype])
        self._tensors.append(schema.TensorT(shape=list(shape), type=kind, buffer=buffer))
        return len(self._tensors) - 1

    def constant(self, values: NDArray[Any]) -> int:
        self._buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return self.tensor(values.shape, values.dtype.name, len(self._buffers) - 1)

    def weights(self, values: Tensor) -> int:
        halves = values.detach().numpy().astype(np.float16)
        return self.apply("DEQUANTIZE", [self.constant(halves)], halves.shape)

    def apply(
        self, name: str, inputs: list[int], shape: tuple[int, ...], kind: str = "", **options: Any
    ) -> int:
        """Add an operator, with options of this kind. Return its output."""
        output = self.tensor(shape)
        operator = schema.OperatorT(_OPERATORS.index(name), inputs, [output])
        if kind:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
            operator.builtinOptions = getattr(schema, f"{kind}OptionsT")(**options)
        self._operators.append(operator)
        return output

    def packed(self, source: int, result: int) -> bytes:
        numbers = [getattr(schema.BuiltinOperator, name) for name in _OPERATORS]
        model = schema.ModelT(
            version=3,
            operatorCodes=[
                schema.OperatorCodeT(deprecatedBuiltinCode=number, builtinCode=number)
                for number in numbers
            ],
            subgraphs=[schema.SubGraphT(self._tensors, [source], [result], self._operators)],
            buffers=self._buffers,
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
