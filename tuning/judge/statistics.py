"""Elo, intervals and the sequential test. A sample is the score of all the games played on one seed."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import scipy  # loads each submodule on first use
from numpy.typing import NDArray

Floats = NDArray[np.float64]
EloModel = Literal["logistic", "normalized"]

Z_95 = 1.959964
ELO_PER_LOG_ODDS = 400 / math.log(10)
EMPTY_BIN = 0.001  # Fishtest's stand-in for a count of zero


def elo(score: float) -> float:
    score = min(0.999, max(0.001, score))
    return ELO_PER_LOG_ODDS * math.log(score / (1 - score))


@dataclass(frozen=True)
class Tally:
    games: int = 0
    samples: int = 0
    total: float = 0.0
    squares: float = 0.0
    # Solo games have no score for a crash, so those samples are counted apart from the others.
    forfeits: int = 0
    rival_forfeits: int = 0

    @classmethod
    def of(cls, scores: Floats, games: int) -> Self:
        """NaN, a game with no result, is left out."""
        finite = scores[np.isfinite(scores)]
        lost, given = int(np.isneginf(scores).sum()), int(np.isposinf(scores).sum())
        return cls(games, len(finite), math.fsum(finite), math.fsum(finite**2), lost, given)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(operator.add, self.as_row(), other.as_row()))

    def as_row(self) -> list[Any]:
        return list(vars(self).values())

    @property
    def mean(self) -> float:
        return self.total / self.samples

    @property
    def spread(self) -> float:
        """The sum of squared deviations; exactly 0 when it is only rounding."""
        spread = self.squares - self.total**2 / self.samples
        return spread if spread > 1e-12 * self.squares else 0.0

    def with_forfeits_as(self, score: float) -> "Tally":
        """Each of its own forfeits scores `score`, and each of its rival's the opposite."""
        count = self.forfeits + self.rival_forfeits
        if not count:
            return self
        return Tally(self.games, self.samples, self.total, self.squares) + Tally(
            0, count, score * (self.forfeits - self.rival_forfeits), count * score**2
        )


def _distribution(counts: Sequence[float]) -> tuple[Floats, Floats]:
    return np.array([count or EMPTY_BIN for count in counts], float), np.linspace(0, 1, len(counts))


def estimate(counts: Sequence[float]) -> tuple[float, float, float]:
    """Elo, half its 95% interval, and the likelihood of superiority, from counts of evenly spaced scores."""
    bins, scores = _distribution(counts)
    tally = Tally(0, bins.sum(), float(bins @ scores), float(bins @ scores**2))
    error = math.sqrt(tally.spread) / tally.samples
    half_width = (elo(tally.mean + Z_95 * error) - elo(tally.mean - Z_95 * error)) / 2
    return elo(tally.mean), half_width, float(scipy.special.ndtr((tally.mean - 0.5) / error))


def _likeliest(observed: Floats, constraint: Floats) -> Floats:
    """The distribution nearest to `observed` under which `constraint` averages zero."""
    low, high = -1 / constraint.max(), -1 / constraint.min()
    margin = 1e-12 * (high - low)
    root = scipy.optimize.brentq(lambda x: observed @ (constraint / (1 + x * constraint)), low + margin, high - margin)
    return observed / (1 + root * constraint)


def _under_hypothesis(observed: Floats, scores: Floats, hypothesis: float, model: EloModel, games: int) -> Floats:
    if model == "logistic":
        return _likeliest(observed, scores - scipy.special.expit(hypothesis / ELO_PER_LOG_ODDS))
    t = hypothesis * math.sqrt(games) / (2 * ELO_PER_LOG_ODDS)
    fitted = np.full(len(scores), 1 / len(scores))
    for _ in range(10):
        mean = fitted @ scores
        deviation = math.sqrt(fitted @ (scores - mean) ** 2)
        fitted = _likeliest(observed, scores - 0.5 - t * deviation / 2 * (1 + ((scores - mean) / deviation) ** 2))
    return fitted


def log_likelihood_ratio(
    counts: Sequence[float], elo0: float, elo1: float, model: EloModel = "logistic", games_per_sample: int = 1
) -> float:
    """The exact generalised ratio. The usual closed form is wildly wrong on small samples."""
    bins, scores = _distribution(counts)
    null, other = (_under_hypothesis(bins / bins.sum(), scores, each, model, games_per_sample) for each in (elo0, elo1))
    return float(bins @ np.log(other / null))


def wald_bounds(alpha: float, beta: float) -> tuple[float, float]:
    return math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha)


def error_allowed(attempt: int) -> float:
    """The chance of a false "better" that this attempt may spend. All attempts together spend under 3.75%."""
    return 0.025 if attempt == 1 else 0.0125 / (attempt * (attempt - 1))


def judged(tally: Tally, solo: bool, attempt: int = 1) -> dict[str, Any]:
    """A MATCH document. The interval is always 95%; a later attempt needs more than that to be called."""
    if solo:  # a crash loses by more than almost any game does
        tally = tally.with_forfeits_as(-3 * math.sqrt(tally.squares / max(1, tally.samples)) or -1.0)
    even = 0.0 if solo else 0.5
    mean, spread = (tally.mean, tally.spread) if tally.samples else (even, 0.0)
    # One imagined win and one loss keep the interval honest when nearly every sample is alike.
    padded = spread if solo else spread + mean**2 + (1 - mean) ** 2
    error, degrees = math.sqrt(padded) / max(1, tally.samples), max(1, tally.samples - 1)
    reach, needed = (-float(scipy.special.stdtrit(degrees, level)) * error for level in (0.025, error_allowed(attempt)))
    called = abs(mean - even) > needed and 0.5**tally.samples <= error_allowed(attempt)
    key, scale = ("mean", float) if solo else ("elo", elo)
    document: dict[str, Any] = {
        "result": ("better" if mean > even else "worse") if called else "inconclusive",
        key: scale(mean),
        f"{key}_low": scale(mean - reach),
        f"{key}_high": scale(mean + reach),
        "games": tally.games,
    }
    if not spread and tally.samples > 1:
        document["note"] = "zero variance: every seed gave the same result"
        document["note"] += ", a tie, so the two may play identically" if mean == even else ""
    return document
