"""The default search: mirrored probes, steps measured in noise, widths that adapt, and a cautious average.

Every round turns its couples into two z-scores per coordinate: the slope, and the bend. Because they are z-scores, no
constant here depends on the game, the number of games or the units of the objective. docs/search.md has the reasoning.
"""

import numpy as np

from tuning.search.method import CoupledMethod, Couples, Results, random_signs
from tuning.search.space import Points

# Widths are half the distance between the two probes, as a share of the range.
FIRST_WIDTH, MIN_WIDTH, MAX_WIDTH = 0.145, 0.002, 0.2
WIDTH_GROWTH = 0.2  # in logarithms, over the whole search
# Wide probes beat noise, but blur a lopsided optimum. Past this many games the blur costs more, so they narrow.
FEW_GAMES, NARROWING_POWER, MOST_NARROWING = 2600, 0.28, 0.4
JITTER = 0.16  # a couple's midpoint lies this many widths off centre, which is what reveals the bend
SHARP_BEND, SHRINK_PER_BEND = 1.6, 0.07
COSTLY_PROBES, SHRINK_IF_COSTLY = 1.2, 0.89  # the first in log-odds below the centre

GAIN = 0.95  # widths that noise alone would walk a knob over the whole search
GAIN_DECAY = 0.38
STREAK_BOOST = 0.25
MAX_STEP = 0.9  # widths
COARSE_CELL, COARSE_STRIDE = 0.3, 3.0  # a switch has to travel a whole width before anything changes
MEMORY = 0.75  # of the running z-scores, per round

AVERAGE_POWER = 1.15  # round r weighs r to this power
BEND_EVIDENCE, DRIFT_EVIDENCE = 2.8, 2.0
BOLDNESS = 1.25  # the steps themselves are cautious, so evidence is not discounted in full a second time
EFFECT_SIZES = np.array([0, 1, 2, 4, 8, 16.0])  # the mixture from which true moves are assumed to come, in z


