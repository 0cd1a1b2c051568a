"""What a search's games cost, with their builds, and the stages that a budget in games or time buys."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from params.errors import InputError
from sim.contract import Target
from tuning.playing.matches import games_per_sample, rotations
from tuning.records.settings import Attempt, StagePlan

BUILT_TOGETHER = 4  # sets that need a build. They all meet each other.
FEW_GAMES = 1000  # a search with fewer can find only a large gain
ENOUGH_GAMES = 150  # a knob. More speed would buy little, and play less like the real bot.
FEWEST_GAMES = 100  # a slower stage with fewer could put nothing right
SLOWER = 4  # each speed than the one before, and each effort that has not been timed
MIN_SAMPLES = 10


def needs_build(target: Target, searched: Sequence[str]) -> NDArray[np.bool_]:
    """By knob: whether a new value does."""
    if not target.builds.seconds():
        return np.zeros(len(searched), bool)
    free = target.builds.free_knobs()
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
        return Prices(game_seconds, games_per_sample(target), jobs, target.builds.seconds(), built_share)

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


@dataclass(frozen=True)
class Budget:
    games: int | None = None
    seconds: float | None = None
    verdict_games: int | None = None
    verdict_effort: str | None = None

    def as_much_as(self, attempt: Attempt) -> "Budget":
        """As much time as that attempt had, or as many games as its last stage."""
        return replace(self, games=attempt.stages[-1].games, seconds=attempt.seconds or None)

    def arguments(self) -> list[str]:
        seconds = self.seconds and f"{self.seconds:g}s"
        options = {"--games": self.games, "--time": seconds, "--confirm-games": self.verdict_games}
        options["--confirm-effort"] = self.verdict_effort
        return [word for flag, value in options.items() if value for word in (flag, str(value))]


def planned_attempt(target: Target, effort: str | None, budget: Budget, previous: Attempt | None = None) -> Attempt:
    """An extension goes on at the last effort, and is judged as the attempt before it was."""
    if budget.games and budget.seconds:
        raise InputError("--games and --time both set the search's budget. Give one of them.")
    if budget.games and budget.games < (fewest := MIN_SAMPLES * rotations(target)):
        raise InputError(f"--games {budget.games} is too few for one round of search. Give at least {fewest}.")
    effort = previous.stages[-1].effort if previous else effort
    efforts = [target.efforts.checked(effort)] if effort else list(target.plan.efforts)
    cost = partial(target.efforts.cost_ratio, other=efforts[0])
    verdict_effort = budget.verdict_effort or (previous and previous.verdict_effort)
    verdict_effort = verdict_effort or max(target.plan.verdict_effort, efforts[-1], key=cost)
    # No game has been timed. With a budget in games none may be, or the same seed could give another study.
    prices = Prices({each: SLOWER**step for step, each in enumerate(efforts)}, games_per_sample(target))
    stages = _shared(efforts, budget.games, budget.seconds or target.plan.seconds, prices)
    while len(stages) > 1 and budget.games and prices.games(stages[-1]) < FEWEST_GAMES:
        del efforts[0]
        stages = _shared(efforts, budget.games, 0, prices)
    return Attempt(
        stages=stages,
        verdict_effort=target.efforts.checked(verdict_effort),
        verdict_games=budget.verdict_games or (previous.verdict_games if previous else target.plan.verdict_games),
        verdict_seconds=previous.verdict_seconds if previous and not budget.verdict_games else None,
        arguments=budget.arguments(),
    )


def needed_speeds(efforts: Sequence[str], attempt: Attempt, prices: Prices, knobs: int) -> list[str]:
    """From the slowest at which that attempt's time buys enough games."""
    efforts = list(efforts)
    enough = max(FEW_GAMES, ENOUGH_GAMES * knobs)
    while (
        attempt.seconds
        and efforts[1:]
        and prices.games(StagePlan(effort=efforts[1], seconds=attempt.seconds)) >= enough
    ):
        del efforts[0]
    return efforts


def timed_stages(efforts: Sequence[str], attempt: Attempt, prices: Prices) -> list[StagePlan]:
    """For that attempt's budget, up to the slowest effort that it can afford."""
    efforts = list(efforts)
    games, seconds = sum(stage.games or 0 for stage in attempt.stages), attempt.seconds
    while len(efforts) > 1 and prices.games(_shared(efforts, games, seconds, prices)[-1]) < FEWEST_GAMES:
        del efforts[-1]
    return _shared(efforts, games, seconds, prices)


def _shared(efforts: Sequence[str], games: int | None, seconds: float, prices: Prices) -> list[StagePlan]:
    """Each stage has twice the time of the one before it."""
    shares = {effort: 2**step / (2 ** len(efforts) - 1) for step, effort in enumerate(efforts)}
    if not games:
        return [StagePlan(effort=effort, seconds=seconds * share) for effort, share in shares.items()]
    weights = [share / prices.game_seconds[effort] for effort, share in shares.items()]
    counts = [int(games * weight / sum(weights)) // prices.games_per_duel * prices.games_per_duel for weight in weights]
    counts[0] += games - sum(counts)
    return [StagePlan(effort=effort, games=count) for effort, count in zip(efforts, counts, strict=True)]
