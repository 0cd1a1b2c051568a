"""The default search: mirrored probes sized by their measured cost, small steps, and an average that wants evidence.

Nothing here depends on the budget, so a search that is extended goes on as one long search would. docs/search.md has
the equations.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.evidence import CAUTIOUS, FREE, LIKELY, PLAINLY_REAL, Drift
from tuning.search.method import DuelMethod, State
from tuning.search.noise import Noise
from tuning.search.options import Options
from tuning.search.scales import POWER, UNIT_COST, CommonLevel, KnobScales, cost
from tuning.search.space import Space

# What a probe should cost. Wide probes beat noise, but tune a damaged bot, so it falls as samples come in.
COST, MOST_COST, COST_POWER, EXTRA_KNOBS = 0.42, 0.3, 0.3, 15
WIDEST, LARGEST_SCALE = 0.2, 0.25  # of a range
NARROWEST_CELL = 0.5  # of the gap between two integers
GROWTH = 0.3  # a knob that has surely moved has a scale of at least this share of its move

GAIN, GAIN_DELAY, GAIN_DECAY = 1.7, 300, 0.55
USUAL_KNOBS, FEW_KNOBS_POWER = 26, 0.25  # the noise of the steps costs by the knob, so fewer knobs can take larger ones
STREAK_BOOST, STREAK_MEMORY = 0.12, 0.15
TRUST = 1.5  # widths from where a round was probed: as far as it can take the centre
OVERSHOT, YOUNG = 2.0, 1000  # a factor on a width that shows it was too wide, in so many first samples
AVERAGE_POWER = 3.0  # sample t weighs t to this power
MEMORY = 0.5  # of the samples so far, for everything that is measured
SCOUT_CLIP = 3.0  # deviations

PLAIN, SCOUT, ANCHOR = range(3)  # kinds of duel
LEAN = 0.15  # a plain duel's first side stands this much further out, and its second nearer in
FIRST_SCOUTS, LAST_SCOUTS, SCOUTS_HALVE = 0.18, 0.06, 77  # shares of the duels; samples a knob
ANCHORS, ANCHOR_WEIGHT = 0.04, 0.2

CHEAP = 0.15  # of a dear knob's cost
ACCOUNTED_FOR = 0.15  # of a probe's cost: what the dear knobs are known to make up
CHEAP_NOISE, ALL_NOISE = 2.0, 0.85  # mean squares, in standard errors
FEW_SAMPLES = 60  # until then the standard errors are rough, and moves must be larger to count


class Layout(NamedTuple):
    """A round's random draws that its results are read by."""

    kinds: NDArray[np.int64]
    scouts: NDArray[np.int64]  # their rows
    scouted: NDArray[np.int64]  # and their knobs
    rng: np.random.Generator


