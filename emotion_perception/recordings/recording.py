"""What every reader takes and gives."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from emotion_perception.errors import InputError, SettingError
from emotion_perception.points.camera_pitch import parse_pitch, pitch_setting
from emotion_perception.points.frames import Frame
from emotion_perception.points.layouts import LAYOUTS
from emotion_perception.points.names import Modality
from emotion_perception.settings import Settings, setting
from emotion_perception.tracking.settings import TrackerSettings

MAX_FPS = 10_000.0

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
NS_PER_UNIT = {"s": 10**9, "ms": 10**6, "us": 1000, "ticks": 100, "ns": 1}


@dataclass(frozen=True)
class ReadOptions(Settings):
    """What a file does not say about itself. 0 or "" means that it is not given."""

    fps: float = setting(
        0.0,
        "Frames per second. It overrules times, except a bag's.",
        between=(0, MAX_FPS),
    )
    time_unit: str = setting(
        "", "The unit of a table's times. Ticks are 100 ns.", choices=("", *NS_PER_UNIT)
    )
    layout: str = setting("", "Which point is which.", choices=("", *LAYOUTS))
    units: str = setting(
        "",
        "The unit of the positions: relative is a shape with no place, px is an image.",
        choices=("", *METRES_PER_UNIT, "px", "relative"),
    )
    axes: str = setting("", "The file's axes that point right, down and forward, as in -x,-y,z.")
    camera_pitch_deg: str = pitch_setting()
    image_size: str = setting("", "For x and y from 0 to 1, the image's size, as in 1280x720.")
    namespace: str = setting("", "Whose topics to read, in a bag of several robots.")
    crops: bool = setting(False, "Still images are already cut to one face.")
    colour_topic: str = setting("", "The images to track, in a bag of several cameras.")
    depth_topic: str = setting("", "The depth that is registered to them, or none.")
    tracker: str = setting("", "The camera tracker's settings, as in bodies=false,max_people=2.")
    cache_mb: int = setting(
        2048, "Size of the cache of tracked points. 0 turns it off.", between=(0, 10**7)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_pitch(self.camera_pitch_deg)
        if self.axes:
            parse_axes(self.axes)
        parse_image_size(self.image_size)

    def tracker_settings(self) -> TrackerSettings:
        """The camera tracker's defaults, with the user's `name=value` pairs."""
        pairs = (pair.partition("=") for pair in self.tracker.split(",") if pair.strip())
        return TrackerSettings().updated({name.strip(): value.strip() for name, _, value in pairs})


def parse_image_size(text: str) -> tuple[int, int] | None:
    """Turn "1280x720" into (1280, 720), and "" into None."""
    match = re.fullmatch(r"([1-9]\d{0,4}) *[xX*:,] *([1-9]\d{0,4})", text.strip())
    if text and not match:
        raise SettingError(f"image_size must be like 1280x720, not {text!r}")
    return (int(match[1]), int(match[2])) if match else None


def parse_axes(axes: str) -> tuple[list[int], list[float]]:
    """Turn "x,-z,y" into the order [0, 2, 1] and the signs [1, -1, 1]."""
    words = axes.lower().replace(",", " ").replace("+", "").split()
    letters = [word.removeprefix("-") for word in words]
    if sorted(letters) != ["x", "y", "z"]:
        raise SettingError(f"axes must name x, y and z once each, as in -x,-y,z, not {axes!r}")
    order = ["xyz".index(letter) for letter in letters]
    return order, [-1.0 if word.startswith("-") else 1.0 for word in words]


@dataclass(frozen=True)
class Recording:
    """A file of people's points. It holds nothing open."""

    path: Path
    format: str
    modalities: tuple[Modality, ...]
    read: Callable[[], Iterable[Frame]] = field(repr=False)

    def frames(self) -> Iterator[Frame]:
        """Stream the frames from the start, in optical axes."""
        with naming(self.path):
            yield from self.read()


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Report whatever is wrong with a file as an `InputError` that names it."""
    try:
        yield
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from error.__cause__
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text: save it as UTF-8") from error
