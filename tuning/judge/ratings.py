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
from tuning.playing.matches import Match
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


def ratings(arena: Arena, named: Sequence[tuple[str, Player]], effort: str, games: int, seed: int) -> Ratings:
    """Every pair has `games`, on seeds of its own."""
    target = arena.target
    pairs = list(combinations(range(len(named)), 2))
    seeds = SeedStream("compare", seed, starts=target.starts)
    samples = samples_in(target, games, seeds)
    played = arena.play(
        [Match(named[first][1], named[second][1], effort, seeds.take(samples)) for first, second in pairs]
    )
    matches = [judged(target, each, effort) for each in played]
    design = np.array([np.eye(len(named))[first] - np.eye(len(named))[second] for first, second in pairs])
    # Each pair's own interval already allows for void games, skew and repeated starts.
    middles, lows, highs = np.array([match.interval for match in matches]).T
    solo = target.seats == 1
    if solo:
        response = design.T / len(named)
        found = response @ middles
    else:
        middles, lows, highs = 1 / (1 + np.exp(-np.array([middles, lows, highs]) / ELO_PER_LOG_ODDS))
        log_odds, response = _bradley_terry(design, middles, samples)
        found = ELO_PER_LOG_ODDS * log_odds
        response = ELO_PER_LOG_ODDS * response
    margins = np.hypot.reduce(response * (highs - lows) / 2, axis=1)
    games_each = played[0].games * (len(named) - 1)
    players = []
    for (name, _), middle, margin in zip(named, found.tolist(), margins.tolist(), strict=True):
        measure = Measure.of(Interval(middle, middle - margin, middle + margin), games_each, solo, target.relative)
        players.append(Rating(**dict(measure), name=name))
    return Ratings(
        players=sorted(players, key=lambda player: player.interval.middle, reverse=not target.minimise),
        matches=[
            Pairing(**dict(match), first=named[first][0], second=named[second][0])
            for match, (first, second) in zip(matches, pairs, strict=True)
        ],
        effort=effort,
        faults=list(arena.faults.counts.values()),
    )
