"""The default search: duels between mirrored probes, small steps towards the winners, and an average of the way.

Nothing here depends on the budget, so a search that is extended goes on as one long search would. docs/search.md
explains it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.evidence import Evidence, Pushes
from tuning.search.method import DuelMethod, State
from tuning.search.noise import PLAIN_WIN, Noise
from tuning.search.options import Options
from tuning.search.ranging import Ranging
from tuning.search.scales import Scales, cost, first_guesses
from tuning.search.space import Space

SETTLING = 40  # samples a knob, after which steps, probes and scouts begin to shrink
WIDTH = 0.8  # of the first probes, in scales. Wider ones beat more noise, but tune a damaged bot.
WIDEST = 0.2  # of a range, so that probes are not cut off by its ends. Scouts go twice as far.
GAIN = 0.05  # the first steps, in probe widths for a lead of one deviation
AVERAGE_POWER = 3.0  # sample t weighs t to this power, so that the way there is soon forgotten
SCOUTS = 0.3  # of the first duels. Half of them measure one knob's scale, and half the common level.
RISKY = 2.0  # the boldness of the disasters' pushes on a knob that causes them: two standard errors
NARROWER = 5  # the factor on the scale of a knob whose probes wreck the bot

NO_SCOUT = -1


class Probing(NamedTuple):
    """What a round's duels are drawn from. Arrays are by knob."""

    duels: int
    seed: int
    in_play: int
    scout_share: float
    level: float
    centre: Floats
    widths: Floats
    level_moves: Floats  # of a scout that moves every knob
    scout_moves: Floats
    options: Floats

    def scouts(self) -> NDArray[np.int64]:
        """By duel: the knob that it scouts, the number of knobs for all of them, or NO_SCOUT."""
        rng = np.random.default_rng([self.seed, 1])
        knobs = len(self.centre)
        if not knobs:
            return np.full(self.duels, NO_SCOUT)
        scouted = np.minimum(rng.integers(2 * knobs, size=self.duels), knobs)
        return np.where(rng.random(self.duels) < self.scout_share, scouted, NO_SCOUT)


