"""Switches and choices. Each option has a strength, and each side of a duel draws from what is known of them."""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful
from tuning.search.space import Space

PRIOR_DEVIATION = 0.25  # of an option's lead over the starting one, in deviations of a sample
KNOBS_IN_PLAY = 6  # in one duel, on average; the others play their best option, so as not to wreck the bot
EVIDENCE = 1.3  # standard errors by which an option must lead the author's own, as an idle one does one time in ten


class Options(Stateful):
    saved = ("is_start", "information", "evidence")

    def __init__(self, space: Space, start: Floats) -> None:
        counts = np.array([len(knob.options) for knob in space.options], int)
        places = np.arange(counts.max(initial=1))
        self._exists = places < counts[:, None]
        self.is_start = places == start[~space.is_number, None]
        self.information = np.zeros(self._exists.shape)
        self.evidence = np.zeros(self._exists.shape)

    def belief(self) -> Floats:
        """Each option's mean lead over the starting one, and how uncertain that is."""
        variance = ~self.is_start / (self.information + PRIOR_DEVIATION**-2)
        return np.array([np.where(self._exists, self.evidence * variance, -np.inf), np.sqrt(variance)])

    @staticmethod
    def draw(belief: Floats, count: int, rng: np.random.Generator) -> Floats:
        """By side, duel and knob."""
        means, deviations = belief
        chosen = np.tile(means.argmax(axis=1), (2, count, 1))
        duels, knobs = np.nonzero(rng.random((count, len(means))) * len(means) < KNOBS_IN_PLAY)
        draws = means[knobs] + deviations[knobs] * rng.normal(size=(2, len(knobs), means.shape[1]))
        chosen[:, duels, knobs] = draws.argmax(axis=2)
        return chosen.astype(float)

    def learn(self, first: Floats, second: Floats, leads: Floats, weights: Floats, fade: float) -> None:
        means = self.belief()[0]
        self.information, self.evidence = fade * self.information, fade * self.evidence
        duels, knobs = np.nonzero(first != second)
        one = first[duels, knobs].astype(int)
        other = second[duels, knobs].astype(int)
        for own, other_side, sign in ((one, other, 1), (other, one, -1)):
            np.add.at(self.information, (knobs, own), weights[duels])
            np.add.at(self.evidence, (knobs, own), weights[duels] * (sign * leads[duels] + means[knobs, other_side]))

    def recommend(self) -> Floats:
        means, deviations = self.belief()
        return np.where(means >= EVIDENCE * deviations, means, -np.inf).argmax(axis=1).astype(float)
