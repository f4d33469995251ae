"""Keeps a Kinect v1 streaming: a thread serves USB, and opens the device again when it is lost."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from emotion_perception.errors import InputError
from emotion_perception.tracking.camera import Colour, Depth, Intrinsics
from emotion_perception.tracking.sensors.freenect import HEIGHT, WIDTH, Freenect
from emotion_perception.tracking.sensors.pairing import Pairer

WAITING = "waiting for the Kinect v1's first image"

_RETRY_S = 1.0
_SILENT_S = 5.0
"""A Kinect that is open and sends no colour for this long is opened again."""


class Capture(NamedTuple):
    """A colour image, and the depth nearest to it."""

    received_ns: int
    """By `time.monotonic_ns`."""
    colour: Colour
    depth: Depth | None


def colour_camera(focal_px: float) -> Intrinsics:
    """Registered depth shares it. The calibration that the device holds is the depth camera's."""
    return Intrinsics(WIDTH, HEIGHT, focal_px, focal_px, (WIDTH - 1) / 2, (HEIGHT - 1) / 2)


class KinectV1:
    """Holds the latest capture only, so a slow reader falls no further behind."""

    def __init__(self, library: Freenect, serial: str, wake: Callable[[], None]) -> None:
        """`wake` is called from the thread at each capture."""
        self.fault = WAITING
        """Why no images come. Empty while they do."""
        self.connections = 0
        """How often images have begun to come."""
        self.dropped = 0
        self._library, self._serial, self._wake = library, serial, wake
        self._latest: deque[Capture] = deque(maxlen=1)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kinect_v1", daemon=True)
        self._thread.start()

    def take(self) -> Capture | None:
        """Return the latest capture, once."""
        return self._latest.pop() if self._latest else None

    def close(self) -> None:
        """Release the device."""
        self._closing.set()
        self._thread.join(2 * _RETRY_S)  # libfreenect can hang on a device that has vanished.

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._stream()
            except InputError as error:
                self.fault = str(error)
            self._closing.wait(_RETRY_S)

    def _stream(self) -> None:
        self._pairer: Pairer[Any] = Pairer()
        self._heard_s = time.monotonic()
        with self._library.stream(self._serial, self._on_colour, self._on_depth) as poll:
            while not self._closing.is_set():
                poll()
                if time.monotonic() - self._heard_s > _SILENT_S:
                    raise InputError("the Kinect v1 sends no images: try another USB port")

    def _on_colour(self, colour: Colour) -> None:
        self._heard_s = time.monotonic()
        self._offer(self._pairer.add_colour(time.monotonic_ns(), colour))

    def _on_depth(self, depth: Depth) -> None:
        self._offer(self._pairer.add_depth(time.monotonic_ns(), depth))

    def _offer(self, pairs: list[tuple[int, Any, Any]]) -> None:
        for pair in pairs:
            self.connections += bool(self.fault)
            self.fault = ""
            self.dropped += len(self._latest)
            self._latest.append(Capture(*pair))
            self._wake()