class Mirrored(DuelMethod):
    saved = (
        "origin",
        "centre",
        "average",
        "ages",
        "told",
        "noise",
        "scales",
        "evidence",
        "pushes",
        "risks",
        "options",
        "ranging",
    )

    def __init__(self, space: Space, budget: int = 0) -> None:
        super().__init__(space, budget)
        guesses = np.minimum(first_guesses(space), 2 * WIDEST * space.span)
        self.scales = Scales(np.maximum(guesses, space.cells(space.points(space.start))))
        self.ranging = Ranging(len(guesses))
        self.told = 0.0  # samples
        self.restart_at(space.start)

    def restart_at(self, row: Floats) -> None:
        self.origin = row.copy()
        self.centre = self.space.points(row)
        self.average = self.centre.copy()
        self.ages = np.zeros(len(self.centre))  # samples, by knob: one may join a search that is under way
        self.noise = Noise()
        self.evidence = Evidence(len(self.centre))
        self.pushes = Pushes(len(self.centre))
        self.risks = Pushes(len(self.centre))  # by disasters alone
        self.options = Options(self.space, row)

    def _pace(self, samples: Floats | float) -> Floats:
        """From 1 downwards. Steps and scouts follow it, and probes its root, as Kiefer and Wolfowitz's do."""
        return 1 / np.sqrt(1 + np.asarray(samples) / (SETTLING * len(self.space.knobs)))

    def _bounded(self, moves: Floats, least: float, most: float) -> Floats:
        """Between that many steps of an integer and that share of the range."""
        smallest = np.maximum(least * self.space.cells(self.centre), 1e-13 * np.abs(self.centre))
        return np.maximum(np.minimum(moves, most * self.space.span), smallest)

    def _widths(self, scales: Floats) -> Floats:
        """Each knob has an equal part of a probe's cost."""
        widths = WIDTH * scales / np.sqrt(max(1, len(scales))) * np.sqrt(self._pace(self.ages))
        return self._bounded(widths, 0.5, WIDEST)

    @property
    def widths(self) -> Floats:
        return self._widths(self.scales.to_probe())

    def opening(self, seed: int) -> Floats:
        moves = self.ranging.moves(np.random.default_rng(seed))
        rows = np.tile(self.origin, (len(moves), 1))
        probes = self.space.unscaled(self.centre + moves * self.widths)
        rows[:, self.space.is_number] = np.where(moves, probes, self.origin[self.space.is_number])
        return rows

    def tell_opening(self, leads: Floats) -> None:
        too_wide = self.ranging.learn(leads)
        narrower = np.maximum(self.scales.guesses / NARROWER, self.space.cells(self.centre))
        self.scales.guesses = np.where(too_wide, narrower, self.scales.guesses)

    def ask(self, count: int, seed: int, in_play: int) -> State:
        scales = self.scales.to_probe()
        far_scales = self.scales.to_scout(np.random.default_rng([seed, 2]))
        probing = Probing(
            count,
            seed,
            in_play,
            scout_share=float(SCOUTS * self._pace(self.told)) if len(scales) else 0.0,
            level=self.scales.level(),
            centre=self.centre,
            widths=self._widths(scales),
            level_moves=self._bounded(scales / np.sqrt(max(1, len(scales))), 0.5, 2 * WIDEST),
            scout_moves=self._bounded(far_scales, 1, 2 * WIDEST),
            options=self.options.belief(),
        )
        return {name: np.asarray(part) for name, part in probing._asdict().items()}

    @staticmethod
    def _probing(proposal: State) -> Probing:
        return Probing._make(
            proposal[name] if proposal[name].ndim else proposal[name].item() for name in Probing._fields
        )

    def duels(self, proposal: State) -> tuple[Floats, Floats]:
        space, probing = self.space, self._probing(proposal)
        rng = np.random.default_rng(probing.seed)
        shape = probing.duels, len(probing.centre)
        signs = rng.integers(0, 2, shape, np.int8) * 2 - 1
        first = probing.centre + signs * probing.widths
        second = probing.centre - signs * probing.widths
        # In a scout, the second side has the scouted knobs at the centre, and the first has them far out.
        scouts = probing.scouts()
        rows, knobs = np.nonzero(_is_scouted(scouts, shape[1]))
        moves = np.where(scouts[rows] == knobs, probing.scout_moves[knobs], probing.level_moves[knobs])
        first[rows, knobs] = probing.centre[knobs] + signs[rows, knobs] * moves
        second[rows, knobs] = probing.centre[knobs]
        numbers = space.unscaled(np.array([first, second]), rng.random(shape) if space.whole.any() else 0.5)
        sides = np.empty((2, probing.duels, len(space.knobs)))
        sides[:, :, space.is_number] = numbers
        sides[:, :, ~space.is_number] = Options.draw(probing.options, probing.duels, rng)
        return sides[0], sides[1]

    def tell(self, proposal: State, first: Floats, second: Floats, leads: Floats) -> None:
        space, probing = self.space, self._probing(proposal)
        scouts = probing.scouts()
        is_scout = scouts != NO_SCOUT
        repeated = leads.reshape(len(first), -1)
        fade = float(np.exp(-leads.size / (self.told + SETTLING * len(space.knobs))))
        deviation = self.noise.deviation
        self.noise.learn(repeated[~is_scout], fade)  # a scout's lead can be a thousand times theirs
        if deviation:
            self.evidence.rescale(min(self.noise.deviation / deviation, 1e10))
        results = np.sum(~np.isnan(repeated), axis=1)
        weights = self.noise.worth(results)

        def by_duel(scaled: Floats) -> Floats:
            means = scaled.sum(axis=1) / np.maximum(results, 1)
            return np.where(is_scout, np.clip(means, -PLAIN_WIN, PLAIN_WIN), means)

        leads = by_duel(self.noise.in_deviations(repeated))
        self.told += float(weights.sum())

        probes = (space.points(first) - space.points(second)) / 2
        is_scouted = _is_scouted(scouts, len(self.centre))
        sizes = np.sum(is_scouted * np.abs(2 * probes) / self.scales.guesses, axis=1)
        sizes[scouts == len(self.centre)] = np.exp(probing.level)
        self.scales.learn(scouts[is_scout], sizes[is_scout], leads[is_scout], weights[is_scout], fade)

        expected = -cost(np.ones(1)) * is_scout
        surprises = leads - expected
        full_surprises = by_duel(self.noise.in_full(repeated)) - expected
        self.options.learn(first[:, ~space.is_number], second[:, ~space.is_number], full_surprises, weights, fade)
        probes[is_scouted] = 0  # too far out to say anything of the centre
        disasters = ~is_scout * np.sign(self.noise.disasters(repeated).sum(axis=1))
        self.risks.learn(disasters[:, None] * np.sign(probes))
        # For a knob that disasters depend on, they count in full. For the others they are only noise.
        is_risky = self.risks.boldness() > RISKY
        pushes = weights[:, None] * np.where(is_risky, full_surprises[:, None], surprises[:, None]) * probes
        slopes = pushes.sum(axis=0)
        self.evidence.learn(probing.centre - space.points(self.origin), weights @ probes**2, slopes)
        self.pushes.learn(pushes)
        if weights.any():
            self._step(probing, slopes, float(weights.sum()))

    def _step(self, probing: Probing, slopes: Floats, samples: float) -> None:
        self.ages = self.ages + samples
        gains = GAIN * self.pushes.boldness() * self._pace(self.ages)
        # Results come late, and a gain that is too high for that delay would swing the centre to and fro.
        gains = np.minimum(gains, len(slopes) / WIDTH**2 / probing.in_play)
        # A round knows nothing beyond its own probes, so it takes the centre no further.
        low = np.minimum(self.centre, probing.centre - probing.widths)
        high = np.maximum(self.centre, probing.centre + probing.widths)
        self.centre = self.space.inside(np.clip(self.centre + gains * slopes, low, high))
        share = 1 - (1 - samples / self.ages) ** (1 + AVERAGE_POWER)
        self.average = self.space.inside(self.average + share * (self.centre - self.average))

    def recommend(self) -> Floats:
        space = self.space
        origin = self.space.points(self.origin)
        row = self.origin.copy()
        row[~space.is_number] = self.options.recommend()
        shares = np.where(self.pushes.are_plain(), 1, self.evidence.shares(self.scales))
        point = origin + shares * (self.average - origin)
        row[space.is_number] = space.tidied(point, self.widths / 10, self.origin)
        return row

    def spreads(self) -> Floats:
        return self.evidence.spreads(self.scales.to_probe())

    def distance(self, row: Floats, other: Floats) -> float:
        gaps = (self.space.points(row) - self.space.points(other)) / self.widths
        return float(np.sqrt(np.mean(gaps**2))) if len(gaps) else 0.0

    def inherit(self, state: State, before: Space, most_samples: float) -> None:
        """Its scales and its pace. The values come by way of the start."""
        new, old = _shared_numbers(self.space, before)
        if not new:
            return
        self.told = min(most_samples, state["told"].item())
        trust = self.told / max(1, state["told"].item())
        self.ages[new] = np.minimum(state["ages"][old], most_samples)
        self.scales.guesses[new] = state["scales.guesses"][old]
        self.scales.evidence[[*new, -1]] = np.sqrt(trust) * state["scales.evidence"][[*old, -1]]

    def take_over(self, other: "Mirrored") -> None:
        """Go on where a search of fewer or other knobs stands, from the same start."""
        self.inherit(other.state(), other.space, np.inf)
        new, old = _shared_numbers(self.space, other.space)
        self.centre[new] = other.centre[old]
        self.average[new] = other.average[old]
        self.centre = self.space.inside(self.centre)
        self.average = self.space.inside(self.average)
        for name in Evidence.saved:
            getattr(self.evidence, name)[new] = getattr(other.evidence, name)[old]
        self.pushes.sums[:, new] = other.pushes.sums[:, old]
        self.risks.sums[:, new] = other.risks.sums[:, old]
        self.noise = other.noise
        if self.space.options == other.space.options:
            self.options.restore(other.options.state())


def _is_scouted(scouts: NDArray[np.int64], knobs: int) -> NDArray[np.bool_]:
    """By duel and knob."""
    return (scouts[:, None] == np.arange(knobs)) | (scouts[:, None] == knobs)


def _shared_numbers(space: Space, before: Space) -> tuple[list[int], list[int]]:
    """Their places in each."""
    earlier = {(knob.name, knob.log): place for place, knob in enumerate(before.numbers)}
    places = {new: earlier[key] for new, knob in enumerate(space.numbers) if (key := (knob.name, knob.log)) in earlier}
    return list(places), list(places.values())
