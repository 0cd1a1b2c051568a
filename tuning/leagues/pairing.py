"""Which pairs should play next: those whose games would most sharpen the ranking."""

import numpy as np
import scipy

from sim.contract import Floats
from tuning.judge.ratings import Pair, bradley_terry, differences

SPREAD = 3.0  # logits, among players that have not met
MISFIT = 0.1  # logits by which a pair may differ from its ratings. So games are spread, and a circle can show.
SETTLED = 0.25  # the weight of a player whose place is sure, beside 1 for one whose place is not


def next_pairs(samples: Floats, scores: Floats, room: Floats, size: int, count: int, is_solo: bool) -> list[Pair]:
    """Up to `count` matches of `size` samples, each chosen as if those before it had been played.

    The tables are by first and second player, with the first before the second: the samples that each pair has had or
    is playing, the first's mean score, and the samples that it may still play.
    """
    samples, room = samples.copy(), room.copy()
    ratings = np.zeros(len(samples)) if is_solo else _ratings(samples, scores)
    gaps = ratings[:, None] - ratings
    # No game is taken to be a foregone conclusion, since the ratings may be wrong.
    per_sample = np.maximum(scipy.special.expit(gaps) * scipy.special.expit(-gaps), 0.01)

    def precisions(counts: Floats) -> Floats:
        return counts * per_sample / (1 + counts * per_sample * MISFIT**2)

    pairs: list[Pair] = []
    while len(pairs) < count and room.max() > 0:
        known = precisions(samples + samples.T)
        covariance = np.linalg.inv(np.diag(known.sum(axis=1) + SPREAD**-2) - known)
        variances = _of_differences(covariance)
        swapped = scipy.special.ndtr(-np.abs(gaps) / np.sqrt(variances + np.eye(len(gaps))))
        weights = np.clip(2 * (swapped.sum(axis=1) - 0.5), SETTLED, 1)
        added = precisions(samples + size) - precisions(samples)
        sharpening = added * _of_differences(covariance * weights @ covariance) / (1 + added * variances)
        first, second = divmod(int(np.argmax(np.where(room > 0, sharpening, -1))), len(samples))
        pairs.append((first, second))
        samples[first, second] += size
        room[first, second] -= size
    return pairs


def _ratings(samples: Floats, scores: Floats) -> Floats:
    met = np.nonzero(samples)
    if not len(met[0]):
        return np.zeros(len(samples))
    return bradley_terry(differences(list(zip(*met, strict=True)), len(samples)), scores[met], samples[met])[0]


def _of_differences(covariance: Floats) -> Floats:
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance, 0)
