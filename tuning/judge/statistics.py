"""Elo, intervals and the sequential test. A sample is the result of all the games played on one seed."""

import math
from collections.abc import Sequence

import numpy as np
import scipy  # loads each submodule on first use

from sim.contract import Floats

Z_95 = 1.959964
ELO_PER_LOG_ODDS = 400 / math.log(10)
EMPTY_BIN = 0.001  # Fishtest's stand-in for a count of zero
LOOKS = 4  # at a match that may stop early
FURTHER_LOOKS, FURTHER_SHARE = 4, 0.2  # at one that is left open and goes on, and the share of the error kept for them
LAST_LOOK = LOOKS + FURTHER_LOOKS
LAST_LOOK_FACTOR = 2.113 / 1.96  # from Jennison and Turnbull's table for four looks; it errs high for smaller errors
OFF_THE_SCALE = 1199  # Elo at or past the clamp below


def elo(score: float) -> float:
    score = min(0.999, max(0.001, score))
    return ELO_PER_LOG_ODDS * math.log(score / (1 - score))


def score_of_elo(elo: float) -> float:
    return 1 / (1 + math.exp(-elo / ELO_PER_LOG_ODDS))


def elo_of_lead(lead: float) -> float:
    return elo((1 + lead) / 2)


def mean(values: Floats) -> float:
    """Safe for scores near the largest float."""
    return float(np.sum(values / len(values)))


def cautious_deviation(values: Floats) -> float:
    """The standard deviation, widened by Student's t for having been seen in so few values."""
    return float(np.std(values, ddof=1) * scipy.special.stdtrit(len(values) - 1, scipy.special.ndtr(Z_95)) / Z_95)


def lead_floor(leads: Floats, error: float) -> float:
    """What the mean of leads from -1 to 1 is above, but for a chance of `error`. Student's bound."""
    count, middle = len(leads), mean(leads)
    # One imagined win and one loss keep the bound honest when nearly every sample is alike.
    squares = float(np.sum((leads - middle) ** 2)) + (1 + middle) ** 2 + (1 - middle) ** 2
    return middle + float(scipy.special.stdtrit(max(1, count - 1), error)) * math.sqrt(squares) / count


def skewed_floor(leads: Floats, worst: float, error: float) -> float:
    """The same for leads of any shape, none of which can be below `worst`.

    Gaffke's bound: a quantile of the mean under flat Dirichlet weights on the samples and on one imagined `worst`. The
    quantile is that of the gamma distribution with the same three moments.
    """
    scale = max(float(np.abs(leads).max()), abs(worst))
    values = np.append(leads, worst) / scale
    count = len(values)
    deviations = values - values.mean()
    variance = float(np.mean(deviations**2)) / (count + 1)
    if variance < 1e-30:
        return scale * float(values.mean())
    skew = 2 * float(np.mean(deviations**3)) / ((count + 1) * (count + 2)) / variance**1.5
    return scale * float(values.mean() + math.sqrt(variance) * _gamma_quantile(error, skew))


def _gamma_quantile(chance: float, skew: float) -> float:
    if abs(skew) < 1e-3:
        return float(scipy.special.ndtri(chance))
    shape = 4 / skew**2
    return (float(scipy.special.gammaincinv(shape, chance if skew > 0 else 1 - chance)) - shape) * skew / 2


def clearly_more(count: int, other: int) -> bool:
    """Whether chance would split so many events so unevenly less than once in twenty."""
    return count > other and float(scipy.special.bdtr(other, count + other, 0.5)) < 0.05


def _likeliest(observed: Floats, constraint: Floats) -> Floats:
    """The distribution nearest to `observed` under which `constraint` averages zero."""
    low = -1 / constraint.max()
    high = -1 / constraint.min()
    margin = 1e-12 * (high - low)
    root = scipy.optimize.brentq(lambda x: observed @ (constraint / (1 + x * constraint)), low + margin, high - margin)
    return observed / (1 + root * constraint)


def log_likelihood_ratio(counts: Sequence[float], elo0: float, elo1: float) -> float:
    """The exact generalised ratio, in logistic Elo, from counts of evenly spaced scores.

    The usual closed form is wildly wrong on small samples.
    """
    bins = np.array([count or EMPTY_BIN for count in counts], float)
    scores = np.linspace(0, 1, len(counts))
    null, other = (
        _likeliest(bins / bins.sum(), scores - scipy.special.expit(each / ELO_PER_LOG_ODDS)) for each in (elo0, elo1)
    )
    return float(bins @ np.log(other / null))


def wald_bounds(alpha: float, beta: float) -> tuple[float, float]:
    return math.log(beta / (1 - alpha)), math.log((1 - beta) / alpha)


def error_allowed(attempt: int) -> float:
    """The chance of a false "better" that this attempt may spend. All attempts together spend under 3.75%."""
    return 0.025 if attempt == 1 else 0.0125 / (attempt * (attempt - 1))


def error_at_look(error: float, look: int | None) -> float:
    """What one look at a match may spend, so that all together spend no more than `error`.

    The planned looks have Wang and Tsiatis's boundary, with a shape of 1/4. The further ones share what that leaves. An
    interval at this level holds wherever the match is stopped, and for whatever reason it goes on.
    """
    if look is None:
        return error
    if look > LOOKS:
        return error * FURTHER_SHARE / FURTHER_LOOKS
    boundary = scipy.special.ndtri(error * (1 - FURTHER_SHARE)) * LAST_LOOK_FACTOR * (LOOKS / look) ** 0.25
    return float(scipy.special.ndtr(boundary))


def errors_at_look(error: float, look: int) -> float:
    """The standard errors that a gain must have there."""
    return -float(scipy.special.ndtri(error_at_look(error, look)))


def samples_at_look(planned: int, look: int) -> int:
    """The planned looks are evenly spaced, and each further one doubles the match."""
    return math.ceil(planned * look / LOOKS) if look <= LOOKS else planned * 2 ** (look - LOOKS)
