"""One rating a player, from the matches between them."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import scipy
from numpy.typing import NDArray

from sim.contract import Floats, Player, Target
from tuning.judge.comparison import samples_in
from tuning.judge.matches import judged
from tuning.judge.results import Interval, Measure, Pairing, Rating, Ratings
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95
from tuning.playing.arena import Arena, Ongoing
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream

Pair = tuple[int, int]  # of players' places


def differences(pairs: Sequence[Pair], players: int) -> Floats:
    """By pair and player: 1 for its first, and -1 for its second."""
    first, second = np.reshape(pairs, (-1, 2)).astype(int).T
    return np.eye(players)[first] - np.eye(players)[second]


def bradley_terry(design: Floats, scores: Floats, samples: Floats) -> tuple[Floats, Floats]:
    """Ratings in log-odds that sum to zero, and how each moves with each pair's score."""
    imagined = 1 / design.shape[1]  # drawn samples a pair, so that a sweep is finite
    scores = (scores * samples + imagined / 2) / (samples + imagined)
    ratings = np.zeros(design.shape[1])
    for _ in range(50):
        expected = scipy.special.expit(design @ ratings)
        information = design.T @ (design * (samples * expected * (1 - expected))[:, None])
        response = np.linalg.pinv(information, 1e-9, hermitian=True) @ design.T * samples
        step = response @ (scores - expected)
        ratings += np.clip(step, -1, 1)
        if np.abs(step).max() < 1e-6:
            break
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
        return self._ratings()

    def _ratings(self) -> Ratings:
        played = dict(zip(combinations(range(len(self._names)), 2), self.played, strict=True))
        found = rated(self._arena.target, self._names, played, self._effort)
        return found.model_copy(update={"faults": list(self._arena.faults.counts.values())})

    def so_far(self) -> Ratings:
        self.played = self._ongoing.so_far()
        if not self.played:
            return Ratings(players=[], matches=[], effort=self._effort, faults=[], unfinished=True)
        found = self._ratings()
        matches = [match.model_copy(update={"result": "inconclusive"}) for match in found.matches]
        return found.model_copy(update={"unfinished": True, "matches": matches})


def rated(
    target: Target, names: Sequence[str], played: Mapping[Pair, Played], effort: str, known: Sequence[Pairing] = ()
) -> Ratings:
    """Of the largest group of players that games link. Pairs may have had any numbers of games.

    A pair that has played no more since it was `known` is not judged again.
    """
    linked = _largest_group(list(played), len(names))
    unrated = [name for place, name in enumerate(names) if place not in linked] or None
    played = {pair: each for pair, each in played.items() if pair[0] in linked}
    if not played:
        return Ratings(players=[], matches=[], effort=effort, faults=[], unrated=unrated)
    unchanged = {(match.first, match.second, match.games): match for match in known}
    matches = [
        unchanged.get((names[first], names[second], each.games))
        or Pairing(**dict(judged(target, each, effort)), first=names[first], second=names[second])
        for (first, second), each in played.items()
    ]
    design = differences(list(played), len(names))[:, linked]
    samples = np.array([min(len(each.seeds), target.starts or math.inf) for each in played.values()], float)
    found, errors = _fitted(design, matches, samples, np.array([each.void_games > 0 for each in played.values()]))
    games = np.abs(design).T @ [match.games for match in matches]
    failures = np.array([match.failures or (0, 0) for match in matches]).T
    failed = failures[0] @ (design > 0) + failures[1] @ (design < 0)
    order = np.argsort(found if target.minimise else -found, kind="stable").tolist()
    players = []
    for place in order:
        middle, margin = float(found[place]), float(np.hypot.reduce(errors[place]))
        interval = Interval(middle, middle - margin, middle + margin)
        measure = Measure.of(interval, int(games[place]), target.seats == 1, target.relative, target.minimise)
        players.append(Rating(**dict(measure), name=names[linked[place]], failures=int(failed[place])))
    is_level = np.abs(found - found[order[0]]) <= np.hypot.reduce(errors - errors[order[0]], axis=1)
    level = [names[linked[place]] for place in order if is_level[place]]
    return Ratings(
        players=players,
        matches=matches,
        effort=effort,
        faults=[],
        too_close=level if len(level) > 1 else None,
        circle=_circle([player.name for player in players], matches),
        unrated=unrated,
    )


def _largest_group(pairs: Sequence[Pair], players: int) -> list[int]:
    if not pairs:
        return []
    design = differences(pairs, players)
    _, groups = scipy.sparse.csgraph.connected_components(design.T @ design != 0)
    return np.flatnonzero(groups == np.bincount(groups).argmax()).tolist()


def _fitted(
    design: Floats, matches: Sequence[Pairing], samples: Floats, has_voids: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """The ratings, and by player and pair the part of its 95% margin that comes from that pair."""
    # Each pair's own interval already allows for void games, skew and repeated starts.
    middles, lows, highs = np.array([match.interval for match in matches]).T
    if matches[0].solo:
        response = np.linalg.pinv(design.T * samples @ design, 1e-9, hermitian=True) @ design.T * samples
        return response @ middles, response * (highs - lows) / 2
    middles, lows, highs = scipy.special.expit(np.array([middles, lows, highs]) / ELO_PER_LOG_ODDS)
    log_odds, response = bradley_terry(design, middles, samples)
    # A short match's own interval is far too wide to be added up. No score is noisier than the toss of a coin.
    expected = scipy.special.expit(design @ log_odds)
    of_a_coin = np.where(has_voids, np.inf, Z_95 * np.sqrt(expected * (1 - expected) / samples))
    return ELO_PER_LOG_ODDS * log_odds, ELO_PER_LOG_ODDS * response * np.minimum((highs - lows) / 2, of_a_coin)


def _circle(names: Sequence[str], matches: Sequence[Pairing]) -> list[str] | None:
    """Three players, each of which beats the next. Among equals, chance would show one once in twenty."""
    triples = math.comb(len(names), 3)
    if not triples:
        return None
    errors = max(Z_95, -float(scipy.special.ndtri((0.05 / 2 / triples) ** (1 / 3))))
    places = {name: place for place, name in enumerate(names)}
    beats = np.zeros((len(names), len(names)), int)
    for match in (match for match in matches if match.result != "inconclusive"):
        pair = places[match.first], places[match.second]
        gain, pair = (match.gain, pair) if match.result == "better" else (match.gain.negated(), pair[::-1])
        beats[pair] = gain.middle > errors * (gain.middle - gain.low) / Z_95
    for first, second in np.argwhere(beats * (beats @ beats).T)[:1].tolist():
        third = int(np.argmax(beats[second] * beats[:, first]))
        return [names[first], names[second], names[third]]
    return None
