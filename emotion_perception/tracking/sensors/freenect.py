"""A Kinect v1's colour and registered depth, through libfreenect's C interface."""

from __future__ import annotations

import ctypes as c
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from ctypes.util import find_library
from typing import Any

import numpy as np

from emotion_perception.errors import EmotionPerceptionError, InputError
from emotion_perception.tracking.camera import Colour, Depth

logger = logging.getLogger(__name__)

WIDTH, HEIGHT = 640, 480

# From libfreenect.h and libusb.h.
_DEVICE_CAMERA, _RESOLUTION_MEDIUM, _VIDEO_RGB, _DEPTH_REGISTERED = 2, 1, 0, 4
_INTERRUPTED = -10

_POLL_US = 100_000

_Callback = c.CFUNCTYPE(None, c.c_void_p, c.c_void_p, c.c_uint32)


class FrameMode(c.Structure):
    """`freenect_frame_mode`."""

    _fields_ = (
        ("reserved", c.c_uint32),
        *((name, c.c_int32) for name in ("resolution", "format", "bytes")),
        *((name, c.c_int16) for name in ("width", "height")),
        *((name, c.c_int8) for name in ("data_bits", "padding_bits", "framerate", "is_valid")),
    )


class _Timeval(c.Structure):
    _fields_ = (("seconds", c.c_long), ("microseconds", c.c_long))


class Freenect:
    """The library, with the modes that we use."""

    def __init__(self) -> None:
        name = find_library("freenect")
        if name is None:
            raise EmotionPerceptionError(
                "a Kinect v1 needs libfreenect: apt install libfreenect0.5"
            )
        self._c = c.CDLL(name)
        self._c.freenect_find_video_mode.restype = FrameMode
        self._c.freenect_get_depth_mode.restype = FrameMode
        self.video_mode = self._c.freenect_find_video_mode(_RESOLUTION_MEDIUM, _VIDEO_RGB)
        self.depth_mode = self._find_registered_depth()

    @contextmanager
    def stream(
        self, serial: str, on_colour: Callable[[Colour], None], on_depth: Callable[[Depth], None]
    ) -> Iterator[Callable[[], None]]:
        """Open the Kinect of this serial number, or else the first.

        Yield a function that waits briefly for USB, and makes the callbacks that are due.
        """
        library, context = self._c, c.c_void_p()
        callbacks = {
            "depth": _callback(on_depth, c.c_uint16 * WIDTH * HEIGHT),
            "video": _callback(on_colour, c.c_uint8 * 3 * WIDTH * HEIGHT),
        }

        def poll() -> None:
            timeout = _Timeval(0, _POLL_US)
            result = library.freenect_process_events_timeout(context, c.byref(timeout))
            _check(result != _INTERRUPTED and result, "the Kinect v1 was unplugged, or lost power")

        with ExitStack() as undo:
            _check(
                library.freenect_init(c.byref(context), None),
                "no Kinect v1 found: there is no USB here. A container needs /dev/bus/usb",
            )
            undo.callback(library.freenect_shutdown, context)
            device = self._open(context, serial)
            undo.callback(library.freenect_close_device, device)
            for kind, mode in (("depth", self.depth_mode), ("video", self.video_mode)):
                library[f"freenect_set_{kind}_callback"](device, callbacks[kind])
                fault = f"the Kinect v1 would not start its {kind}"
                _check(library[f"freenect_set_{kind}_mode"](device, mode), fault)
                _check(library[f"freenect_start_{kind}"](device), fault)
                undo.callback(library[f"freenect_stop_{kind}"], device)
            yield poll

    def _open(self, context: c.c_void_p, serial: str) -> c.c_void_p:
        library, device = self._c, c.c_void_p()
        # The motor of later models cannot be opened without the audio firmware.
        library.freenect_select_subdevices(context, _DEVICE_CAMERA)
        if library.freenect_num_devices(context) < 1:
            raise InputError("no Kinect v1 found: check its USB cable and its power adapter")
        if serial:
            result = library.freenect_open_device_by_camera_serial(
                context, c.byref(device), serial.encode()
            )
        else:
            result = library.freenect_open_device(context, c.byref(device), 0)
        _check(
            result,
            f"cannot open the Kinect v1 {serial}".strip()
            + ": check that no other program has it, and that the udev rules allow it",
        )
        return device

    def _find_registered_depth(self) -> FrameMode:
        # Not freenect_find_depth_mode, in which fakenect 0.5 aborts the process.
        count = self._c.freenect_get_depth_mode_count()
        modes: list[FrameMode] = [self._c.freenect_get_depth_mode(i) for i in range(count)]
        for mode in modes:
            if mode.format == _DEPTH_REGISTERED:
                return mode
        logger.warning("this fakenect cannot register depth: its recording must hold millimetres")
        return modes[0]


def _callback(deliver: Callable[[Any], None], pixels: Any) -> Any:
    # The library writes the next image into the same buffer.
    return _Callback(
        lambda _device, address, _ticks: deliver(np.array(pixels.from_address(address)))
    )


def _check(result: int, fault: str) -> None:
    if result < 0:
        raise InputError(fault)
