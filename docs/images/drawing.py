"""Draw drawing.png: four moments of the video that `annotate demo -o demo.mp4` writes."""

from pathlib import Path

import numpy as np
from PIL import Image

from emotion_perception import Pipeline, open_recording
from emotion_perception.drawing.video import pictures

FRAMES = (15, 195, 322, 440)

results = Pipeline().process_all(open_recording("demo").frames())
drawn = (picture for _, picture in pictures(results, iter(())))
moments = []
for number, picture in enumerate(drawn):
    if number in FRAMES:
        used = np.flatnonzero((picture != picture[0, 0]).any(axis=(0, 2)))
        moments.append(picture[:, used[0] - 60 : used[-1] + 60])
Image.fromarray(np.hstack(moments)).quantize(128).save(Path(__file__).with_suffix(".png"))
