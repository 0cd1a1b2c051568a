"""The pool as a fixed opposition: which opponent meets which seed."""

from collections.abc import Sequence

import numpy as np

from sim.contract import Seeds
from tuning.records.settings import PoolOpponent

GOLDEN_RATIO = (5**0.5 - 1) / 2


class Opposition:
    def __init__(self, opponents: Sequence[PoolOpponent]) -> None:
        self._places = [place for place, opponent in enumerate(opponents) if not opponent.held_out]
        searched = [opponents[place] for place in self._places]
        self._bounds = np.cumsum([opponent.weight for opponent in searched])

    def _drawn(self, first_position: int, count: int) -> Seeds:
        """Multiples of the golden ratio spread evenly, so even a short run of seeds follows the weights closely."""
        fractions = (first_position + np.arange(count)) * GOLDEN_RATIO % 1
        return np.searchsorted(self._bounds, fractions * self._bounds[-1], side="right")

    def opponent(self, position: int) -> int:
        """By its place in the pool."""
        return self._places[self._drawn(position, 1)[0]]

    def shares(self, seeds: Seeds, first_position: int) -> list[tuple[int, Seeds]]:
        drawn = self._drawn(first_position, len(seeds))
        return [(place, seeds[drawn == index]) for index, place in enumerate(self._places) if index in drawn]
