"""A league of players whose true ratings are known.

python -m benchmarks.league [--runs 500]
"""

import argparse
from itertools import combinations

import numpy as np

from benchmarks.landscapes import Landscape
from benchmarks.running import quiet_arena, seconds_for
from params.schema import number
from sim.contract import Floats, Player
from tuning.judge.results import Ratings
from tuning.store.leagues import StoredMatch
from tuning.study.league import League

TARGET = Landscape("rated", [number("elo", 0.0, -3000, 3000)], lambda table: -table[:, 0])
SPREAD = 100  # Elo, among the players
MARGIN = 20  # Elo


def play(league: League, elos: Floats, games: int) -> None:
    players = {place: Player({"elo": elo}) for place, elo in enumerate(elos.tolist())}
    league.play(quiet_arena(TARGET), players, games, None, lambda match: None)


def new_league(elos: Floats, seed: int) -> League:
    return League(TARGET, list(map(str, range(len(elos)))), "only", seed)


def round_robin(elos: Floats, games: int, seed: int) -> League:
    """With so many games a pair."""
    league, rng = new_league(elos, seed), np.random.default_rng(seed)
    matches = []
    for pair in combinations(range(len(elos)), 2):
        seeds = rng.integers(2**30, size=games)
        scores = TARGET.play([Player({"elo": elos[place]}) for place in pair], "only", seeds).scores
        matches.append(StoredMatch(pair, seeds, scores[None]))
    league.add(matches)
    return league


def covered(ratings: Ratings, elos: Floats) -> list[bool]:
    truths = elos - elos.mean()
    return [each.interval.low <= truths[int(each.name)] <= each.interval.high for each in ratings.players]


def margin(league: League, place: int) -> float:
    interval = next(each.interval for each in league.ratings().players if each.name == str(place))
    return (interval.high - interval.low) / 2


def newcomer(seed: int) -> tuple[int, int]:
    """The games that rate an eleventh to the margin: in a league of ten, and in a round robin of all."""
    elos = np.random.default_rng(seed).normal(0, SPREAD, 11)
    a_pair = next(games for games in range(80, 1000, 5) if margin(round_robin(elos, games, seed), 10) <= MARGIN)
    league = new_league(elos, seed)
    play(league, elos[:10], 55 * a_pair)
    play(league, elos, games := 800)
    while margin(league, 10) > MARGIN:
        play(league, elos, 50)
        games += 50
    return games, 55 * a_pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    covers = []
    for seed in range(runs):
        elos = np.random.default_rng(seed).normal(0, SPREAD, 10)
        play(league := new_league(elos, seed), elos, 2000)
        covers += covered(league.ratings(), elos)
    print(f"Ten players, 2,000 games: the intervals cover the truth in {np.mean(covers):.1%}", flush=True)
    games, all_games = np.mean([newcomer(seed) for seed in range(max(2, runs // 50))], axis=0)
    print(f"An eleventh is rated to ±{MARGIN} Elo in {games:,.0f} games, and by a round robin in {all_games:,.0f}")
    large = round_robin(np.random.default_rng(0).normal(0, SPREAD, 100), 202, 0)
    first, again = seconds_for(large.ratings), seconds_for(large.ratings)
    print(f"The table of 100 players and a million games takes {first:.1f} s, and {again:.1f} s once they are judged")


if __name__ == "__main__":
    main()
