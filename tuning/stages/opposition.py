"""The pool as a fixed opposition: which opponent meets which seed."""

from collections.abc import Sequence

import numpy as np

from sim.contract import Player, Seeds
from tuning.records.settings import PoolOpponent

GOLDEN_RATIO = (5**0.5 - 1) / 2


class Opposition:
    def __init__(self, opponents: Sequence[PoolOpponent]) -> None:
        searched = [opponent for opponent in opponents if not opponent.held_out]
        self._players = [opponent.player for opponent in searched]
        self._bounds = np.cumsum([opponent.weight for opponent in searched])

    def _drawn(self, first_position: int, count: int) -> Seeds:
        """Multiples of the golden ratio spread evenly, so even a short run of seeds follows the weights closely."""
        fractions = (first_position + np.arange(count)) * GOLDEN_RATIO % 1
        return np.searchsorted(self._bounds, fractions * self._bounds[-1], side="right")

    def opponent(self, position: int) -> Player:
        return self._players[self._drawn(position, 1)[0]]

    def shares(self, seeds: Seeds, first_position: int) -> list[tuple[Player, Seeds]]:
        drawn = self._drawn(first_position, len(seeds))
        return [(player, seeds[drawn == index]) for index, player in enumerate(self._players) if index in drawn]
