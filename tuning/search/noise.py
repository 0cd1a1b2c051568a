"""Leads in deviations of one sample, so that no constant depends on the game, or on the units of a score."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful

UNIT_MEMORY = 32  # leads. Where chance is small, they fall by orders of magnitude as the search closes in.
OUTLIER = 4.0  # units: a lead beyond this is a disaster for one side, and is usually clipped to it
UNCLIPPED = 1e100  # units, whose square is still finite
PLAIN_WIN = 2.0  # deviations: the lead over a set that failed, and the most that a far probe can count for


class Noise(Stateful):
    """The unit has a short memory, and the deviations a long one.

    Leads are clipped, or else one crash in fifty would drown every other difference. `in_full` does not clip.
    """

    saved = ("unit", "decided", "samples", "squares", "full_squares", "duels", "duel_squares")

    def __init__(self) -> None:
        self.unit = 0.0  # the usual size of a lead that is not level
        self.decided = 0  # how many such leads there have been
        self.samples = self.squares = self.full_squares = 0.0  # fading sums, in units
        self.duels = self.duel_squares = 1.0  # the same for each duel's mean, in deviations

    @property
    def deviation(self) -> float:
        """0 until a lead has been seen."""
        return self.unit * float(np.sqrt(self.squares / self.samples)) if self.squares else 0.0

    def _in_units(self, leads: Floats, most: float) -> Floats:
        with np.errstate(over="ignore"):
            return np.clip(leads / self.unit, -most, most)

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
            self.squares = fade * self.squares + float(np.sum(self._in_units(finite, OUTLIER) ** 2))
            self.full_squares = fade * self.full_squares + float(np.sum(self._in_units(finite, UNCLIPPED) ** 2))
        if leads.shape[1] > 1:
            self.duels = fade * self.duels + len(leads)
            self.duel_squares = fade * self.duel_squares + float(np.sum(self.in_deviations(leads).mean(axis=1) ** 2))

    def in_deviations(self, leads: Floats) -> Floats:
        return self._scaled(leads, OUTLIER, self.squares)

    def in_full(self, leads: Floats) -> Floats:
        return self._scaled(leads, UNCLIPPED, self.full_squares)

    def _scaled(self, leads: Floats, most: float, squares: float) -> Floats:
        """No result counts as level."""
        failures = np.nan_to_num(PLAIN_WIN * np.sign(leads))
        if not squares:
            return failures / PLAIN_WIN
        return np.where(np.isfinite(leads), self._in_units(leads, most) / np.sqrt(squares / self.samples), failures)

    def disasters(self, leads: Floats) -> Floats:
        """1 where the second side met one, -1 where the first did, and else 0."""
        return np.where(np.abs(leads) > OUTLIER * self.unit, np.sign(leads), 0)

    def worth(self, repeats: Floats) -> Floats:
        """In samples: a duel that is played again tells less each time, and nothing more where there is no chance."""
        return np.minimum(repeats, max(1.0, self.duels / self.duel_squares))
