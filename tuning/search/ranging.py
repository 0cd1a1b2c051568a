"""Before the first duel: are the probes so wide that they wreck the bot?

Duels cannot tell. Two wrecked sets play a fair match, and the centre soon drifts to where nothing matters. So probes
first play the start: all knobs at once, and if those nearly always lose, each knob alone.
"""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.method import Stateful

# A sequential test of losing 19 samples in 20 against losing half. A loss counts 1, and any other result NO_LOSS.
NO_LOSS, CLEARED, WRECKED = -4, -4, 6
KNOBS_AT_ONCE = 8  # in a round
MOST_NARROWINGS = 8  # of one knob. With no noise, every move from a knob's best value loses, however small.


class Ranging(Stateful):
    """Arrays have a place for each knob, and a last one for all of them together."""

    saved = ("suspects", "counts", "narrowings")

    def __init__(self, knobs: int) -> None:
        self.suspects = np.append(np.zeros(knobs), knobs > 0)
        self.counts = np.zeros(knobs + 1)
        self.narrowings = np.zeros(knobs + 1)

    def _tried(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.suspects)[:KNOBS_AT_ONCE]

    def moves(self, rng: np.random.Generator) -> Floats:
        """In probe widths: a row for each suspect, and then their mirror images. None are left once it has ended."""
        knobs = len(self.suspects) - 1
        tried = self._tried()[:, None]
        moves = np.where(tried == knobs, rng.choice([-1, 1], knobs), tried == np.arange(knobs))
        return np.vstack([moves, -moves])

    def learn(self, leads: Floats) -> NDArray[np.bool_]:
        """From how those moves did against the start. Returns the knobs whose probes must be narrower."""
        self.counts[self._tried()] += np.where(leads < 0, 1, NO_LOSS).reshape(2, -1).sum(axis=0)
        wrecked = self.counts >= WRECKED
        self.counts[wrecked] = 0
        self.narrowings += wrecked
        self.suspects[(self.counts <= CLEARED) | (self.narrowings >= MOST_NARROWINGS)] = 0
        if wrecked[-1]:
            self.suspects = np.append(np.ones(len(wrecked) - 1), 0)
        return wrecked[:-1]
