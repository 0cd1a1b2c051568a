"""Switches and choices. Each option has a strength, and each side of a duel draws from what is known of them."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful
from tuning.search.space import Space

PRIOR_DEVIATION = 0.25  # of an option's lead over the starting one, in deviations of a sample
CURIOSITY = 1.6  # draws are this much wider than the belief, so that a near rival keeps being tried
KNOBS_IN_PLAY = 6  # in one duel, on average; the others play their best option
EVIDENCE = 1.3  # standard errors by which an option must lead the author's own


class Options(Stateful):
    saved = ("information", "evidence")

    def __init__(self, space: Space) -> None:
        counts = np.array([len(knob.options) for knob in space.knobs if not knob.numeric], int)
        self._start = space.start[~space.is_number].astype(int)
        places = np.arange(counts.max(initial=1))
        self._exists, self._is_start = places < counts[:, None], places == self._start[:, None]
        self.information, self.evidence = np.zeros(self._exists.shape), np.zeros(self._exists.shape)

    def belief(self) -> Floats:
        """Each option's mean lead over the starting one, and how uncertain that is."""
        variance = ~self._is_start / (self.information + PRIOR_DEVIATION**-2)
        return np.array([np.where(self._exists, self.evidence * variance, -np.inf), np.sqrt(variance)])

    @staticmethod
    def draw(belief: Floats, count: int, rng: np.random.Generator) -> Floats:
        """By side, duel and knob."""
        means, deviations = belief
        chosen = np.tile(means.argmax(axis=1), (2, count, 1))
        duels, knobs = np.nonzero(rng.random((count, len(means))) * len(means) < KNOBS_IN_PLAY)
        draws = means[knobs] + CURIOSITY * deviations[knobs] * rng.normal(size=(2, len(knobs), means.shape[1]))
        chosen[:, duels, knobs] = draws.argmax(axis=2)
        return chosen.astype(float)

    def learn(self, first: Floats, second: Floats, leads: Floats, fade: float) -> None:
        means = self.belief()[0]
        self.information, self.evidence = fade * self.information, fade * self.evidence
        duels, knobs = np.nonzero(first != second)
        one, other = first[duels, knobs].astype(int), second[duels, knobs].astype(int)
        for own, rival, sign in ((one, other, 1), (other, one, -1)):
            np.add.at(self.information, (knobs, own), 1)
            np.add.at(self.evidence, (knobs, own), sign * leads[duels] + means[knobs, rival])

    def recommend(self) -> Floats:
        means, deviations = self.belief()
        return np.where(means >= EVIDENCE * deviations, means, -np.inf).argmax(axis=1).astype(float)
