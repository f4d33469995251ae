"""Train the expression network on FER+'s votes."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import recall_score
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from emotion_perception.outputs import whole_file
from emotion_perception.tracking.networks.expression import face_region, standardised
from training.face.augmentation import Augmenter
from training.face.faces import LABELS, VOTES, Faces
from training.face.mobilenet import MobileNet

SIZE = 96
_SMALL_SIZE, _SMALL_STEPS = 64, 5000
"""Small crops come first, since they are twice as fast."""

_PLAIN_STEPS, _MIXUP_STEPS = 18_000, 6000
"""Each stage warms the learning rate up, and lowers it to 0."""

_BATCH = 64
_REALLY_COVERED = 1
"""About how many faces of a batch are covered in the photograph itself."""

_SAVED_EVERY = 1000
_PEAK_RATE = 1.5e-3
_MIXUP_RATE = 1e-3
_WARM_UP_STEPS = 200
_DECAY = 0.05
_BALANCE = 0.5
"""0 draws the labels as often as they occur, and 1 all equally often."""

_TAUGHT = VOTES.index("contempt") + 1
"""Contempt is learned too, so that a one-sided smirk does not have to pass for a smile."""

logger = logging.getLogger(__name__)


def train_network(faces: Faces, checkpoint: Path) -> MobileNet:
    """45 minutes of one core, resumed from `checkpoint`. Held-out faces only show progress."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    random = np.random.default_rng(0)
    votes = faces.votes[:, :_TAUGHT]
    usable = np.flatnonzero(~faces.held_out & (votes.sum(axis=1) >= 5))
    targets, chances = _targets(votes[usable]), _chances(votes[usable], faces.groups[usable])
    regions, augment = [face_region(mesh) for mesh in faces.meshes[usable]], Augmenter(random)

    network = MobileNet(_TAUGHT)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True)
    trained = [each for each in network.parameters() if each.requires_grad]
    groups = [
        {"params": [each for each in trained if each.ndim > 1], "weight_decay": _DECAY},
        {"params": [each for each in trained if each.ndim == 1], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, _PEAK_RATE, betas=(0.9, 0.99), fused=True)
    rates = [*_rates(_PLAIN_STEPS, _PEAK_RATE), *_rates(_MIXUP_STEPS, _MIXUP_RATE)]
    batches = random.choice(len(usable), (len(rates), _BATCH), p=chances)
    parts, done = {"network": network, "average": average, "optimiser": optimiser}, 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["steps"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    for step in range(done + 1, len(rates) + 1):
        size, batch = _SMALL_SIZE if step <= _SMALL_STEPS else SIZE, batches[step - 1]
        drawn = [augment(faces.images[usable[row]], regions[row], size) for row in batch]
        crops, covered = (torch.tensor(np.array(a, np.float32)) for a in zip(*drawn, strict=True))
        for group in optimiser.param_groups:
            group["lr"] = rates[step - 1]
        shares = targets[batch]
        if step > _PLAIN_STEPS:
            crops, shares = _mixup(crops, shares, covered, random)
        optimiser.zero_grad()
        _loss(network, crops[:, None], shares, covered).backward()
        optimiser.step()
        if step % 10 == 0:
            average.update_parameters(network)
        if step % _SAVED_EVERY == 0:
            states = {name: part.state_dict() for name, part in parts.items()}
            with whole_file(checkpoint, overwrite=True) as temporary:
                torch.save(states | {"steps": step}, temporary)
            logger.info("step %d: %s", step, _progress(average.module.eval(), faces, size))
    return average.module.eval()


def _rates(steps: int, peak: float) -> list[float]:
    return [peak * min(step / _WARM_UP_STEPS, 1 - step / steps) for step in range(1, steps + 1)]


def _mixup(
    crops: Tensor, targets: Tensor, covered: Tensor, random: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Blend uncovered faces with their neighbours, so that rare ones are not learned by heart."""
    drawn = torch.tensor(random.beta(0.6, 0.6, len(crops)), dtype=torch.float32)
    share = torch.minimum(drawn, 1 - drawn) * (covered + covered.roll(1) == 0)
    blended = crops.lerp(crops.roll(1, 0), share[:, None, None])
    return blended, targets.lerp(targets.roll(1, 0), share[:, None])


def _targets(votes: NDArray[Any]) -> Tensor:
    """Shares of the votes. A lone vote is often a slip, and counts half."""
    counted = np.where(votes == 1, 0.5, votes)
    return torch.from_numpy(np.float32(counted / counted.sum(axis=1, keepdims=True)))


def _chances(votes: NDArray[Any], groups: NDArray[Any]) -> NDArray[Any]:
    """How often to draw each face: more for rare labels, less if it has copies."""
    # Squared, since stray votes would make a rare label look common.
    shares = np.float64(votes) ** 2 / (votes**2).sum(axis=1, keepdims=True)
    chances = shares @ shares.mean(axis=0) ** -_BALANCE / np.sqrt(np.bincount(groups)[groups])
    return np.asarray(chances / chances.sum())


def _loss(network: MobileNet, crops: Tensor, targets: Tensor, covered: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        outputs = network(crops).float()
    labels = functional.cross_entropy(network.classify(outputs[:, 1:]), targets, reduction="none")
    cover = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], 1 - covered, reduction="none"
    )
    # Some photographs show a real hand over the mouth, and nothing says which. Without this, the
    # network would learn that only drawn hands cover a face.
    doubtful = (cover * (covered == 0)).topk(_REALLY_COVERED).values
    return ((1 - covered) * labels).mean() + 0.5 * (cover.sum() - doubtful.sum()) / len(cover)


@torch.no_grad()
def _progress(network: MobileNet, faces: Faces, size: int) -> str:
    rows = np.flatnonzero(faces.held_out & (faces.majority >= 0))
    crops = [standardised(face_region(faces.meshes[r]).crop(faces.images[r], size)) for r in rows]
    outputs = torch.cat(
        [network(some) for some in torch.tensor(np.array(crops))[:, None].split(64)]
    )
    guesses = network.classify(outputs[:, 1:])[:, : len(LABELS)].argmax(dim=1).numpy()
    recalls = recall_score(faces.majority[rows], guesses, average=None)
    accuracy = np.mean(guesses == faces.majority[rows])
    return f"held-out accuracy {accuracy:.3f}, balanced {recalls.mean():.3f} {recalls.round(2)}"
