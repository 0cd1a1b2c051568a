"""Leads in deviations of one sample, so that no constant depends on the game, or on the units of a score."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful

UNIT_MEMORY = 32  # leads. Where chance is small, they fall by orders of magnitude as the search closes in.
OUTLIER = 4.0  # units: the most that one lead can count for in the unit, so that a disaster leaves it alone
PLAIN_WIN = 2.0  # deviations: the lead over a set that failed, and the most that a far probe can count for


class Noise(Stateful):
    """The unit has a short memory. How far leads stand out from it has a long one, so rare disasters count in full."""

    saved = ("unit", "decided", "samples", "squares", "duels", "duel_squares")

    def __init__(self) -> None:
        self.unit = 0.0  # the usual size of a lead that is not level
        self.decided = 0  # how many such leads there have been
        self.samples = self.squares = 0.0  # fading sums, in units
        self.duels = self.duel_squares = 1.0  # the same for each duel's mean, in deviations

    @property
    def deviation(self) -> float:
        """0 until a lead has been seen."""
        return self.unit * float(np.sqrt(self.squares / self.samples)) if self.squares else 0.0

    def _in_units(self, leads: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.clip(leads / self.unit, -1e100, 1e100)  # so that squares stay finite

    def _learn_unit(self, sizes: Floats) -> None:
        if self.decided >= UNIT_MEMORY:
            sizes = np.minimum(sizes, OUTLIER * self.unit)
        share = len(sizes) / (len(sizes) + min(self.decided, UNIT_MEMORY))
        self.unit += share * (float(sizes.mean()) - self.unit)
        self.decided += len(sizes)

    def learn(self, leads: Floats, fade: float) -> None:
        """A row a duel, and a column for each time that it was played."""
        finite = leads[np.isfinite(leads)]
        if finite.any():
            self._learn_unit(np.abs(finite[finite != 0]))
        self.samples = fade * self.samples + len(finite)
        if self.unit:
            self.squares = fade * self.squares + float(np.sum(self._in_units(finite) ** 2))
        if leads.shape[1] > 1:
            self.duels = fade * self.duels + len(leads)
            self.duel_squares = fade * self.duel_squares + float(np.sum(self.in_deviations(leads).mean(axis=1) ** 2))

    def in_deviations(self, leads: Floats) -> Floats:
        """No result counts as level."""
        failures = np.nan_to_num(PLAIN_WIN * np.sign(leads))
        if not self.squares:
            return failures / PLAIN_WIN
        return np.where(np.isfinite(leads), self._in_units(leads) / np.sqrt(self.squares / self.samples), failures)

    def worth(self, repeats: Floats) -> Floats:
        """In samples: a duel that is played again tells less each time, and nothing more where there is no chance."""
        return np.minimum(repeats, max(1.0, self.duels / self.duel_squares))
