"""Which of the average centre's moves are more than noise would have made of a start that was already the best."""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.method import Stateful

MOVE_VARIANCES = 1 + np.array([0, 1, 2, 4, 8, 16, 32.0]) ** 2  # the mixture that moves come from, in noise's variance
MIXTURE_PRIOR = np.array([2.3, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3])
LIKELY, CAUTIOUS, FREE = range(3)
LIKELY_NOISE = 0.7
BOLDNESS = 1.5
PLAINLY_REAL = 3.0  # standard errors


class Drift(Stateful):
    """The variance that noise alone gives the centre and its average, if each step is pulled back by `restoring`.

    That pull is uncertain, so there are three rows: for its likely size, for a size that errs low, and for none.
    """

    saved = ("centre", "shared", "average", "unmoved", "unmoved_average")

    def __init__(self, count: int) -> None:
        self.centre, self.shared, self.average = np.zeros((3, 3, count))
        self.unmoved, self.unmoved_average = np.ones((2, count))  # the share of a true move that is still to be made

    def step(self, restoring: Floats, noise: Floats, weight: Floats) -> None:
        kept, rest = np.exp(-restoring), 1 - weight
        self.centre, shared = kept**2 * self.centre + noise, kept * self.shared
        self.average = rest**2 * self.average + 2 * weight * rest * shared + weight**2 * self.centre
        self.shared = rest * shared + weight * self.centre
        self.unmoved = self.unmoved * kept[LIKELY]
        self.unmoved_average = rest * self.unmoved_average + weight * self.unmoved

    def shrink(self, shares: Floats) -> None:
        self.centre, self.shared, self.average = (shares**2 * each for each in (self.centre, self.shared, self.average))

    def scores(self, moves: Floats) -> Floats:
        """In standard errors: by each of the three pulls."""
        return np.minimum(np.abs(moves) / np.sqrt(self.average + 1e-300), 30)

    def believed_shares(self, moves: Floats) -> Floats:
        """Empirical Bayes: fit how large true moves tend to be from all the knobs, and shrink each accordingly."""
        likelihood = np.exp(-(self.scores(moves)[LIKELY, :, None] ** 2) / (2 * MOVE_VARIANCES)) / np.sqrt(
            MOVE_VARIANCES
        )
        mixture = np.ones(len(MOVE_VARIANCES))
        for _ in range(20):
            belief = likelihood * mixture
            belief /= belief.sum(axis=1, keepdims=True)
            mixture = belief.sum(axis=0) + MIXTURE_PRIOR
        # The steps are cautious themselves, so evidence is not discounted in full a second time.
        shares = BOLDNESS * belief @ (1 - 1 / MOVE_VARIANCES) / np.maximum(1 - self.unmoved_average, 0.2)
        return np.where(belief[:, 0] > LIKELY_NOISE, 0, np.minimum(1, shares))

    def only_noise(self, moves: Floats, group: NDArray[np.bool_], pull: int, mean_square: float) -> NDArray[np.bool_]:
        """The knobs of a group whose moves, but for the plainly real, are together no larger than that."""
        scores = self.scores(moves)[pull]
        squares = np.minimum(scores[group], PLAINLY_REAL) ** 2
        return group & (scores < PLAINLY_REAL) & (squares.sum() <= mean_square * len(squares))
