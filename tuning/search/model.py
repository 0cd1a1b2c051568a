"""One model of all the games: a set's strength is the sum over its knobs, and a duel's lead is tanh(difference / 2).

The knobs are fitted in turn, each with the others as they stand. Only the latest duels are looked at again in each
fit. Older ones live on as sums, so a fit takes no longer as the games go on.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.belief import Belief, Doubts, Kind, Pulls, relative_likelihoods

# Chances, before any game, that one kind of duel misleads about the next for a given knob.
DOUBT = 0.03  # self-play about the start, or about rivals
GRAVE_DOUBT = 0.35  # one speed about the next, and a solo game's usual scores about disasters that outweigh all else
# A grid of the shares of a bot's knobs about which one speed misleads.
MISLED_SHARES = 1 / (1 + (1 / GRAVE_DOUBT - 1) * np.exp(np.linspace(-4.5, 4.5, 5)))
RECENT = 3000  # duels. Nor do those that are new to a fit ever weigh more.
FORGETTING = 2.0  # a failure in duel t weighs t to this power. Once other knobs have moved, it may not recur.
OUTLIER = 4.0  # times the usual lead in a score: beyond it, one side has met a disaster
LEAST_SLOPE = 0.6  # of the logistic curve's steepest, for self-play. Less would let a fit forget its plain wins.
WRECKED = 0.8  # the lead of the start over probes that stand no chance
PAIR_NOISE = 0.5  # the variance of the lead in two games of pure chance
LARGEST_LEAD = 1e6  # times the usual, so that squares stay finite
# A grid of the logits that a set loses, beyond what the curves say, if every knob is one size from its start.
PRICES = np.append(0, np.geomspace(0.1, 300, 20))
PRICE_ODDS = np.append(40, 1 / np.sqrt(1 + PRICES[1:] / 3))  # before any game. For most bots it is nothing.
SLIGHT_PRICE = 1 / 3  # up to this, the knobs' sizes were guessed well enough


@dataclass(frozen=True)
class Evidence:
    """Arrays by duel."""

    first: Floats  # points, by duel and knob
    second: Floats
    leads: Floats  # an infinite one is a plain win
    levels: NDArray[np.int64]
    is_dear: NDArray[np.bool_]
    weights: Floats
    head_starts: Floats  # of the first side, in logits
    failed: NDArray[np.bool_]  # either side
    against_start: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.leads)

    def __getitem__(self, duels: slice | NDArray[np.bool_]) -> "Evidence":
        return Evidence(*(getattr(self, each.name)[duels] for each in fields(self)))

    def is_of(self, kind: Kind) -> NDArray[np.bool_]:
        return np.asarray((self.levels == kind.level) & (self.is_dear == kind.is_dear))

    @staticmethod
    def joined(parts: Sequence["Evidence"]) -> "Evidence":
        return Evidence(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(Evidence)))


def _later_half(by_duel: Floats) -> Floats:
    return by_duel[len(by_duel) // 2 :]


def usual_lead(leads: Floats) -> float:
    """Of late, since leads in a score shrink as the search closes in. 0 until one has been seen."""
    sizes = _later_half(np.abs(leads[np.isfinite(leads) & (leads != 0)]))
    if not len(sizes):
        return 0.0
    median = float(np.sort(sizes)[(len(sizes) - 1) // 2])
    return float(np.sum(np.minimum(sizes, OUTLIER * median) / len(sizes)))


class _Fit:
    """The duels of one kind, during a fit."""

    def __init__(self, beliefs: Sequence[Belief], kind: Kind, duels: Evidence, stakes: Floats, old: int) -> None:
        """Each duel counts as its `stakes` in wins or defeats. The first `old` of them are about to be settled."""
        self.kind = kind
        self.old = slice(old)
        self._sides = np.array([duels.first.T, duels.second.T])  # by side, knob and duel
        self._against_start = duels.against_start
        self._leads = np.nan_to_num(duels.leads, posinf=1, neginf=-1)
        self._parts = np.array([self._part(belief, knob) for knob, belief in enumerate(beliefs)])
        self._differences = duels.head_starts + self._parts.sum(axis=0)
        expected = np.tanh(self._differences / 2)
        shortfalls = _later_half((expected - self._leads)[duels.against_start])
        self.shortfall = float(shortfalls.sum() / (len(shortfalls) + 1))
        over_start = _later_half((stakes * self._leads)[duels.against_start])
        self.is_wrecked = bool(over_start.sum() < -WRECKED * len(over_start))
        # Draws, rotated seats and scores are less noisy than a coin. One duel is imagined, to begin with.
        squares = duels.weights @ (stakes * (self._leads - expected)) ** 2
        noise = (squares + 1) / (duels.weights @ (stakes * (1 - expected**2)) + 1)
        # A start that loses every game has no noise, and yet shows nothing.
        self._weights = duels.weights * stakes / np.where(duels.against_start, max(noise, PAIR_NOISE), noise)

    def touchiness(self, beliefs: Sequence[Belief]) -> float:
        """How many times dearer a move is than it looked, from 1 up.

        Probes that wreck a bot are even with each other, so no curve shows it. They all lose to the start, though.
        """
        chosen, probes = self._against_start, self._sides[0]
        distances = np.mean([each.distances(probes[knob, chosen]) for knob, each in enumerate(beliefs)], axis=0)
        logits = self._differences[chosen] - PRICES[:, None] * distances
        wins = (1 + self._leads[chosen]) / 2
        evidence = (wins * logits - np.logaddexp(0, logits)) @ self._weights[chosen]
        chances = PRICE_ODDS * relative_likelihoods(evidence)
        price = np.exp(np.average(np.log(PRICES + SLIGHT_PRICE), weights=chances)) - SLIGHT_PRICE
        return max(1.0, float(price) / SLIGHT_PRICE)

    def _part(self, belief: Belief, knob: int) -> Floats:
        first, second = belief.strength(self._sides[:, knob], self.kind)
        return first - second

    def summed(self, belief: Belief, knob: int, duels: slice = slice(None)) -> Floats:
        """One step of Newton's method for a logistic regression."""
        weights, against_start = self._weights[duels], self._against_start[duels]
        halves = self._differences[duels] / 2
        expected = np.tanh(halves)
        surprises = self._leads[duels] - expected
        # Where the curve is flat, a surprise would throw the step far off. The chord's slope keeps it near.
        chords = np.minimum(1, np.abs(surprises)) / np.maximum(1, np.abs(halves))
        slopes = np.maximum(1 - expected**2, np.where(against_start, chords, LEAST_SLOPE))
        precisions = weights * slopes / 4
        pulls = weights * surprises / 2 + precisions * self._parts[knob, duels]
        return belief.summed(Pulls(self._sides[:, knob, duels], pulls, precisions, against_start))

    def update(self, belief: Belief, knob: int) -> None:
        part = self._part(belief, knob)
        self._differences += part - self._parts[knob]
        self._parts[knob] = part


