"""From games to samples. Seats are rotated on each seed, and the seed's games make one sample.

One rule prices every failure, for the search and for every judgement. A bot that crashes or hangs loses its game, or
alone scores below every finished game. A game with no result counts against whatever is being claimed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sim.contract import FORFEIT, Floats, Player, Seeds, Target

Seated = TypeVar("Seated")
ScoreRange = tuple[float, float]  # the worst and the best solo score that is known
NO_SCORES: ScoreRange = (np.inf, -np.inf)


def rotations(target: Target) -> int:
    return 1 if target.symmetric else target.seats


def games_per_sample(target: Target, apart: bool = False) -> int:
    return rotations(target) * (2 if apart or target.seats == 1 else 1)


@dataclass(frozen=True)
class Match:
    """`first` against `second`. Alone, or with `via` as the opponent of both, they play apart on the same seeds."""

    first: Player
    second: Player | None  # None: a solo player's own score
    effort: str
    seeds: Seeds
    via: Player | None = None

    def part(self, start: int, stop: int) -> "Match":
        rows = slice(start, stop)
        second = self.second and self.second.part(rows)
        return replace(self, first=self.first.part(rows), second=second, seeds=self.seeds[rows])

    def is_apart(self, target: Target) -> bool:
        return self.second is not None and (self.via is not None or target.seats == 1)

    def lineups(self, target: Target) -> list[list[Player]]:
        other = self.second or self.first
        sides = [self.first, other] if self.is_apart(target) else [self.first]
        return seatings(sides, self.via or other, target.seats, rotations(target))


def seatings(sides: Sequence[Seated], other: Seated, seats: int, turns: int) -> list[list[Seated]]:
    """Who sits where, by lineup. Each side takes the first seats in turn, and the `other` all the rest."""
    return [[side if seat == own else other for seat in range(seats)] for side in sides for own in range(turns)]


def share_outranked(scores: Floats, seat: int) -> Floats:
    own = scores[:, seat, None]
    beaten = (own > scores).sum(axis=1) + ((own == scores).sum(axis=1) - 1) / 2
    return np.where(np.isnan(scores).any(axis=1), np.nan, beaten / (scores.shape[1] - 1))


@dataclass(frozen=True, eq=False)
class Played:
    seeds: Seeds
    scores: Floats  # by lineup, seed and seat
    apart: bool
    relative: bool = False  # solo leads are shares of the larger score
    seconds: Floats | None = None  # by lineup and seed; NaN where they are not known

    @staticmethod
    def joined(parts: Sequence["Played"]) -> "Played":
        seeds = np.concatenate([part.seeds for part in parts])
        scores = np.hstack([part.scores for part in parts])
        timed = [part.seconds for part in parts if part.seconds is not None]
        return Played(seeds, scores, parts[0].apart, parts[0].relative, np.hstack(timed) if timed else None)

    @property
    def solo(self) -> bool:
        return self.scores.shape[2] == 1

    @property
    def games(self) -> int:
        return len(self.scores) * len(self.seeds)

    @property
    def void_games(self) -> int:
        return int(np.isnan(self.scores[:, :, 0]).sum())

    @property
    def _rotations(self) -> int:
        return len(self.scores) // (1 + self.apart)

    @cached_property
    def _outcomes(self) -> Floats:
        """By side, rotation and seed: the share of the other seats that it outranked, or its solo score."""
        if self.solo:
            return self.scores[:, None, :, 0]
        shares = [share_outranked(scores, lineup % self._rotations) for lineup, scores in enumerate(self.scores)]
        return np.reshape(shares, (1 + self.apart, self._rotations, len(self.seeds)))

    def mean_share(self) -> float:
        """Of the other seats that the sides outranked."""
        return float(np.nan_to_num(self._outcomes, nan=0.5).mean())

    def tally(self) -> tuple[int, int, int]:
        """The wins, draws and defeats of `first`, in a game for two."""
        wins, draws, defeats = (int((self._outcomes[0] == share).sum()) for share in (1, 0.5, 0))
        return wins, draws, defeats

    def defeats(self) -> NDArray[np.bool_]:
        """By seed: whether `first` came last in any of its games against `second`."""
        return np.asarray((self._outcomes[0] == 0).any(axis=0) & (not self.apart))

    def worst_seat(self, place: int) -> int:
        """Where `first` did worst, on the seed at that place."""
        return int(np.argmin(np.nan_to_num(self._outcomes[0, :, place], nan=np.inf)))

    def failed_games(self) -> tuple[int, int]:
        """Those in which each side's bot failed."""
        first, second = self._failures_by_lineup().sum(axis=(1, 2)).tolist()
        return first, second

    def failures(self) -> NDArray[np.bool_]:
        """By side and seed: whether that side's bot failed."""
        return np.any(self._failures_by_lineup(), axis=1)

    def _failures_by_lineup(self) -> NDArray[np.bool_]:
        failed = self.scores == FORFEIT
        sides = np.zeros((2, *failed.shape[:2]), bool)
        for lineup, seats in enumerate(failed if failed.any() else ()):
            side, own = divmod(lineup, self._rotations)
            sides[side, lineup] = seats[:, own]
            if not self.apart:
                sides[1, lineup] = np.delete(seats, own, axis=1).any(axis=1)
        return sides

    def score_range(self, known: ScoreRange = NO_SCORES) -> ScoreRange:
        finished = np.isfinite(self.scores)
        worst = self.scores.min(initial=known[0], where=finished)
        best = self.scores.max(initial=known[1], where=finished)
        return float(worst), float(best)

    def leads(self, doubt: int = 0, known: ScoreRange = NO_SCORES) -> Floats:
        """By seed, how far `first` is ahead: from -1 to 1, or in a solo game's own units.

        With a `doubt` of -1 every game without a result goes against `first`, with 1 for it, and with 0 for neither.
        """
        outcomes = self._outcomes
        signs = np.array([1, -1][: 1 + self.apart])[:, None, None]
        if not self.solo:
            means = np.where(np.isnan(outcomes), (1 + doubt * signs) / 2, outcomes).mean(axis=1)
            return means[0] - means[1] if self.apart else 2 * means[0] - 1
        if self.relative and self.apart:
            return _relative_leads(outcomes[0, 0], outcomes[1, 0], doubt)
        finished = outcomes[np.isfinite(outcomes)]
        worst = float(finished.min(initial=known[0]))
        best = float(finished.max(initial=known[1]))
        worst, best = (worst, best) if worst <= best else (0.0, 0.0)
        crash = worst - (best - worst or abs(worst) or 1.0)
        priced = np.where(outcomes == FORFEIT, crash, outcomes)
        priced = np.where(np.isnan(priced), np.where(doubt * signs > 0, best, worst), priced)
        leads = (signs * priced).sum(axis=0)[0]
        return leads if doubt or not self.apart else np.where(np.isnan(outcomes.sum(axis=0)[0]), 0.0, leads)


def _relative_leads(first: Floats, second: Floats, doubt: int) -> Floats:
    """The difference as a share of the larger score, from -1 to 1. Swapping the sides only changes its sign.

    A share of either side's own score would favour the other, whenever scores are noisy.
    """
    # Halves cannot overflow.
    own, other = (np.where(np.isfinite(scores), scores / 2, 0.0) for scores in (first, second))
    size = np.max(np.abs([own, other, own - other]), axis=0)
    leads = (own - other) / np.where(size > 0, size, 1.0)
    own_failed = first == FORFEIT
    other_failed = second == FORFEIT
    leads = np.where(own_failed | other_failed, other_failed.astype(float) - own_failed, leads)
    return np.where(np.isnan(first) | np.isnan(second), float(doubt), leads)
