"""The pool as a fixed opposition: which opponent meets which seed."""

from collections.abc import Sequence

import numpy as np

from sim.contract import Player, Seeds
from tuning.judge.statistics import Tally
from tuning.play.matches import Match
from tuning.study.settings import Rival

GOLDEN_RATIO = (5**0.5 - 1) / 2


class Opposition:
    def __init__(self, rivals: Sequence[Rival]) -> None:
        searched = [rival for rival in rivals if not rival.held_out]
        self._players = [rival.player for rival in searched]
        self._bounds = np.cumsum([rival.weight for rival in searched])

    def _drawn(self, first_position: int, count: int) -> Seeds:
        """Multiples of the golden ratio spread evenly, so even a short run of seeds follows the weights closely."""
        fractions = (first_position + np.arange(count)) * GOLDEN_RATIO % 1
        return np.searchsorted(self._bounds, fractions * self._bounds[-1], side="right")

    def opponent(self, position: int) -> Player:
        return self._players[self._drawn(position, 1)[0]]

    def matches(self, players: Sequence[Player], effort: str, seeds: Seeds, first_position: int) -> list[Match]:
        """Every player meets the same opponents on the same seeds. Each has the same number of matches, in a row."""
        if not self._players:
            return [Match(player, None, effort, seeds) for player in players]
        drawn = self._drawn(first_position, len(seeds))
        shares = [(opponent, seeds[drawn == index]) for index, opponent in enumerate(self._players)]
        return [
            Match(player, opponent, effort, share) for player in players for opponent, share in shares if len(share)
        ]


def per_player(tallies: Sequence[Tally], players: int) -> list[Tally]:
    size = len(tallies) // players
    return [sum(tallies[index * size : (index + 1) * size], Tally()) for index in range(players)]


def mean_scores(tallies: Sequence[Tally]) -> list[float | None]:
    """None where no game had a result. A solo crash scores well below the worst of the others."""
    scored = [tally for tally in tallies if tally.samples]
    lowest = min((tally.mean for tally in scored), default=0.0)
    deviation = max(((tally.spread / tally.samples) ** 0.5 for tally in scored), default=0.0)
    settled = [tally.with_forfeits_as(lowest - max(3 * deviation, abs(lowest), 1.0)) for tally in tallies]
    return [tally.mean if tally.samples else None for tally in settled]
