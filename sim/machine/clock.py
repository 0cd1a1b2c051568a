"""Seconds that pass while this process runs. A pause or a sleeping machine spends no budget and times nothing out."""

import threading
import time
from functools import cache

PULSE_SECONDS = 0.1
PAUSE_SECONDS = 1.0  # a gap between pulses that a merely busy machine does not explain


class _Clock:
    def __init__(self) -> None:
        self._lock, self._seen, self._awake = threading.Lock(), time.monotonic(), 0.0
        threading.Thread(target=self._pulse, daemon=True).start()

    def _pulse(self) -> None:
        while True:
            time.sleep(PULSE_SECONDS)
            self.now()

    def now(self) -> float:
        with self._lock:
            before, self._seen = self._seen, time.monotonic()
            self._awake += gap if (gap := self._seen - before) < PAUSE_SECONDS else 0.0
            return self._awake


_clock = cache(_Clock)


def now() -> float:
    return _clock().now()
