"""Put the default face model together: shape heads, the network's classifier, and a threshold."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.metrics import log_loss

from emotion_perception.features.speech import lip_gaps
from emotion_perception.models.learning.network import Rows, logits_of
from emotion_perception.models.learning.selection import Indices, Scores, softmax
from emotion_perception.models.method import Arrays, Examples
from emotion_perception.models.model import Model
from emotion_perception.models.shape_net.baseline import fit_expressions
from emotion_perception.models.shape_net.embedding_head import stack
from emotion_perception.models.shape_net.head import ShapeHead, fit_head
from emotion_perception.models.shape_net.method import SCHEMES, STACKED, ShapeNet, joined
from emotion_perception.models.shape_net.space import ShapeSpace
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import Points
from emotion_perception.points.layouts import FACE_MESH
from emotion_perception.recordings import ReadOptions
from emotion_perception.study.evaluation import evaluate_models
from emotion_perception.study.fingerprints import file_fingerprints, pack
from emotion_perception.study.manifest import read_manifest
from emotion_perception.tracking.networks.crops import mean_mesh
from emotion_perception.tracking.networks.expression import DETAIL_PX, ExpressionNetwork
from training.data import load_whole
from training.face.faces import LABELS, UPSET, Faces

METHOD = ShapeNet(width=512, epochs=90, balance=0.7)

_BALANCE = 0.4
"""How far the camera's route favours rare labels: 0 keeps their shares, and 1 evens them out."""

_NEUTRAL_NAMED_OTHER = 0.02
_UPSET_NAMED_HAPPY = 0.007
"""The rates of false alarms on held-out faces by which the thresholds are set.

Live, a higher threshold also names a smile later, since probabilities are smoothed.
"""

_NEUTRAL_THRESHOLD = 0.5
"""A wrong `neutral` makes a robot do nothing, just as `unknown` does."""

_FULL_CONTRAST = 0.3
"""Labels by vote lie so far apart that one smile, as it comes and goes, reaches half of this."""

_GAP_EDGES = np.array([0.0, 0.02, 0.05, 0.1, 0.16, 0.25, 0.4])
"""Bins of the gap between the lips, in eye spans."""


def fit_shape_heads(faces: Faces) -> dict[str, Arrays]:
    """Learn the votes from points. `exact_mesh` is left out: our own tracker gives an embedding."""
    votes = faces.votes[:, : len(LABELS)]
    rows = np.flatnonzero(~faces.held_out & (2 * votes.sum(axis=1) > faces.votes.sum(axis=1)))
    clips = [Clip("face", _named(_meshes(faces.views[row])), "relative") for row in rows]
    votes = votes[rows] / votes[rows].sum(axis=1, keepdims=True)
    examples = Examples(clips, LABELS, votes.argmax(axis=1), rows, faces.groups[rows])
    settings = METHOD.width, METHOD.epochs, METHOD.balance
    heads = {
        n: fit_head(SCHEMES["face"][n], examples, *settings, votes) for n in (STACKED, "landmarks")
    }
    return {name: head.arrays for name, head in heads.items() if head}


def assemble(faces: Faces, heads: dict[str, Arrays], classifier: Rows) -> Model:
    """Calibrate each route on the held-out faces, and set the thresholds by the camera's."""
    clips, classes = held_out_clips(faces)
    frames = np.concatenate([clip.positions for clip in clips])
    heads = {name: _calibrated(name, arrays, frames, classes) for name, arrays in heads.items()}
    heads = {name: _ignoring_speech(name, arrays, faces) for name, arrays in heads.items()}
    features = np.concatenate([clip.embeddings for clip in clips])[:, 1:]
    layer, shapes = classifier[:, : len(LABELS)], _logits(STACKED, heads[STACKED], frames)
    embedding = stack(layer, logits_of([layer], features), shapes, classes, _BALANCE)
    embedding["rest"] = features[classes == LABELS.index("neutral")].mean(axis=0)
    arrays = joined(heads | {"embedding": embedding, "mouth": _fit_mouth(faces)})

    predictor = METHOD.predictor("face", arrays)
    found = np.array([predictor.predict_proba(clip) for clip in clips])
    neutral, happy = LABELS.index("neutral"), LABELS.index("happy")
    alarms = np.delete(found[classes == neutral], neutral, axis=1).max(axis=1)
    general = _exceeded_by(alarms, _NEUTRAL_NAMED_OTHER)
    upset = np.isin(classes, [LABELS.index(label) for label in UPSET])
    own = {
        "neutral": _NEUTRAL_THRESHOLD,
        "happy": max(_exceeded_by(found[upset, happy], _UPSET_NAMED_HAPPY), general),
    }
    card = {"training_data": _describe(faces)}
    return Model(METHOD, "face", LABELS, arrays, general, card, label_thresholds=own)


