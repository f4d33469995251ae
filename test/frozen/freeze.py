"""Store what this release writes, for later ones to open: `python -m frozen.freeze` in test/.

Run it once for each new format version. It never replaces a folder that exists.
"""

import json
from pathlib import Path

import acting
import numpy as np

from emotion_perception.messages import EMOTION_TYPE, FRAME_TYPES
from emotion_perception.models.archive import FORMAT_VERSION
from emotion_perception.models.file import load_model, save_model
from emotion_perception.models.registry import METHODS, find_method
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.points.layouts import FACE_68
from emotion_perception.recordings.bags.types import message_builder, typestore
from emotion_perception.recordings.bags.writing import write_messages
from emotion_perception.study.clips import find_appearances
from emotion_perception.study.fitting import fit

SMALL = {
    "dtw_svm": {"live_windows": 0},
    "sss_knn": {"max_frames": 60, "points": "brow_inner_left,mouth_corner_left,lip_upper,chin"},
    "shape_net": {"width": 16},
}

folder = Path(__file__).with_name(f"v{FORMAT_VERSION}")
folder.mkdir()
frames = acting.merged(
    acting.acted("body", "happy", 2.4, fps=15, noise_m=0.003),
    acting.acted("face", "happy", 2.4, fps=15, layout=FACE_68),
)
clips = {run.track.layout.modality: np.array(run.samples) for run in find_appearances(frames)}
np.savez_compressed(folder / "clips.npz", **clips)

expected = {"probabilities": {}}
for name in METHODS:
    method = find_method(name, SMALL.get(name))
    save_model(fit(method, acting.examples(method.made_for)), folder / f"{name}.npz")
    found = load_model(folder / f"{name}.npz").reader().read(clips[method.made_for])
    expected["probabilities"][name] = found.round(6).tolist()

build, pipeline, messages = message_builder(ros1=False), Pipeline(), []
for frame in frames:
    topic = {"body": "/bodies", "face": "/faces"}[frame.modality]
    messages.append((topic, FRAME_TYPES[frame.modality], frame.stamp_ns, build.frame(frame)))
    answer = pipeline.segmenter.step(frame) if frame.modality == "body" else frame
    if answer is not frame:
        kind = "emotion_perception/msg/Segments"
        messages.append(("/segments", kind, frame.stamp_ns, build.segments(answer)))
    for _, emotion in pipeline.classifier.step(answer):
        messages.append(("/emotion", EMOTION_TYPE, frame.stamp_ns, build.emotion(emotion)))
write_messages(folder / "topics.mcap", messages)
expected["labels"] = [message.label for topic, _, _, message in messages if topic == "/emotion"]
expected["hashes"] = {kind: typestore(False).hash_rihs01(kind) for _, kind, _, _ in messages}
(folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
