"""One round of the search: its candidates, the matches they play, and what the sampler is told."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from params.schema import Value
from sim.contract import Player
from tuning.judge.statistics import Tally
from tuning.play.matches import Match
from tuning.play.seeds import SeedStream
from tuning.search.method import Duel
from tuning.search.space import Params
from tuning.study.opposition import Opposition, mean_scores, per_player
from tuning.study.settings import Settings

TRIAL_SHARE = 0.2  # of a round's games, when the rest can go to duels
MAX_DUELS = 96


@dataclass(frozen=True)
class Round:
    """Stored as it stands. A candidate is a list of values, in the order of the searched knobs."""

    trials: list[list[Value]]
    trial_samples: int
    duels: list[tuple[list[Value], list[Value]]]
    duel_samples: list[int]
    indirect: list[bool]  # by duel: whether its two meet an opponent from the pool instead of each other
    seconds_before: float  # in its stage

    def matches(self, settings: Settings, opposition: Opposition, effort: str, seeds: SeedStream) -> list[Match]:
        def player(values: list[Value]) -> Player:
            return Player(settings.full(named(settings, values)))

        position = seeds.used
        matches = opposition.matches(list(map(player, self.trials)), effort, seeds.take(self.trial_samples), position)
        for index, (plus, minus) in enumerate(self.duels):
            via = opposition.opponent(position + index) if self.indirect[index] else None
            matches.append(Match(player(plus), player(minus), effort, seeds.take(self.duel_samples[index]), via))
        return matches

    def trial_tallies(self, tallies: Sequence[Tally]) -> list[Tally]:
        return per_player(tallies[: len(tallies) - len(self.duels)], len(self.trials))

    def trial_values(self, tallies: Sequence[Tally]) -> list[float | None]:
        return mean_scores(self.trial_tallies(tallies))

    def duel_results(self, settings: Settings, tallies: Sequence[Tally], rotations: int) -> Iterator[Duel]:
        tallies = tallies[len(tallies) - len(self.duels) :]
        whole = sum(tallies, Tally())
        crash = -3 * math.sqrt(whole.squares / max(1, whole.samples)) or -1.0
        for (plus, minus), indirect, tally in zip(self.duels, self.indirect, tallies, strict=True):
            tally = tally.with_forfeits_as(crash)
            if not tally.samples:
                continue
            # Near an even score, one log-odd adds 1/4 to a duel's score, and half that to an indirect one's.
            slope = 8 if indirect else 4
            lead, weight = (
                (tally.mean, tally.samples)
                if settings.solo
                else (slope * (tally.mean - 0.5), tally.samples * rotations / slope)
            )
            yield named(settings, plus), named(settings, minus), lead, weight


def named(settings: Settings, values: Sequence[Value]) -> Params:
    return dict(zip(settings.searched, values, strict=True))


def listed(settings: Settings, params: Params) -> list[Any]:
    return [params[name] for name in settings.searched]


def divided(units: int, trials: int, plays_duels: bool, settings: Settings) -> tuple[int, list[int], list[bool]]:
    """Share a round's budget, in samples of one match, between each trial and the duels."""
    if not plays_duels:
        return max(1, units // trials), [], []
    trial_samples = max(1, round(units * TRIAL_SHARE / trials))
    left = max(0, units - trials * trial_samples)
    # Duels teach four times as much per game, but only about self-play.
    pattern = [False, True, True] if settings.rivals_are_chosen and not settings.solo else [False]
    indirect: list[bool] = []
    costs: list[int] = []
    for index in range(MAX_DUELS):
        cost = 2 if settings.solo or pattern[index % len(pattern)] else 1
        if sum(costs) + cost <= left:
            indirect.append(pattern[index % len(pattern)])
            costs.append(cost)
    each, left = divmod(left, sum(costs) or 1)
    samples = []
    for cost in costs:
        samples.append(each + (cost <= left))
        left -= cost * (cost <= left)
    return trial_samples, samples, indirect
