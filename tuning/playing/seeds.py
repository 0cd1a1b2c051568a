"""Game seeds. Each purpose has a range of its own, so no verdict can meet a seed that any study searched on."""

from typing import Literal

import numpy as np

from sim.contract import Seeds

Purpose = Literal["search", "verdict", "compare", "choose", "explain"]

# First seed and number of seeds. All lie below 2^31 - 1, as referees expect.
RANGES = {
    "search": (0, 2**30),
    "verdict": (2**30, 2**29),
    "compare": (2**30 + 2**29, 2**28),
    "choose": (2**31 - 2**28, 2**26),  # among a result's changes
    "explain": (2**31 - 2**28 + 2**26, 2**26),
}
STRIDE = 0x2F0B4C47  # odd, so no seed repeats; large, because Java's generator starts alike on neighbouring seeds


def _starts_for(purpose: Purpose, count: int) -> Seeds:
    """Of each two neighbours the verdict gets one, the same in every study. Inputs may alternate in kind, so by lot."""
    judged = 2 * np.arange(count // 2) + np.random.default_rng(0).integers(2, size=count // 2)
    if purpose == "compare":
        return np.arange(count)
    if purpose == "search":
        return np.delete(np.arange(count), judged)
    return {"verdict": judged, "choose": judged[::2], "explain": judged[1::2]}[purpose]


class SeedStream:
    def __init__(self, purpose: Purpose, study_seed: int, used: int = 0, starts: int | None = None) -> None:
        """With only so many `starts`, told by `seed % starts`, searches take one half and verdicts the other."""
        rng = np.random.default_rng(study_seed)
        self._first, self._size = RANGES[purpose]
        self._offset = int(rng.integers(self._size))
        self.used = used
        self._starts = starts
        self._order = rng.permutation(_starts_for(purpose, starts or 0))
        self.distinct = len(self._order) if starts else self._size

    def take(self, count: int) -> Seeds:
        places = self.used + np.arange(count)
        self.used += count
        offsets = (self._offset + places) % self._size * STRIDE % self._size
        if not self._starts:
            return self._first + offsets
        seeds = self._first + self._starts + offsets % (self._size - 2 * self._starts)
        return seeds - seeds % self._starts + self._order[places % len(self._order)]
