"""Which knobs the games give reason to change.

A knob may do nothing, be right already, or have a better value. Where it does something, strength along it is taken
for a parabola as wide as its scale. Each of these accounts is weighed by how well it explains the duels and scouts.
"""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.method import Stateful
from tuning.search.scales import GRID, Scales

DISTANCES = np.array([0, 0.1, 0.3, 1.0])  # from the start to a knob's best value, in scales; 0 is "right already"
IDLE_ODDS = 0.3  # that a knob does something, below which it keeps its value. Higher odds drop weak knobs that pay.
CHANCE_PUSH = 2.0  # squared standard errors. Chance passes it one time in six, and three times it one time in seventy.


class Pushes(Stateful):
    """How steadily the duels have pushed each knob one way. It needs no model of the game, nor of its noise."""

    saved = ("sums",)

    def __init__(self, count: int) -> None:
        self.sums = np.zeros((2, count))  # of the pushes, and of their squares

    def learn(self, pushes: Floats) -> None:
        """By duel and knob."""
        self.sums = self.sums + np.array([pushes.sum(axis=0), (pushes**2).sum(axis=0)])

    def boldness(self) -> Floats:
        """A factor on the steps. Small steps only pay where noise is what limits the search."""
        return np.maximum(1, self.sums[0] ** 2 / (self.sums[1] + 1e-300) / CHANCE_PUSH)

    def are_plain(self) -> NDArray[np.bool_]:
        return self.boldness() > 3


class Evidence(Stateful):
    """Sums over all duels, by knob. A probe is half the gap between the sides, and a place is the centre's move."""

    saved = ("squares", "places", "place_squares", "slopes", "place_slopes")

    def __init__(self, count: int) -> None:
        self.squares, self.places, self.place_squares, self.slopes, self.place_slopes = np.zeros((5, count))

    def learn(self, place: Floats, squares: Floats, slopes: Floats) -> None:
        """Of one round: the sums of its probes' squares, and of its probes times their leads."""
        self.squares = self.squares + squares
        self.places = self.places + squares * place
        self.place_squares = self.place_squares + squares * place**2
        self.slopes = self.slopes + slopes
        self.place_slopes = self.place_slopes + slopes * place

    def rescale(self, ratio: float) -> None:
        """The deviation of a lead has changed by this ratio. If it fell, earlier duels were that much noisier."""
        self.squares = ratio**2 * self.squares
        self.places = ratio**2 * self.places
        self.place_squares = ratio**2 * self.place_squares
        self.slopes = ratio * self.slopes
        self.place_slopes = ratio * self.place_slopes

    def log_odds(self, scales: Scales) -> Floats:
        """By distance and knob, against the knob doing nothing. A lead is `curvature * probe * (best - place)`."""
        scale = scales.guesses * np.exp(GRID[:, None])
        curvature = 2 / scale**2
        if_right = -curvature * self.place_slopes - curvature**2 * self.place_squares / 2
        # The best value has a normal prior, so it can be integrated out. That prior reaches to where the centre went.
        usual_place = self.places / (self.squares + 1e-300)
        variance = DISTANCES[:, None, None] ** 2 * (scale**2 + usual_place**2)
        pull = curvature * self.slopes + curvature**2 * self.places
        information = variance * curvature**2 * self.squares
        if_elsewhere = (pull**2 * variance / (1 + information) - np.log1p(information)) / 2
        return np.logaddexp.reduce(scales.log_weights().T + if_right + if_elsewhere, axis=1)

    def shares(self, scales: Scales) -> Floats:
        """Of each knob's move: the chance that it has a better value, or none of it if the knob looks idle."""
        log_odds = self.log_odds(scales)
        is_live = np.logaddexp.reduce(log_odds[1:]) > np.log(IDLE_ODDS * len(DISTANCES[1:]))
        likelihoods = np.exp(log_odds - log_odds.max(axis=0))
        # How far knobs tend to be from their best is learnt from them all, by expectation and maximisation.
        counts = np.ones(len(DISTANCES))
        for _ in range(10):
            chances = counts[:, None] * likelihoods
            chances /= chances.sum(axis=0)
            counts = 1 + chances @ is_live
        return is_live * (1 - chances[0])

    def spreads(self, scales: Floats) -> Floats:
        """The standard error of each knob's best value, on a parabola of that scale."""
        return scales / np.sqrt(DISTANCES[-2] ** -2 + 4 * self.squares / scales**2)
