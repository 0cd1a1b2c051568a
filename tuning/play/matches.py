"""From games to samples: seats are rotated on each seed, and the seed's games make one score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sim.contract import FORFEIT, Fault, Player, Seeds, Target
from tuning.judge.statistics import Floats


@dataclass(frozen=True)
class Match:
    """`first` against `second`, or for a solo target the difference of their scores (without `second`, its own).

    With `via`, both play that opponent instead, and a sample is 1/2 plus half the difference of their scores.
    """

    first: Player
    second: Player | None
    effort: str
    seeds: Seeds
    via: Player | None = None

    def part(self, start: int, stop: int) -> "Match":
        return replace(self, seeds=self.seeds[start:stop])


@dataclass(frozen=True)
class Sitting:
    """Games with one seating, as far as faults go."""

    players: Sequence[Player]
    effort: str
    games: int
    faults: Sequence[Fault]


def rotations(target: Target) -> int:
    return 1 if target.symmetric else target.seats


def games_per_sample(target: Target, match: Match) -> int:
    both_play_apart = match.via is not None or (target.seats == 1 and match.second is not None)
    return rotations(target) * (2 if both_play_apart else 1)


def play_match(target: Target, match: Match) -> tuple[Floats, list[Sitting]]:
    """A sample per seed; NaN where a referee failed."""
    sittings: list[Sitting] = []

    def scores(players: Sequence[Player]) -> Floats:
        outcomes = target.play(players, match.effort, match.seeds)
        sittings.append(Sitting(players, match.effort, len(match.seeds), outcomes.faults))
        return outcomes.scores

    def against(player: Player, opponent: Player) -> Floats:
        shares = [
            share_outranked(scores([player if seat == own else opponent for seat in range(target.seats)]), own)
            for own in range(rotations(target))
        ]
        return sum(shares[1:], shares[0]) / len(shares)

    if match.second is None:
        return scores([match.first])[:, 0], sittings
    if target.seats == 1:
        first, second = scores([match.first])[:, 0], scores([match.second])[:, 0]
        both_failed = (first == FORFEIT) & (second == FORFEIT)
        return np.where(both_failed, 0, first) - np.where(both_failed, 0, second), sittings
    if match.via is not None:
        return 0.5 + (against(match.first, match.via) - against(match.second, match.via)) / 2, sittings
    return against(match.first, match.second), sittings


def share_outranked(scores: Floats, seat: int) -> Floats:
    own = scores[:, seat, None]
    beaten = (own > scores).sum(axis=1) + ((own == scores).sum(axis=1) - 1) / 2
    return np.where(np.isnan(scores).any(axis=1), np.nan, beaten / (scores.shape[1] - 1))
