"""What can be set of the camera tracker. Importing this needs none of the tracker's libraries."""

from __future__ import annotations

from dataclasses import dataclass

from emotion_perception.errors import SettingError
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.settings import Settings, setting


@dataclass(frozen=True)
class TrackerSettings(Settings):
    """Settings of `Tracker`."""

    bodies: bool = setting(True, "Track bodies")
    faces: bool = setting(True, "Track faces")
    max_people: int = setting(6, "How many people are followed at one time", between=(1, 16))
    rate_hz: float = setting(
        RATE_HZ, "At most this many images a second are tracked", between=(3.0, 240.0)
    )
    search_interval_s: float = setting(
        0.4, "Time between searches for newcomers while the scene changes", between=(0.0, 10.0)
    )
    smoothing: float = setting(
        1.0, "Strength of the jitter filter. 0 turns it off", between=(0.0, 10.0)
    )
    view_deg: float = setting(
        60.0, "Angle of view along the longer side, without CameraInfo", between=(5.0, 150.0)
    )
    weights_folder: str = setting(
        "", "Folder with the four .tflite files. If empty, they are fetched once and cached"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.bodies or self.faces):
            raise SettingError("bodies and faces are both false, which leaves nothing to track")

    @property
    def modalities(self) -> tuple[Modality, ...]:
        """Those that are on."""
        return tuple(m for m, on in zip(MODALITIES, (self.bodies, self.faces), strict=True) if on)
