"""Seconds that pass while this process runs. A pause or a sleeping machine spends no budget and times nothing out."""

import threading
import time
from collections.abc import Callable
from functools import cache

PULSE_SECONDS = 0.1
PAUSE_SECONDS = 1.0  # a gap between pulses that a merely busy machine does not explain


class Clock:
    def __init__(self, monotonic: Callable[[], float]) -> None:
        self._monotonic = monotonic
        self._lock = threading.Lock()
        self._seen = monotonic()
        self._awake = 0.0

    def now(self) -> float:
        with self._lock:
            before, self._seen = self._seen, self._monotonic()
            self._awake += gap if (gap := self._seen - before) < PAUSE_SECONDS else 0.0
            return self._awake

    def pulse(self) -> None:
        while True:
            time.sleep(PULSE_SECONDS)
            self.now()


@cache
def _clock() -> Clock:
    clock = Clock(time.perf_counter)  # on Windows, monotonic ticks only every 16 ms
    threading.Thread(target=clock.pulse, daemon=True).start()
    return clock


def now() -> float:
    return _clock().now()
