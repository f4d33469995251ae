"""A node's process, from its first line to a quiet exit.

It imports ROS and the library late, so that a signal during those imports is already handled.
"""

from __future__ import annotations

import logging
import os
import signal
import sys
from typing import NoReturn

from emotion_perception.errors import REFUSED, EmotionPerceptionError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_GRACE_S = 3.0
"""After a signal, for the nodes to finish. Only the compiling of kernels takes longer."""


def main(name: str) -> NoReturn:
    """Run an executable of this package until it is done, or told to stop."""
    stop = _Stop()
    # Threads only add latency to matrices as small as ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import rclpy
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    from emotion_perception.nodes.running import creating, spinning

    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # A bad argument, parameter file or log folder.
        get_logger(name).error(f"Cannot start: {error}")
        sys.exit(REFUSED)
    logging.getLogger("emotion_perception").addHandler(spinning.RosLog())
    try:
        status = spinning.run(creating.create_nodes(name), lambda: stop.asked)
    except EmotionPerceptionError as error:
        get_logger(name).error(str(error))
        status = REFUSED
    except ModuleNotFoundError as error:
        hint = "Activate the virtual environment that this package was installed in"
        get_logger(name).error(f"{error} in {sys.executable}. {hint}")
        status = REFUSED
    stop.ignore()
    rclpy.shutdown()
    sys.exit(status)


class _Stop:
    """Turns SIGINT and SIGTERM into a flag, so that no callback is cut in half."""

    def __init__(self) -> None:
        self.asked = False
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        for number in _STOP_SIGNALS:
            signal.signal(number, self._on_signal)

    def ignore(self) -> None:
        for number in (*_STOP_SIGNALS, signal.SIGALRM):
            signal.signal(number, signal.SIG_IGN)

    def _on_signal(self, *_: object) -> None:
        if not self.asked:
            self.asked = True
            signal.setitimer(signal.ITIMER_REAL, _GRACE_S)