class Mirrored(CoupledMethod):
    def __init__(self, start: Points, cells: Points, rounds: int) -> None:
        self._start, self._rounds, self._done = start, rounds, 0
        self._floor = np.maximum(cells / 2, MIN_WIDTH)  # so that an integer's two probes can differ
        self._smooth = cells < COARSE_CELL
        self.centre, self.widths = start.copy(), np.maximum(FIRST_WIDTH, self._floor)
        self._noise = 0.0
        self._slope, self._bend = np.zeros_like(start), np.zeros_like(start)
        self._standing = np.zeros(3)  # fading sums of samples, the centre's score and the probes' score
        self._average = start.copy()
        self._average_weight = 0.0
        self._total_bend, self._width_squares, self._width_fourths = (np.zeros_like(start) for _ in range(3))

    def offsets(self, rng: np.random.Generator, count: int) -> tuple[Points, Points]:
        probe, jitter = (random_signs(rng, count, len(self.centre)) for _ in range(2))
        return self.widths * (JITTER * jitter + probe), self.widths * (JITTER * jitter - probe)

    def learn(self, results: Results) -> None:
        slope, bend = self._z_scores(results.couples())
        self._slope, self._bend = MEMORY * self._slope + slope, MEMORY * self._bend + bend
        self._total_bend += bend * self.widths**2
        self._width_squares += self.widths**2
        self._width_fourths += self.widths**4
        self._step(slope)
        self._adapt_widths(results)
        self._done += 1
        self._average_weight += self._done**AVERAGE_POWER
        self._average += (self.centre - self._average) * self._done**AVERAGE_POWER / self._average_weight

    def _z_scores(self, couples: Couples) -> tuple[Points, Points]:
        if len(couples.lead):
            noise = float(np.mean(couples.weight * couples.lead**2))
            self._noise = 0.7 * self._noise + 0.3 * noise if self._noise else noise
        if not len(couples.lead) or not self._noise:
            return np.zeros_like(self.centre), np.zeros_like(self.centre)
        evidence = couples.weight * couples.lead / np.sqrt(self._noise * couples.weight.sum())
        probes = (couples.plus - couples.minus) / (2 * self.widths)
        jitters = np.clip(((couples.plus + couples.minus) / 2 - self.centre) / (JITTER * self.widths), -1, 1)
        return evidence @ probes, -(evidence @ (probes * jitters)) * self._smooth

    def _step(self, slope: Points) -> None:
        gain = GAIN / np.sqrt(self._rounds) * ((self._done + 4) / (self._rounds / 2 + 4)) ** -GAIN_DECAY
        streak = np.clip(np.abs(_as_z_score(self._slope)) - 1, 0, 2)
        step = gain * (1 + STREAK_BOOST * streak) * np.where(self._smooth, 1, COARSE_STRIDE) * slope
        self.centre = np.clip(self.centre + self.widths * np.clip(step, -MAX_STEP, MAX_STEP), 0, 1)

    def _adapt_widths(self, results: Results) -> None:
        sharpness = np.clip(_as_z_score(self._bend) - SHARP_BEND, 0, 2)
        widths = self.widths * np.exp(WIDTH_GROWTH / self._rounds - SHRINK_PER_BEND * sharpness)
        if not self._done and results.win_rates:
            games = 4 * results.couples().weight.sum() * self._rounds  # as if all were duels
            widths *= max(MOST_NARROWING, max(1, games / FEW_GAMES) ** -NARROWING_POWER)
        if self._probes_are_costly(results):
            widths *= SHRINK_IF_COSTLY
        self.widths = np.maximum(np.minimum(widths, MAX_WIDTH), self._floor)

    def _probes_are_costly(self, results: Results) -> bool:
        """Probes that both miss a narrow optimum show neither slope nor bend, but score far below the centre."""
        if not results.win_rates or np.isnan(results.values).any():
            return False
        self._standing = 0.8 * self._standing + results.samples * np.array(
            [1, results.values[0], results.values[1:].mean()]
        )
        counts = self._standing[0] * np.array([1, len(results.values) - 1])
        scores = (self._standing[1:] / self._standing[0] * counts + 0.5) / (counts + 1)
        centre, probes = np.log(scores / (1 - scores))
        error = np.sqrt(np.sum(1 / ((counts + 1) * scores * (1 - scores))))
        return bool(centre - probes - error > COSTLY_PROBES)

    def best(self) -> Points:
        """The average centre, with each knob pulled back towards its start by as much as its move may be luck."""
        if not self._done:
            return self._start
        move = self._average - self._start
        # Noise carries a knob less far where the ground is bent, so the same move means more there.
        firmness = DRIFT_EVIDENCE + BEND_EVIDENCE * np.maximum(self._total_bend / np.sqrt(self._width_fourths), 0)
        share = np.minimum(
            1, BOLDNESS * _believed_share(np.abs(move) / np.sqrt(self._width_squares / self._done) * firmness)
        )
        # A switch or a choice goes where all the evidence has carried it: an average would lag behind the threshold.
        return np.where(self._smooth, self._start + move * share, self.centre)


def _as_z_score(running_sum: Points) -> Points:
    return running_sum * np.sqrt(1 - MEMORY**2)


def _believed_share(z: Points) -> Points:
    """Empirical Bayes: fit how large true moves tend to be from all knobs together, then shrink each accordingly."""
    variances = 1 + EFFECT_SIZES**2
    likelihood = np.exp(-(np.minimum(z, 30)[:, None] ** 2) / (2 * variances)) / np.sqrt(variances)
    mixture = np.ones(len(variances))
    for _ in range(15):
        posterior = likelihood * mixture
        posterior /= posterior.sum(axis=1, keepdims=True)
        mixture = posterior.sum(axis=0) + 0.3
    return posterior @ (1 - 1 / variances)
