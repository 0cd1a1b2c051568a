"""The default search: duels between mirrored probes, and one model of them all. docs/search.md explains it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.belief import NEGLIGIBLE, SLIGHT, Belief, Options
from tuning.search.failures import Failures
from tuning.search.hills import Bot, Hill, first_sizes
from tuning.search.method import DuelMethod, Duels
from tuning.search.model import Evidence, Model
from tuning.search.space import Space

DAMAGE = 0.8  # logits that a short search's probe should cost. Wider ones beat more noise, but tune a damaged bot.
SHORT = 80  # duels a knob, beyond which a search is no longer short
TRUST = 0.7  # of the latest probes' spread: the longest step
GROWTH = 0.1  # of the duels, after which the model is fitted again
DEAR = 0.1  # of the duels, while nothing suggests that self-play misleads
MISFIT = 0.02  # how much the duels of one built set repeat each other
MAYBE_IDLE = 0.2  # the chance from which a knob may stay at its start
TIDINESS = 0.16  # of the gain: the most that is given up to leave such knobs alone
LUCKY_GAIN = 160  # logits, over the duels: nor more than this, which is what luck lends to idle knobs
FAILURE = 2.0  # logits: a set that fails has lost in spite of such a head start
MOST_UNFITTED = 2_000_000  # values, which bounds the memory
PRICES = np.append(0, np.geomspace(1e-4, 1e3, 300))  # a grid, in logits for the longest step


class Mirrored(DuelMethod):
    def __init__(self, space: Space, budget: int = 0, edits: Collection[int] = ()) -> None:
        """`edits` are the levels that follow an edit of the bot."""
        super().__init__(space, budget)
        bot = Bot(len(space.knobs))
        numbers = space.points(space.start), first_sizes(space), space.scaled(space.low), space.scaled(space.high)
        hills = (Hill(start, size, low, high, bot) for start, size, low, high in zip(*numbers, strict=True))
        self.beliefs: list[Belief] = [
            next(hills) if knob.numeric else Options(start, len(knob.options))
            for knob, start in zip(space.knobs, space.start, strict=True)
        ]
        self.model = Model(self.beliefs, space.is_solo, edits)
        self.failures = Failures(space)
        self._news: list[Evidence] = []
        self._level = 0
        self._told = self._fitted = 0  # duels of that level
        self._recommendation = space.start
        self._plan_probes()

    def points(self, rows: Floats) -> Floats:
        points = rows.copy()
        points[..., self.space.is_number] = self.space.points(rows)
        return points

    def plan_for(self, budget: int) -> None:
        """Of duels. Only the probes depend on it, so the same log gives the same model under any budget."""
        self.budget = budget
        self._plan_probes()

    def _plan_probes(self) -> None:
        knobs = len(self.beliefs)
        damage = DAMAGE / np.sqrt(1 + max(self.budget, self._fitted) / knobs / SHORT)
        for belief in self.beliefs:
            belief.plan_probes(damage, 1 / knobs, self.model.touchiness)

    def ask(self, count: int, seed: int) -> tuple[Floats, Floats]:
        """In each duel, every knob goes up on one side and down on the other."""
        rng = np.random.default_rng(seed)
        signs = rng.choice([-1, 1], (count, len(self.beliefs)))
        luck = np.array([signs, -signs]) * rng.random((2, *signs.shape))
        rows = np.stack([belief.probes(luck[..., knob]) for knob, belief in enumerate(self.beliefs)], axis=-1)
        numbers = rows[..., self.space.is_number]
        rows[..., self.space.is_number] = self.space.unscaled(numbers, rng.random(numbers.shape))
        is_cautious = rng.random((count, 1)) >= DEAR  # the rest find out whether it still hangs there
        first, second = np.where(is_cautious, np.clip(rows, *self.failures.short_of_hangs()), rows)
        return first, second

    def alarm(self) -> float:
        """From 0 to 1: how plainly the dear duels contradict the cheap ones, for one knob or in all."""
        doubt = self.model.doubts.within_level
        misled = (max(belief.misled for belief in self.beliefs) - doubt) / (1 - doubt)
        if self.space.is_solo and not self.model.is_wrecked:  # then its self-play, which is dear too, says more
            misled = 0
        shortfall = np.clip(self.model.shortfall, 0, 1)
        return float(max(misled, shortfall**2) ** 2)

    def dear_share(self) -> float:
        """Up to twice the usual where one knob claims a large gain, and nearly all under an alarm."""
        claim = min(1, max(0, *(belief.gain(belief.centre) for belief in self.beliefs)))
        return min(1 - 2 * DEAR, DEAR * (1 + claim**2) + self.alarm())

    def tell(self, duels: Duels) -> None:
        if duels.kind.level != self._level:
            self.fit()
            self._level, self._told, self._fitted = duels.kind.level, 0, 0
        self._news += self._evidence(duels)
        self.failures.note(duels)
        self._told += len(duels.leads)
        knobs = len(self.beliefs)
        if self._told - self._fitted >= min(GROWTH * (self._fitted + knobs), MOST_UNFITTED / knobs):
            self.fit()

    def _evidence(self, duels: Duels) -> list[Evidence]:
        count = len(duels.leads)
        first, second = self.points(np.array([duels.first, duels.second]))
        weights = np.full(count, 1 / (1 + MISFIT * duels.repeats))
        played = Evidence(
            first,
            second,
            leads=duels.leads / duels.slope,
            levels=np.full(count, duels.kind.level),
            is_dear=np.full(count, duels.kind.is_dear),
            weights=weights * duels.slope,
            head_starts=np.zeros(count),
            failed=duels.failed[0] | duels.failed[1],
            against_start=np.full(count, duels.against_start),
        )
        differ = (first != second).any(axis=1)
        found = [played[differ & ~played.failed & ~np.isnan(duels.leads)]]
        # A set that fails against the start may be a mixture that the search would never recommend.
        if not duels.against_start:
            if self.space.is_solo and not duels.kind.is_dear:  # a score is dear too, when it is counted in full
                found.append(replace(played, is_dear=np.full(count, True))[differ & np.isfinite(duels.leads)])
            # A set that fails has lost to the centre. If both do, the centre may be over the edge itself.
            centre = np.array([belief.centre for belief in self.beliefs])
            lost = replace(
                played,
                second=np.where((duels.failed[0] & duels.failed[1])[:, None], self.points(self.space.start), centre),
                leads=np.full(count, -np.inf),
                is_dear=np.full(count, False),
                weights=weights,
                head_starts=np.full(count, FAILURE),
            )
            for side, failed in zip((first, second), duels.failed, strict=True):
                found.append(replace(lost, first=side)[failed])
        return list(filter(len, found))

    def fit(self) -> None:
        """Takes in all that it has been told. Else it does so whenever the duels have grown by a share."""
        if self._told > self._fitted:
            self.model.fit(self._news)
            self._news, self._fitted = [], self._told
            self._move_centre()
            self._recommend()
            self._plan_probes()

    def _move_centre(self) -> None:
        """To the top of each expected curve, but no further than the latest probes have looked, nor games finished."""
        probes = self.model.latest_probes()
        lowest, highest = self.points(self.failures.finished)
        candidates = []
        for knob, belief in enumerate(self.beliefs):
            spread = np.sqrt(np.mean((probes[:, knob] - belief.centre) ** 2)) if len(probes) else 0.0
            ends = np.clip(belief.centre + TRUST * spread * np.array([-1, 1]), lowest[knob], highest[knob])
            candidates.append(belief.within(*ends))
        strengths = [belief.strength(places) for belief, places in zip(self.beliefs, candidates, strict=True)]
        for factors, limit in self.space.constraints:
            self._charge_for(factors, limit, candidates, strengths)
        for belief, places, each in zip(self.beliefs, candidates, strengths, strict=True):
            belief.centre = float(places[np.argmax(each)])

    def _charge_for(self, factors: Floats, limit: float, candidates: list[Floats], strengths: list[Floats]) -> None:
        """Takes from the strengths the lowest price at which the best values keep a constraint: Lagrange's method."""
        uses = {
            knob: factors[knob] * (np.exp(candidates[knob]) if self.space.knobs[knob].log else candidates[knob])
            for knob in np.flatnonzero(factors).tolist()
        }
        prices = PRICES / (max(map(np.ptp, uses.values())) or 1)
        used = sum(use[np.argmax(strengths[knob] - prices[:, None] * use, axis=1)] for knob, use in uses.items())
        price = prices[np.argmax(used <= max(limit, np.min(used)))]
        for knob, use in uses.items():
            strengths[knob] = strengths[knob] - price * use

    def best(self) -> Floats:
        """The centre's points, with each whole number at the better of its neighbours."""
        found = np.array([belief.centre for belief in self.beliefs])
        for place, (knob, belief) in enumerate(zip(self.space.knobs, self.beliefs, strict=True)):
            if knob.kind == "int":
                value = np.exp(belief.centre) if knob.log else belief.centre
                neighbours = np.clip([np.floor(value), np.ceil(value)], knob.low, knob.high)
                points = np.log(neighbours) if knob.log else neighbours
                found[place] = points[np.argmax(belief.strength(points))]
        return found

    def written(self, points: Floats) -> Floats:
        """As a row, with no more digits than matter."""
        row, is_number = points.copy(), self.space.is_number
        precisions = [each.spread() / 10 for each in self.beliefs if isinstance(each, Hill)]
        row[is_number] = self.space.tidied(points[is_number], np.array(precisions), self.space.start)
        return row

    def _recommend(self) -> None:
        """A knob that stays at its start is probed there too, so the others are tuned to go with that value."""
        best = self.best()
        moved = self.written(best)
        row = np.where(self._is_worth_moving(best), moved, self.space.start)
        for factors, limit in self.space.constraints:
            if factors @ row > limit:  # a knob had given way to another
                row = np.where(factors, moved, row)
        for belief, stays in zip(self.beliefs, row == self.space.start, strict=True):
            if stays:
                belief.centre = belief.start
        self._recommendation = row

    def _is_worth_moving(self, points: Floats) -> NDArray[np.bool_]:
        """By knob. Those that may do nothing are left alone, the least promising first, while that costs little."""
        gains = np.array([belief.gain(point) for belief, point in zip(self.beliefs, points, strict=True)])
        idle = np.array([belief.idle for belief in self.beliefs])
        # In a short search, a knob that does a little looks just like one that does nothing.
        length = self.model.duels / (self.model.duels + SHORT * len(gains))
        allowance = length**3 * min(TIDINESS * (gains.sum() + SLIGHT), LUCKY_GAIN / (self.model.duels + 1))
        is_worth_it = gains > 0
        for knob in np.argsort(gains / (idle + NEGLIGIBLE)):
            if idle[knob] > MAYBE_IDLE and 0 < gains[knob] <= allowance:
                is_worth_it[knob] = False
                allowance -= gains[knob]
        return is_worth_it

    def has_found_nothing(self) -> bool:
        """Games that are all drawn still tilt a curve by a hair."""
        gains = (belief.gain(point) for belief, point in zip(self.beliefs, self.best(), strict=True))
        return sum(gains) < SLIGHT / 10

    def recommend(self) -> Floats:
        return self._recommendation