class Mirrored(DuelMethod):
    saved = (
        *("centre", "average", "ages", "told", "noise", "streak", "streak_variance", "cost_check", "next_scout"),
        *("stride", "scales", "level", "drift", "options"),
    )

    def __init__(self, space: Space, budget: int = 0) -> None:
        super().__init__(space, budget)
        self._start, count = space.points(space.start), len(space.numbers)
        self.centre, self.average, self.ages = self._start.copy(), self._start.copy(), np.zeros(count)
        self.told, self.next_scout = 0, 0
        self.noise = Noise()
        self.cost_check = np.zeros(2)  # fading sums: the measured cost against the intended one
        self.streak, self.streak_variance = np.zeros(count), np.zeros(count)
        self.scales, self.level, self.drift, self.options = (
            KnobScales(space),
            CommonLevel(),
            Drift(count),
            Options(space),
        )
        self._fit_widths()
        self.stride = self.widths  # the widths that the moves so far were made with

    def restore(self, state: State) -> None:
        super().restore(state)
        self._fit_widths()

    def _fit_widths(self) -> None:
        count, space = max(1, len(self.centre)), self.space
        self._cost = min(MOST_COST, COST * ((count + EXTRA_KNOBS) ** 2 / 2 / (self.told + 200)) ** COST_POWER)
        self._size = (self._cost / UNIT_COST) ** (1 / POWER)  # of a probe, against one of the unit cost
        self._level, self.widths = self.level.estimate() + np.log(self._size), np.empty(0)
        if len(self.centre):
            self.scales.update()
            moves = np.abs(self.average - self._start)
            sure = np.clip(moves / np.sqrt(self.drift.centre[1] + 1e-300) / 1.5 - 1, 0, 1)
            scales = np.minimum(np.hypot(self.scales.working, GROWTH * moves * sure), LARGEST_SCALE * space.span)
            widths = np.minimum(scales * np.exp(self._level) / np.sqrt(count), WIDEST * space.span)
            self.widths = np.maximum(
                widths, np.maximum(NARROWEST_CELL * space.cells(self.centre), 1e-13 * np.abs(self.centre))
            )

    def ask(self, count: int, seed: int, in_play: int) -> State:
        knobs = len(self.centre)
        scouts = LAST_SCOUTS + FIRST_SCOUTS / (1 + self.told / SCOUTS_HALVE / knobs) if knobs else 0
        anchors = ANCHORS * (1 + 400 / (200 + self.told)) * bool(knobs)
        proposal = {
            "draw": np.array([count, seed, self.next_scout, in_play]),
            "shares": np.array([scouts, anchors]),
            "level": np.array(self._level),
            # By side and kind: how many probes from the centre. An anchor is a probe of unit cost against the centre.
            "reaches": np.array([[1 + LEAN, 1, 1 / self._size], [1 - LEAN, 1, 0]]),
            "centre": self.centre,
            "widths": self.widths,
            "scouting": self.scales.scouting() if knobs else np.empty((3, 0)),
            "options": self.options.belief(),
        }
        self.next_scout += len(self._layout(proposal).scouts)
        return proposal

    @staticmethod
    def _layout(proposal: State) -> Layout:
        (count, seed, next_scout, _), (scouts, anchors) = proposal["draw"].tolist(), proposal["shares"]
        rng = np.random.default_rng(seed)
        draws = rng.random(count)
        kinds = np.where(draws < scouts, SCOUT, np.where(draws > 1 - anchors, ANCHOR, PLAIN))
        rows = np.flatnonzero(kinds == SCOUT)
        return Layout(kinds, rows, (next_scout + np.arange(len(rows))) // 2 % max(1, len(proposal["centre"])), rng)

    def duels(self, proposal: State) -> tuple[Floats, Floats]:
        space, centre, widths = self.space, proposal["centre"], proposal["widths"]
        kinds, scouts, scouted, rng = self._layout(proposal)
        shape, half_cell = (len(kinds), len(centre)), space.cells(centre) / 2
        signs, rounding = rng.integers(0, 2, shape, np.int8) * 2 - 1, np.full(shape, 0.5)
        # An integer cannot be probed by less than a step, so one that is touchy is probed less often.
        coarse, probes = widths <= half_cell, np.maximum(widths, half_cell) * signs
        if space.whole.any():
            probes *= (probed := rng.random(shape) * half_cell < widths)
            rounding = np.where(probed, rng.random(shape), 0.5)
        reaches = proposal["reaches"][:, kinds, None] * [[[1.0]], [[-1.0]]]
        points = centre + (np.where(coarse, [[[1.0]], [[-1.0]]], reaches) if coarse.any() else reaches) * probes
        moves = np.maximum(KnobScales.scout_moves(proposal["scouting"], scouted, rng), 2 * half_cell[scouted])
        sides = 1 - 2 * ((proposal["draw"][2] + np.arange(len(scouts))) % 2)
        points[:, scouts, scouted] = centre[scouted] + sides * moves, centre[scouted]
        rounding[scouts, scouted] = 0.5
        rows = space.unscaled(points, rounding)
        if not space.is_number.all():
            numbers, rows = rows, np.empty((2, len(kinds), len(space.knobs)))
            rows[:, :, space.is_number] = numbers
            rows[:, :, ~space.is_number] = Options.draw(proposal["options"], len(kinds), rng)
        return rows[0], rows[1]

    def tell(self, proposal: State, first: Floats, second: Floats, leads: Floats) -> None:
        space, (kinds, scouts, scouted, _) = self.space, self._layout(proposal)
        self.told, self.ages = self.told + len(leads), self.ages + len(leads)
        fade, known = np.exp(-len(leads) / (MEMORY * self.told + 200)), ~np.isnan(leads)
        self.noise.learn(leads[kinds == PLAIN], fade)  # a scout's lead can be a thousand times theirs
        leads = self.noise.in_deviations(leads)
        leads = np.where(kinds == PLAIN, leads, np.clip(leads, -SCOUT_CLIP, SCOUT_CLIP))
        expected = np.subtract(*cost(proposal["reaches"] * self._size))  # by kind: what the lean should cost
        lean_costs = np.where(kinds == PLAIN, self.noise.lean_cost(expected[PLAIN]), expected[kinds])
        surprises = np.where(known, leads + lean_costs, 0)
        if not space.is_number.all():
            self.options.learn(first[:, ~space.is_number], second[:, ~space.is_number], surprises, np.sqrt(fade))
        if len(self.centre):
            probes = (space.points(first) - space.points(second)) / 2
            self.scales.learn(scouted, 2 * probes[scouts, scouted] * known[scouts], leads[scouts], fade)
            counts, totals = (np.bincount(kinds, each, 3).astype(float) for each in (known, leads))
            self.level.learn(float(proposal["level"]), proposal["reaches"], counts, totals, fade)
            self.cost_check = fade * self.cost_check + [-totals @ expected, counts @ expected**2]
            probes[scouts, scouted] = 0
            # An anchor's probe is too wide to say much about the centre.
            weights = known * np.array([1, 1, ANCHOR_WEIGHT * min(1, (2 * self._size) ** 2)])[kinds]
            self._step(proposal, (weights * surprises) @ probes, weights**2 @ probes**2, len(leads))
        self._fit_widths()
        self._take_back()

    def _take_back(self) -> None:
        """Steps taken while a knob's probes were far too wide shrink with those probes, unless plainly real."""
        allowed = np.minimum(self.stride, OVERSHOT * self.widths)
        doubtful = (self.centre - self._start) ** 2 < PLAINLY_REAL**2 * self.drift.centre[LIKELY]
        shares = np.where(doubtful & (self.ages < YOUNG), allowed / self.stride, 1)
        self.stride = np.maximum(allowed, self.widths)
        self.centre = self._start + shares * (self.centre - self._start)
        self.average = self._start + shares * (self.average - self._start)
        self.drift.shrink(shares)

    def _step(self, proposal: State, slopes: Floats, variances: Floats, count: int) -> None:
        widths, knobs = proposal["widths"], len(self.centre)
        fade = np.exp(-count / (STREAK_MEMORY * self.told + 100))
        self.streak = fade * self.streak + slopes / widths
        self.streak_variance = fade**2 * self.streak_variance + variances / widths**2
        streaks = np.clip(np.abs(self.streak) / np.sqrt(self.streak_variance + 1e-300) - 1, 0, 3)
        boldness = max(1, USUAL_KNOBS / knobs) ** FEW_KNOBS_POWER
        # Results come late, and a gain that is too high for that delay would swing the centre to and fro.
        gains = np.minimum(
            GAIN * boldness * (self.ages + GAIN_DELAY) ** -GAIN_DECAY, knobs / (2 * self._cost * proposal["draw"][3])
        )
        gains *= 1 + STREAK_BOOST * boldness**3 * streaks
        reach = TRUST * np.maximum(widths, self.space.cells(self.centre) / 2)
        low, high = (
            np.minimum(self.centre, proposal["centre"] - reach),
            np.maximum(self.centre, proposal["centre"] + reach),
        )
        self.centre = self.space.inside(np.clip(self.centre + gains * slopes, low, high))
        weights = 1 - (1 - count / self.ages) ** (1 + AVERAGE_POWER)
        self.average = self.space.inside(self.average + weights * (self.centre - self.average))
        self.drift.step(4 * gains * count * self._knob_costs(), gains**2 * variances, weights)

    def _least_costs(self) -> Floats:
        return UNIT_COST * (self.widths / self.scales.measured / np.exp(self.scales.doubt)) ** 2

    def _knob_costs(self) -> Floats:
        """Each knob's part of a probe's cost: the likely one, one that errs low, and none."""
        parts = (self.widths / self.scales.measured) ** 2
        parts = np.minimum(parts / np.median(parts), 1.5)
        parts *= self._cost / parts.sum()
        confirmed = np.clip((self.cost_check[0] + 3) / (self.cost_check[1] + 6), 0, 1)
        return np.array([0.7 * parts, np.minimum(2 * self._least_costs(), confirmed * parts), 0 * parts])

    def _idle(self, moves: Floats) -> NDArray[np.bool_]:
        """Many weak knobs look idle one by one, and together are worth much. So it takes others that plainly matter."""
        costs, scores = self._least_costs(), self.drift.scores(moves)
        cheap = costs < CHEAP * np.quantile(costs, 0.8)
        plain = costs.sum() > ACCOUNTED_FOR * self._cost or np.median(scores[CAUTIOUS][~cheap]) > PLAINLY_REAL
        group = self.drift.only_noise(moves, cheap & plain & ~self.scales.seen_to_cost(), FREE, CHEAP_NOISE)
        # A dull knob that has found its place has moved less than a free walk would have.
        return (group | (cheap & (np.abs(moves) < self.widths))) & (scores[CAUTIOUS] < PLAINLY_REAL)

    def _recommendation(self, may_be_all_noise: bool) -> Floats:
        row, moves = self.space.start.copy(), self.average - self._start
        row[~self.space.is_number] = self.options.recommend()
        if len(moves):
            idle = self._idle(moves)
            noise = ALL_NOISE + FEW_SAMPLES / (len(moves) * max(1, self.told))
            idle |= self.drift.only_noise(moves, np.full(len(moves), may_be_all_noise), CAUTIOUS, noise)
            point = self._start + moves * self.drift.believed_shares(moves) * ~idle
            row[self.space.is_number] = self.space.tidied(point, self.widths / 10)
        return row

    def recommend(self) -> Floats:
        return self._recommendation(may_be_all_noise=False)

    def conclude(self, gain_was_seen: bool) -> Floats:
        return self._recommendation(may_be_all_noise=not gain_was_seen)

    def spreads(self) -> Floats:
        return np.sqrt(self.drift.average[CAUTIOUS])

    def distance(self, row: Floats, other: Floats) -> float:
        gaps = (self.space.points(row) - self.space.points(other)) / self.widths
        return float(np.sqrt(np.mean(gaps**2))) if len(gaps) else 0.0

    def restart_at(self, row: Floats) -> None:
        self.centre, self.average = self.space.points(row).copy(), self.space.points(row).copy()
        self.ages, self.streak, self.drift = 0 * self.ages, 0 * self.streak, Drift(len(self.centre))
        self.options, self.noise = Options(self.space), Noise()
        self._fit_widths()

    def inherit(self, state: State, before: Space, most_samples: float) -> None:
        """Its widths and its pace. The values come by way of the start."""
        places = {(knob.name, knob.log): place for place, knob in enumerate(before.numbers)}
        pairs = [
            (own, places[knob.name, knob.log])
            for own, knob in enumerate(self.space.numbers)
            if (knob.name, knob.log) in places
        ]
        if pairs:
            new, old = np.array(pairs).T
            self.told = int(min(most_samples, state["told"].item()))
            trust = self.told / max(1, state["told"].item())
            self.ages[new] = np.minimum(state["ages"][old], most_samples)
            self.scales.guesses[new] = state["scales.guesses"][old]
            self.scales.evidence[:, new] = np.sqrt(trust) * state["scales.evidence"][:, old]
            self.level.evidence = trust * state["level.evidence"]
            self._fit_widths()
            self.stride = self.widths

    def take_over(self, other: "Mirrored") -> None:
        """Go on where a search of fewer or other knobs stands, from the same start."""
        self.inherit(other.state(), other.space, np.inf)
        self.noise, places = other.noise, {knob.name: at for at, knob in enumerate(other.space.numbers)}
        for own, knob in enumerate(self.space.numbers):
            if self.ages[own]:
                old = places[knob.name]
                self.centre[own], self.average[own] = other.centre[old], other.average[old]
                for name in Drift.saved:
                    getattr(self.drift, name)[..., own] = getattr(other.drift, name)[..., old]
        self.centre, self.average = self.space.inside(self.centre), self.space.inside(self.average)
        if [knob for knob in self.space.knobs if not knob.numeric] == [
            knob for knob in other.space.knobs if not knob.numeric
        ]:
            self.options.restore(other.options.state())
        self._fit_widths()