def measured(model: Model, data: Path) -> Model:
    """Give the model's card its training images' fingerprints, and its accuracy on the others."""
    images = read_manifest(data / "face-fer2013" / "train.csv")
    model.card["fingerprints"] = pack([file_fingerprints(row.path) for row in images])
    manifest = data / "face-fer2013" / "validation_ferplus.csv"
    validation = load_whole(manifest, ReadOptions(crops=True))
    model.card["accuracy"] = evaluate_models(validation, {"face": model}) | {
        "min_confidence": model.min_confidence,
        "note": "FER2013's validation images on which most FER+ voters agree. None trained or "
        "calibrated the model. A face that was not found counts as wrong. The set names no "
        "people, so some may recur.",
    }
    return model


def held_out_clips(faces: Faces) -> tuple[list[Clip], Indices]:
    """The held-out faces on which most voters agree, as `--crops` gives them, and their labels."""
    rows, network = np.flatnonzero(faces.held_out & (faces.majority >= 0)), ExpressionNetwork()
    clips = []
    for image, mesh in zip(faces.images[rows], faces.meshes[rows], strict=True):
        embedding = network.embed(np.dstack([image] * 3), mesh, both_ways=True)
        clips.append(Clip("face", _named(mesh[None]), "relative", embeddings=embedding[None]))
    return clips, faces.majority[rows]


def _exceeded_by(probabilities: Scores, share: float) -> float:
    return round(float(np.quantile(probabilities, 1 - share)), 2)


def _logits(name: str, arrays: Arrays, frames: Points) -> Rows:
    head = ShapeHead(SCHEMES["face"][name], arrays)
    return head.logits(head.space.transform(frames)[0])


def _calibrated(name: str, arrays: Arrays, frames: Points, classes: Indices) -> Arrays:
    """Scale a head's last layer, so that the same thresholds suit all routes."""
    logits = _logits(name, arrays, frames)
    # Not `calibrate`, which weighs all labels alike: points tell little of the rare ones.
    best = minimize_scalar(lambda f: log_loss(classes, softmax(f * logits)), bounds=(0.1, 10))
    return arrays | {"layer2": arrays["layer2"] * np.float32(best.x)}


def _ignoring_speech(name: str, arrays: Arrays, faces: Faces) -> Arrays:
    """Refit a head's running baseline, so that parting the lips changes none of its labels.

    In still faces an open mouth means anger or surprise. A baseline that believed so of a happy
    talker would put the smile down to the person, and remove it.
    """
    chosen = ~faces.held_out & (faces.majority >= 0)
    frames, classes = _named(faces.meshes[chosen]), faces.majority[chosen]
    space, neutral = ShapeSpace(SCHEMES["face"][name], arrays), classes == LABELS.index("neutral")
    rows = space.transform(frames)[0]
    parting = np.polyfit(lip_gaps(frames[neutral]), rows[neutral], 1)[0].astype(np.float32)
    rows += space.random_offsets(len(rows), np.random.default_rng(0))
    refitted = fit_expressions(rows, classes, parting)
    return arrays | refitted | {"full_contrast": np.array(_FULL_CONTRAST)}


def _fit_mouth(faces: Faces) -> Arrays:
    """The log likelihood ratio of each gap between the lips, for each label against neutral.

    Only evidence against neutral is kept, so that speech never makes an emotion likelier.
    """
    gaps = lip_gaps(_named(faces.meshes)).clip(max=_GAP_EDGES[-1])
    counts = np.array(
        [np.histogram(gaps[faces.majority == label], _GAP_EDGES)[0] for label in range(len(LABELS))]
    )
    likelihoods = np.log((counts + 1) / (counts + 1).sum(axis=1, keepdims=True))
    ratios = (likelihoods - likelihoods[LABELS.index("neutral")]).clip(min=0)
    return {"gaps": (_GAP_EDGES[:-1] + _GAP_EDGES[1:]) / 2, "logits": ratios.T}


def _meshes(views: Points) -> Points:
    """A face's mean mesh, that of its mirror image, and the single ones, which err more."""
    means = [mean_mesh(each, DETAIL_PX) for each in (views, views[:, ::-1])]
    return np.concatenate([means, *views])


def _named(meshes: Points) -> Points:
    return np.ascontiguousarray(meshes[:, FACE_MESH.sources[:, 0]])


def _describe(faces: Faces) -> dict[str, Any]:
    counts = np.bincount(faces.majority[faces.majority >= 0]).tolist()
    return {
        "name": "FER2013 (Carrier and Courville, in Goodfellow et al. 2013), "
        "with the FER+ votes (Barsoum et al. 2016)",
        "terms": "Images from the web; no licence statement was seen. Votes: MIT. The expression "
        "network began as timm's MobileNetV4-Conv-Small (Apache-2.0), trained on ImageNet-1k",
        "manifest": "train_votes.csv",
        "clips": len(faces.images),
        "people": None,
        "seconds": None,
        "clips_by_label": dict(zip(LABELS, counts, strict=True)),
    }
