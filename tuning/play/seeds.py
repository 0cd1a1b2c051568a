"""Game seeds. Each purpose has a range of its own, so no verdict can meet a seed that any study searched on."""

from typing import Literal

import numpy as np

from sim.contract import Seeds

Purpose = Literal["search", "verdict", "compare"]

# First seed and number of seeds. All lie below 2^31 - 1, as referees expect.
RANGES = {"search": (0, 2**30), "verdict": (2**30, 2**29), "compare": (2**30 + 2**29, 2**28)}
STRIDE = 0x2F0B4C47  # odd, so no seed repeats; large, because Java's generator starts alike on neighbouring seeds


class SeedStream:
    def __init__(self, purpose: Purpose, study_seed: int, used: int = 0) -> None:
        self._first, self._size = RANGES[purpose]
        self._offset = int(np.random.default_rng(study_seed).integers(self._size))
        self.used = used

    def take(self, count: int) -> Seeds:
        positions = (self._offset + self.used + np.arange(count)) % self._size
        self.used += count
        return self._first + positions * STRIDE % self._size