class Model:
    def __init__(self, beliefs: Sequence[Belief], is_solo: bool, edits: Collection[int] = ()) -> None:
        self._beliefs = beliefs
        self._is_solo = is_solo
        nothing, nobody, no_sets = np.empty(0), np.empty(0, bool), np.empty((0, len(beliefs)))
        self._recent = Evidence(no_sets, no_sets, nothing, np.empty(0, int), nobody, nothing, nothing, nobody, nobody)
        self.duels = 0  # that it has been given
        self.level = 0  # the latest
        self.doubts = Doubts(DOUBT, GRAVE_DOUBT, edits)
        self.shortfall = 0.0  # of the latest leads over the start, from those that were expected
        self.is_wrecked = False  # the latest probes lose nearly every duel against the start
        self.touchiness = 1.0  # how many times dearer a move has proved than the knobs' sizes suggested
        self.score_per_logit = 1.0  # in a solo game
        self.fit([])

    def fit(self, news: Sequence[Evidence]) -> None:
        count = sum(map(len, news))
        self.duels += count
        if count > RECENT:
            # At their full weight, so many would show the model's own misfit, and that would read as a contradiction.
            news = [replace(each, weights=each.weights * RECENT / count) for each in news]
        self._recent = Evidence.joined([self._recent, *news])
        self.level = int(self._recent.levels.max(initial=self.level))
        old = max(0, len(self._recent) - RECENT)
        fits = self._fits(old)
        dearest = fits[-1]
        self.shortfall, self.is_wrecked = dearest.shortfall, dearest.is_wrecked
        if not self._is_solo:  # a score tells wrecked sets apart, so the curves show which knob is to blame
            self.touchiness = dearest.touchiness(self._beliefs)
        variances = np.concatenate([each.variances(np.array([each.centre]), each.start) for each in self._beliefs])
        for knob in np.random.default_rng(self.duels).permutation(len(self._beliefs)).tolist():
            belief = self._beliefs[knob]
            belief.prepare()
            sums = belief.with_settled({fit.kind: fit.summed(belief, knob) for fit in fits})
            belief.infer(sums, self.doubts, others=variances.sum() - variances[knob], touchiness=self.touchiness)
            for fit in fits:
                fit.update(belief, knob)
        self._pool_doubts()
        if old:
            for knob, belief in enumerate(self._beliefs):
                belief.settle({fit.kind: fit.summed(belief, knob, fit.old) for fit in fits if fit.old.stop})
            self._recent = self._recent[old:]

    def _pool_doubts(self) -> None:
        """Where one speed misleads about the next for some knobs, that is likely for the other knobs and speeds."""
        before = self.doubts.between_speeds
        after = np.concatenate([belief.misled_by_speeds for belief in self._beliefs])[:, None]
        evidence = np.log(after * MISLED_SHARES / before + (1 - after) * (1 - MISLED_SHARES) / (1 - before)).sum(axis=0)
        pooled = float(np.average(MISLED_SHARES, weights=np.exp(evidence - evidence.max())))
        self.doubts = self.doubts._replace(between_speeds=pooled)

    def latest_probes(self) -> Floats:
        return _later_half(self._recent.first[self._recent.levels == self.level])

    def _fits(self, old: int) -> list[_Fit]:
        recent = self._recent
        lateness = (np.arange(self.duels - len(recent), self.duels) + 1) / max(1, self.duels)
        recent = replace(recent, weights=recent.weights * np.where(recent.failed, lateness**FORGETTING, 1))
        fits = []
        for kind in (Kind(level, is_dear) for level in range(self.level + 1) for is_dear in (False, True)):
            is_of_kind = recent.is_of(kind)
            duels = recent[is_of_kind]
            stakes = np.ones(len(duels))
            if self._is_solo and len(duels):
                usual = usual_lead(recent.leads[recent.is_of(Kind(kind.level))])
                duels, stakes = self._scores_as_wins(kind, duels, usual)
            if kind == Kind(self.level) or duels.weights.any():
                fits.append(_Fit(self._beliefs, kind, duels, stakes, int(is_of_kind[:old].sum())))
        return fits

    def _scores_as_wins(self, kind: Kind, duels: Evidence, usual: float) -> tuple[Evidence, Floats]:
        """With their stakes. A disaster in a cheap duel is one defeat, and in a dear duel as many as it is worth."""
        over_start = max(usual, usual_lead(duels.leads[duels.against_start]))
        usual = usual or over_start / OUTLIER or 1.0
        with np.errstate(over="ignore"):
            leads = np.clip(duels.leads / usual, -LARGEST_LEAD, LARGEST_LEAD)
        largest = OUTLIER * np.where(duels.against_start, np.clip(over_start / usual, 1, LARGEST_LEAD), 1)
        ordinary = np.clip(leads, -largest, largest)
        squashed = np.tanh(leads)
        slope = float((squashed @ ordinary + 1) / (ordinary @ ordinary + 1))
        if not kind.is_dear:
            self.score_per_logit = usual / slope / 2
            return replace(duels, leads=squashed), np.ones(len(duels))
        excess = slope * np.abs(leads - ordinary)
        # Those of self-play are cheap duels too, so they weigh only as far as the disasters make them differ.
        is_repeated = ~duels.against_start
        squares = np.sum(excess[is_repeated] ** 2)
        novelty = float(squares / (squares + np.sum(squashed[is_repeated] ** 2) + 1))
        self.doubts = self.doubts._replace(within_level=max(DOUBT, GRAVE_DOUBT * novelty))
        worth = slope * leads
        wins = np.where(is_repeated, np.clip(worth, -1, 1), squashed)
        stakes = np.where(is_repeated, np.maximum(np.abs(worth), 1), 1 + excess)
        return replace(duels, leads=wins, weights=duels.weights * np.where(is_repeated, novelty**2, 1)), stakes
