"""Game seeds. Each purpose has a range of its own, so no verdict can meet a seed that any study searched on."""

from typing import Literal

import numpy as np

from sim.contract import Seeds

Purpose = Literal["search", "verdict", "compare", "explain"]

# First seed and number of seeds. All lie below 2^31 - 1, as referees expect.
RANGES = {
    "search": (0, 2**30),
    "verdict": (2**30, 2**29),
    "compare": (2**30 + 2**29, 2**28),
    "explain": (2**31 - 2**28, 2**27),
}
STRIDE = 0x2F0B4C47  # odd, so no seed repeats; large, because Java's generator starts alike on neighbouring seeds


class SeedStream:
    def __init__(self, purpose: Purpose, study_seed: int, used: int = 0, starts: int | None = None) -> None:
        """With only so many `starts`, told by `seed % starts`, searches take the even ones and verdicts the odd."""
        rng = np.random.default_rng(study_seed)
        self._first, self._size = RANGES[purpose]
        self._offset, self.used, self._starts = int(rng.integers(self._size)), used, starts
        shares = {
            "search": slice(0, None, 2),
            "verdict": slice(1, None, 2),
            "compare": slice(None),
            "explain": slice(1, None, 2),
        }
        self._order = rng.permutation(np.arange(starts or 0)[shares[purpose]])
        self.distinct = len(self._order) if starts else self._size

    def take(self, count: int) -> Seeds:
        places = self.used + np.arange(count)
        self.used += count
        offsets = (self._offset + places) % self._size * STRIDE % self._size
        if not self._starts:
            return self._first + offsets
        seeds = self._first + self._starts + offsets % (self._size - 2 * self._starts)
        return seeds - seeds % self._starts + self._order[places % len(self._order)]
