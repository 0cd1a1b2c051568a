"""What the games of a search cost, with the builds that they need."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sim.contract import Target
from tuning.playing.matches import games_per_sample
from tuning.records.settings import StagePlan

BUILT_TOGETHER = 4  # sets that need a build. They all meet each other.


def needs_build(target: Target, searched: Sequence[str]) -> NDArray[np.bool_]:
    """By knob: whether a new value does."""
    if not target.build_seconds():
        return np.zeros(len(searched), bool)
    free = target.free_knobs()
    return np.array([name not in free for name in searched])


@dataclass(frozen=True)
class Prices:
    game_seconds: Mapping[str, float]  # by effort, on one job
    games_per_duel: int
    jobs: int = 1
    build_seconds: float = 0.0
    built_share: float = 0.0  # of the knobs

    @staticmethod
    def of(target: Target, searched: Sequence[str], game_seconds: Mapping[str, float], jobs: int) -> "Prices":
        built_share = np.count_nonzero(needs_build(target, searched)) / len(searched)
        return Prices(game_seconds, games_per_sample(target), jobs, target.build_seconds(), built_share)

    def duels_a_pairing(self, plan: StagePlan) -> int:
        """Of built sets, or 0 if there are none. Builds take at most half of a long stage."""
        if not self.built_share:
            return 0
        if plan.games:  # the result must not depend on how long anything took
            duels_a_set = math.sqrt(plan.games / self.games_per_duel) / BUILT_TOGETHER
        else:
            playing = self.games_per_duel * self.game_seconds[plan.effort]
            all_duels = (plan.seconds or 0) * self.jobs / playing
            duels_a_set = min(2 * self.build_seconds / playing, math.sqrt(all_duels))
        # The fewer knobs need a build, the longer they are held while the others move.
        return math.ceil(duels_a_set / (BUILT_TOGETHER - 1) / self.built_share)

    def games_a_second(self, plan: StagePlan) -> float:
        """On all the jobs."""
        seconds = self.game_seconds[plan.effort]
        if duels := self.duels_a_pairing(plan):
            games = math.comb(BUILT_TOGETHER, 2) * duels * self.games_per_duel
            seconds += BUILT_TOGETHER * self.build_seconds / games
        return self.jobs / seconds

    def games(self, plan: StagePlan) -> int:
        return plan.games or int((plan.seconds or 0) * self.games_a_second(plan))

    def seconds(self, plan: StagePlan) -> float:
        return plan.seconds or (plan.games or 0) / self.games_a_second(plan)
