"""The default search: duels between mirrored probes, and one model of them all. docs/search.md explains it."""

from dataclasses import replace

import numpy as np

from sim.contract import Floats
from tuning.search.belief import SLIGHT, Belief, Kind
from tuning.search.failures import Failures
from tuning.search.hills import Bot, Hill, first_sizes
from tuning.search.method import DuelMethod, Duels
from tuning.search.model import Evidence, Model
from tuning.search.options import Options
from tuning.search.space import Space

DAMAGE = 1.0  # logits that a short search's probe should cost. Wider ones beat more noise, but tune a damaged bot.
SHORT = 100  # duels a knob. With a larger budget, the damage falls by this power of it:
NARROWING = 0.75
TRUST = 0.45  # of the latest probes' spread: the longest step
GROWTH = 0.1  # of the duels, after which the model is fitted again
DEAR = 0.1  # of the duels, while nothing suggests that self-play misleads
MISFIT = 0.02  # how much the duels of one built set repeat each other
NEEDLESS_CHANGE = 0.25  # what it costs to move a knob that does nothing, as a share of the knobs' mean gain
FAILURE = 2.0  # logits: a set that fails has lost in spite of such a head start
MOST_UNFITTED = 2_000_000  # values, which bounds the memory
PRICES = np.append(0, np.geomspace(1e-4, 1e3, 300))  # a grid, in logits for the longest step


class Mirrored(DuelMethod):
    def __init__(self, space: Space, budget: int = 0) -> None:
        super().__init__(space, budget)
        bot = Bot(len(space.knobs))
        numbers = space.points(space.start), first_sizes(space), space.scaled(space.low), space.scaled(space.high)
        hills = (Hill(start, size, low, high, bot) for start, size, low, high in zip(*numbers, strict=True))
        self.beliefs: list[Belief] = [
            next(hills) if knob.numeric else Options(start, len(knob.options))
            for knob, start in zip(space.knobs, space.start, strict=True)
        ]
        self.model = Model(self.beliefs, space.is_solo)
        self.failures = Failures(space)
        self._news: list[Evidence] = []
        self._told = self._fitted = 0  # duels
        self._finisher = self.points(space.start)  # the latest set whose duel had no failure
        self._recommendation: Floats | None = space.start  # until the next fit
        self._plan_probes()

    def points(self, rows: Floats) -> Floats:
        points = rows.copy()
        points[..., self.space.is_number] = self.space.points(rows)
        return points

    def _plan_probes(self) -> None:
        knobs = len(self.beliefs)
        damage = DAMAGE / (1 + max(self.budget, self._fitted) / knobs / SHORT) ** NARROWING
        for belief in self.beliefs:
            belief.plan_probes(damage, 1 / knobs)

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
        misled = (max(belief.misled for belief in self.beliefs) - self.model.doubt) / (1 - self.model.doubt)
        shortfall = np.clip(self.model.shortfall, 0, 1)
        return float(max(misled, shortfall**2) ** 2)

    def dear_share(self) -> float:
        """Up to twice the usual where one knob claims a large gain, and nearly all under an alarm."""
        claim = min(1, max(0, *(belief.gain(belief.centre) for belief in self.beliefs)))
        return min(1 - 2 * DEAR, DEAR * (1 + claim**2) + self.alarm())

    def tell(self, duels: Duels) -> None:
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
            kinds=np.full(count, duels.kind),
            weights=weights * duels.slope,
            head_starts=np.zeros(count),
            failed=duels.failed[0] | duels.failed[1],
            against_start=np.full(count, duels.against_start),
        )
        is_whole = ~played.failed & ~np.isnan(duels.leads)
        differ = (first != second).any(axis=1)
        found = [played[is_whole & differ]]
        # A set that fails against the start may be a mixture that the search would never recommend.
        if not duels.against_start:
            if self.space.is_solo and duels.kind == Kind.CHEAP:  # a score is dear too, when it is counted in full
                found.append(replace(played, kinds=np.full(count, Kind.DEAR))[np.isfinite(duels.leads) & differ])
            lost = replace(
                played,
                leads=np.full(count, -np.inf),
                kinds=np.full(count, min(duels.kind, Kind.CHEAP)),
                weights=weights,
                head_starts=np.full(count, FAILURE),
            )
            for side, (own, other) in enumerate(((first, second), (second, first))):
                winners = np.where(duels.failed[1 - side, :, None], self._finisher, other)
                found.append(replace(lost, first=own, second=winners)[duels.failed[side]])
        if is_whole.any():
            self._finisher = first[is_whole][-1]
        return list(filter(len, found))

    def fit(self) -> None:
        """Takes in all that it has been told. Else it does so whenever the duels have grown by a share."""
        if self._told > self._fitted:
            self.model.fit(self._news)
            self._news, self._fitted, self._recommendation = [], self._told, None
            self._move_centre()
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
        precisions = [np.ptp(each.probed) / 100 or each.spread() for each in self.beliefs if isinstance(each, Hill)]
        row[is_number] = self.space.tidied(points[is_number], np.array(precisions), self.space.start)
        return row

    def recommend(self) -> Floats:
        """A knob keeps its exact value unless its gain outweighs the chance that it does nothing."""
        if self._recommendation is None:
            best = self.best()
            gains = np.array([belief.gain(point) for belief, point in zip(self.beliefs, best, strict=True)])
            idle = np.array([belief.idle for belief in self.beliefs])
            price = NEEDLESS_CHANGE * (gains.sum() + SLIGHT) / len(gains)
            moved = self.written(best)
            row = np.where(gains * (1 - idle) > idle * price, moved, self.space.start)
            for factors, limit in self.space.constraints:
                if factors @ row > limit:  # a knob had given way to another
                    row = np.where(factors, moved, row)
            self._recommendation = row
        return self._recommendation
