"""Three or more players, each against each, as one rating a player."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sim.contract import Floats, Player
from tuning.judge.comparison import samples_in
from tuning.judge.matches import judged
from tuning.judge.results import Interval, Measure, Pairing, Rating, Ratings
from tuning.judge.statistics import ELO_PER_LOG_ODDS
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.ongoing import Ongoing
from tuning.playing.seeds import SeedStream


def _bradley_terry(design: Floats, scores: Floats, samples: int) -> tuple[Floats, Floats]:
    """Ratings in log-odds that sum to zero, and how each moves with each pair's score."""
    scores = (scores * samples + 0.25) / (samples + 0.5)  # so that a sweep is finite
    ratings = np.zeros(design.shape[1])
    for _ in range(50):
        expected = 1 / (1 + np.exp(-design @ ratings))
        response = np.linalg.pinv(design.T @ (design * (expected * (1 - expected))[:, None]), 1e-9) @ design.T
        ratings += np.clip(response @ (scores - expected), -1, 1)
    return ratings - ratings.mean(), response


class RoundRobin:
    """Every pair has `games`, on seeds of its own."""

    def __init__(self, arena: Arena, named: Sequence[tuple[str, Player]], effort: str, games: int, seed: int) -> None:
        self._arena = arena
        self._names = [name for name, _ in named]
        self._effort = effort
        seeds = SeedStream("compare", seed, starts=arena.target.starts)
        samples = samples_in(arena.target, games, seeds)
        matches = [Match(one, other, effort, seeds.take(samples)) for (_, one), (_, other) in combinations(named, 2)]
        self.games = len(matches) * samples * games_per_sample(arena.target)
        self._ongoing = Ongoing(arena, matches)
        self.played: list[Played] = []  # by pair, behind the latest result

    def result(self) -> Ratings:
        self.played = self._ongoing.result()
        return _ratings(self._arena, self._names, self.played, self._effort)

    def so_far(self) -> Ratings:
        self.played = self._ongoing.so_far()
        if not self.played:
            return Ratings(players=[], matches=[], effort=self._effort, faults=[], unfinished=True)
        found = _ratings(self._arena, self._names, self.played, self._effort)
        matches = [match.model_copy(update={"result": "inconclusive"}) for match in found.matches]
        return found.model_copy(update={"unfinished": True, "matches": matches})


def _ratings(arena: Arena, names: Sequence[str], played: Sequence[Played], effort: str) -> Ratings:
    target = arena.target
    pairs = list(combinations(range(len(names)), 2))
    samples = len(played[0].seeds)
    matches = [judged(target, each, effort) for each in played]
    design = np.array([np.eye(len(names))[first] - np.eye(len(names))[second] for first, second in pairs])
    # Each pair's own interval already allows for void games, skew and repeated starts.
    middles, lows, highs = np.array([match.interval for match in matches]).T
    solo = target.seats == 1
    if solo:
        response = design.T / len(names)
        found = response @ middles
    else:
        middles, lows, highs = 1 / (1 + np.exp(-np.array([middles, lows, highs]) / ELO_PER_LOG_ODDS))
        log_odds, response = _bradley_terry(design, middles, samples)
        found = ELO_PER_LOG_ODDS * log_odds
        response = ELO_PER_LOG_ODDS * response
    margins = np.hypot.reduce(response * (highs - lows) / 2, axis=1)
    games_each = played[0].games * (len(names) - 1)
    players = []
    for name, middle, margin in zip(names, found.tolist(), margins.tolist(), strict=True):
        measure = Measure.of(
            Interval(middle, middle - margin, middle + margin), games_each, solo, target.relative, target.minimise
        )
        players.append(Rating(**dict(measure), name=name))
    return Ratings(
        players=sorted(players, key=lambda player: player.interval.middle, reverse=not target.minimise),
        matches=[
            Pairing(**dict(match), first=names[first], second=names[second])
            for match, (first, second) in zip(matches, pairs, strict=True)
        ],
        effort=effort,
        faults=list(arena.faults.counts.values()),
    )
