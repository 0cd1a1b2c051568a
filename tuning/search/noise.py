"""Leads in deviations of one sample, so that no constant depends on the game, or on the units of a score."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful

CLIP = 20.0  # deviations. A rare disaster must count in full, or a crash could pay.
QUICK_MEMORY, QUICK_SHARE, FEWEST = 16, 0.02, 12  # leads that were not level; and a share of all those so far
OUTLIER = 4.0  # typical leads
BIAS_MEMORY, FEWEST_FOR_BIAS, PLAIN_BIAS = 12, 3, 0.6  # samples, samples and deviations


class Noise(Stateful):
    """Where chance is small, leads fall by orders of magnitude as the search closes in, and the deviation must keep up.

    It must also remember rare disasters. So it has a long memory, but is rescaled by a typical lead with a short one.
    """

    saved = ("deviation", "samples", "typical", "decided", "recent")

    def __init__(self) -> None:
        self.deviation, self.samples, self.typical, self.decided = 0.0, 0.0, 0.0, 0
        self.recent = np.zeros(2)  # fading sums: the latest leads in deviations, and their number

    def learn(self, leads: Floats, fade: float) -> None:
        leads = leads[np.isfinite(leads)]
        if leads.any():
            self._rescale(np.abs(leads[leads != 0]))
        if unit := max(self.deviation, np.abs(leads).max(initial=0)):
            squares = fade * self.samples * (self.deviation / unit) ** 2 + np.sum((leads / unit) ** 2)
            self.samples = fade * self.samples + len(leads)
            self.deviation = float(unit * np.sqrt(squares / self.samples))
        self.recent = np.exp(-len(leads) / BIAS_MEMORY) * self.recent + [self.in_deviations(leads).sum(), len(leads)]

    def _rescale(self, sizes: Floats) -> None:
        settled, self.decided = self.decided >= FEWEST, self.decided + len(sizes)
        share = len(sizes) / min(self.decided, len(sizes) + QUICK_MEMORY + QUICK_SHARE * self.decided)
        if settled:
            change = 1 - share + share * float(np.minimum(sizes / self.typical, OUTLIER).mean())
            self.typical, self.deviation = change * self.typical, change * self.deviation
        else:
            self.typical += share * (float(sizes.mean()) - self.typical)

    def in_deviations(self, leads: Floats) -> Floats:
        if not self.deviation:
            return np.nan_to_num(np.sign(leads))
        limit, failures = CLIP * self.deviation, np.nan_to_num(2 * np.sign(leads))
        return np.where(np.isfinite(leads), np.clip(leads, -limit, limit) / self.deviation, failures)

    def lean_cost(self, expected: float) -> float:
        """If probes are far too wide, the side further out loses by much the same every time, whatever the slopes."""
        total, count = self.recent.tolist()
        return -total / count if count > FEWEST_FOR_BIAS and -total > PLAIN_BIAS * count else expected
