"""How far each knob can be moved, as measured by what moving it costs.

A knob's scale is the move that, by itself, costs a third of a deviation. Beliefs about scales are kept on a grid, so
they take in results in any order and however late.
"""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.method import Stateful
from tuning.search.space import Space

GUESS_PER_SIZE = 2.5  # times a default: real games forgive large changes in one weight
GUESS_PER_STEP = 6.0  # a `step` is a change that would only just matter
OWN_SIZE = 0.7  # how much a knob's own default counts in its guess, beside those of the others
GRID = np.linspace(-10, 6, 49)  # logarithms of a scale over its guess


def cost(size: Floats) -> Floats:
    """Of a move that is `size` times its scale. It levels off, because even a wrecked bot wins some games."""
    return size**2 / (2 + size**2)


def first_guesses(space: Space) -> Floats:
    """The defaults give the scale. Ranges say only how knobs compare, and only as far as they were set one by one."""
    start = space.points(space.start)
    sizes = np.abs(start)
    has_size = ~space.log & (sizes > 0)
    usual = float(np.median(sizes[has_size])) if has_size.any() else 1 / GUESS_PER_SIZE
    ranged = has_size & space.bounded
    spans = space.span[ranged]
    size_per_span = np.median(sizes[ranged] / spans) if ranged.any() else 1.0
    by_others = np.where(space.bounded, space.span * size_per_span, usual)
    care = (len(set(spans.tolist())) - 1) / (len(spans) - 1) if len(spans) > 1 else 0.0
    own_weight = OWN_SIZE * (1 - care * space.bounded) ** 2
    own = np.where(has_size, sizes, np.minimum(by_others, usual) if has_size.any() else by_others)
    guesses = GUESS_PER_SIZE * np.where(space.log, 1.0, own**own_weight * by_others ** (1 - own_weight))
    steps = np.array([knob.step or 0 for knob in space.numbers]) * np.exp(-start * space.log)
    return np.where(steps > 0, GUESS_PER_STEP * steps, guesses)


def _log_prior(middle: float) -> Floats:
    """Cauchy's, because some guesses are wildly wrong."""
    weights = 1 / (1 + (GRID - middle) ** 2)
    return np.log(weights / weights.sum())


def _belief(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


class Scales(Stateful):
    """The common level is the factor by which all the guesses are off. Each knob's own scale lies somewhere near it."""

    saved = ("guesses", "evidence")

    def __init__(self, guesses: Floats) -> None:
        self.guesses = guesses
        # Log-likelihood ratios against a move costing nothing. A row a knob, and last a row for the common level.
        self.evidence = np.zeros((len(guesses) + 1, len(GRID)))

    def learn(self, rows: NDArray[np.int64], sizes: Floats, leads: Floats, weights: Floats, fade: float) -> None:
        """From scouts: each one's row of the evidence, and its move over the guess."""
        expected = cost(sizes[:, None] * np.exp(-GRID))
        self.evidence *= fade
        np.add.at(self.evidence, rows, -weights[:, None] * (leads[:, None] * expected + expected**2 / 2))

    def level(self) -> float:
        return float(_belief(self.evidence[-1] + _log_prior(0)) @ GRID)

    def log_weights(self) -> Floats:
        """By knob and place on the grid: the prior times the likelihood ratio."""
        return self.evidence[:-1] + _log_prior(self.level())

    def to_probe(self) -> Floats:
        """Probes never widen for one knob alone: on a plateau it would wander off."""
        return self.guesses * np.exp(np.minimum(_belief(self.log_weights()) @ GRID, self.level()))

    def to_scout(self, rng: np.random.Generator) -> Floats:
        """Somewhere on the far side of the likeliest scale. Were it always far, nothing would be learnt of the near."""
        belief = _belief(self.log_weights())
        middle = belief @ GRID
        doubt = np.sqrt(np.maximum(belief @ GRID**2 - middle**2, 0))
        return self.guesses * np.exp(middle + doubt * np.abs(rng.normal(size=len(middle))))
