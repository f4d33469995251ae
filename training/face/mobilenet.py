"""The expression network in PyTorch: MobileNetV4-Conv-Small (Qin et al. 2024) on a grey crop."""

from __future__ import annotations

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from emotion_perception.features.embedding import EMBEDDING_FEATURES, EMBEDDING_SIZE
from emotion_perception.models.learning.network import Rows

BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
"""Trained on ImageNet-1k by Ross Wightman. Apache-2.0."""

_PLAIN = ("blocks.0.0", "blocks.0.1", "blocks.1.0", "blocks.1.1")
_BOTTLENECKS = tuple(f"blocks.{stage}.{index}" for stage in (2, 3) for index in range(6))
_PARTS = ("dw_start", "pw_exp", "dw_mid", "pw_proj")
_HALVING = ("conv_stem", "blocks.0.0", "blocks.1.0", "blocks.2.0.dw_mid", "blocks.3.0.dw_mid")
_FROZEN = 3
"""The first layers find edges. They would take a third of the time to train."""


class Convolution(nn.Module):
    """One pretrained convolution, with its batch norm and perhaps a ReLU."""

    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__()
        if name == "conv_stem":
            kernel, norm = weights["conv_stem.weight"].sum(1, keepdim=True), "bn1"
        else:
            kernel = weights[f"{name}.conv.weight"]
            norm = f"{name}.bn" if name.endswith(_PARTS) else f"{name}.bn1"
        outputs, inputs, side, _ = kernel.shape
        groups, stride = outputs if ".dw_" in name else 1, 2 if name in _HALVING else 1
        self.conv = nn.Conv2d(inputs * groups, outputs, side, stride, side // 2, 1, groups, False)
        self.conv.weight.data = kernel
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.norm.load_state_dict({k: weights[f"{norm}.{k}"] for k in self.norm.state_dict()})
        self.relu = not name.endswith(("dw_start", "pw_proj"))

    def fold_norm(self) -> None:
        """Merge the batch norm into the convolution, which ends its training."""
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv = fuse_conv_bn_eval(self.conv.eval(), self.norm.eval()).requires_grad_(False)
            self.norm = nn.Identity()

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.norm(self.conv(maps) if self.conv.groups == 1 else self._depthwise(maps))
        return maps.relu_() if self.relu else maps

    @torch.autocast("cpu", enabled=False)
    def _depthwise(self, maps: Tensor) -> Tensor:
        """oneDNN's gradient is far slower in bfloat16, and if it pads a small map itself."""
        conv, maps = self.conv, maps.float()
        if maps.shape[-1] >= conv.kernel_size[0]:
            return conv(maps)
        padded = functional.pad(maps, conv.padding * 2)
        return functional.conv2d(padded, conv.weight, conv.bias, conv.stride, 0, 1, conv.groups)


class Block(nn.Module):
    """Convolutions in a row. Where they keep the shape of a bottleneck, its input is added."""

    def __init__(self, weights: dict[str, Tensor], name: str) -> None:
        super().__init__()
        parts = [f"{name}.{part}" for part in _PARTS if f"{name}.{part}.conv.weight" in weights]
        self.layers = nn.Sequential(*(Convolution(weights, part) for part in parts or [name]))
        self.residual = bool(parts) and not name.endswith(".0")

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layers(maps) if self.residual else self.layers(maps)


class MobileNet(nn.Module):
    """From crops (batch, 1, size, size) to the logit of being uncovered, then the features."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
        names = ("conv_stem", *_PLAIN, *_BOTTLENECKS, "blocks.4.0")
        self.blocks = nn.Sequential(*(Block(weights, name) for name in names))
        for block in self.blocks[:_FROZEN]:
            block.layers[0].fold_norm()
        self.dropout = nn.Dropout(0.2)
        self.embed = nn.Linear(len(weights["blocks.4.0.conv.weight"]), EMBEDDING_SIZE)
        self.classify = nn.Linear(EMBEDDING_FEATURES, labels)
        """From features to logits. It goes into the face model, not into the tracker."""
        self.to(memory_format=torch.channels_last)

    def forward(self, crops: Tensor) -> Tensor:
        return self.embed(self.dropout(self.blocks(crops).mean(dim=(2, 3))))

    def classifier(self) -> Rows:
        """`classify` as (features + 1, labels), with the bias as its last row."""
        return torch.vstack([self.classify.weight.T, self.classify.bias]).detach().numpy()
