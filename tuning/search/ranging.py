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
# Of a wrecked bot's loss. With no noise even the smallest move may lose, so a loss that falls to this clears a knob.
FALLEN = 1 / 200


class Ranging(Stateful):
    """Arrays have a place for each knob, and a last one for all of them together."""

    saved = ("suspects", "counts", "least_losses", "wreck_losses")

    def __init__(self, knobs: int) -> None:
        self.suspects = np.append(np.zeros(knobs), knobs > 0)
        self.counts = np.zeros(knobs + 1)
        self.least_losses = np.full(knobs + 1, np.inf)  # at the present width
        self.wreck_losses = np.zeros(knobs + 1)  # the largest of those, at the widths that were given up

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
        tried, leads = self._tried(), leads.reshape(2, -1)
        self.counts[tried] += np.where(leads < 0, 1, NO_LOSS).sum(axis=0)
        losses = np.where(leads < 0, -leads, np.inf).min(axis=0)
        self.least_losses[tried] = np.minimum(self.least_losses[tried], losses)
        cleared = (self.counts <= CLEARED) | (self.least_losses < FALLEN * self.wreck_losses)
        wrecked = (self.counts >= WRECKED) & ~cleared
        self.suspects[cleared] = 0
        self.wreck_losses[wrecked] = np.maximum(self.wreck_losses, self.least_losses)[wrecked]
        self.counts[wrecked] = 0
        self.least_losses[wrecked] = np.inf
        if wrecked[-1]:
            self.suspects = np.append(np.ones(len(wrecked) - 1), 0)
        return wrecked[:-1]
