"""Measurements outside a study: one set against another, and strength along one knob."""

from collections.abc import Sequence

import numpy as np

from params.errors import InputError
from params.schema import Knob, Schema, Value, Values, as_text
from sim.contract import Player, Target
from tuning.judge.matches import judged, objections
from tuning.judge.results import Comparison, Interval, Measure, ScanPoint, SequentialTest
from tuning.judge.statistics import log_likelihood_ratio, wald_bounds
from tuning.playing.arena import Arena, Ongoing
from tuning.playing.matches import Match, Played, games_per_sample, rotations
from tuning.playing.seeds import SeedStream

SPRT_ERROR = 0.05  # of each kind
SPRT_FEWEST_SAMPLES = 16


def samples_in(target: Target, games: int, seeds: SeedStream) -> int:
    """A game that would only repeat an earlier one is not played."""
    return max(1, min(games // games_per_sample(target), seeds.distinct if target.deterministic else games))


def match_of(target: Target, first: Player, second: Player, effort: str, games: int, seed: int) -> Match:
    seeds = SeedStream("compare", seed, starts=target.starts)
    return Match(first, second, effort, seeds.take(samples_in(target, games, seeds)))


class Comparing:
    """One player against another. With `bounds` in Elo, a sequential test decides when to stop."""

    def __init__(
        self,
        arena: Arena,
        players: Sequence[Player],
        effort: str,
        games: int,
        seed: int,
        bounds: tuple[float, float] | None = None,
    ) -> None:
        self._arena, self._target = arena, arena.target
        self._effort = effort
        self._bounds = bounds
        match = match_of(self._target, players[0], players[1], effort, games, seed)
        if bounds:  # the test takes every sample for a new one
            match = match.part(0, self._target.starts or len(match.seeds))
        self.games = len(match.seeds) * games_per_sample(self._target)
        self._ongoing = Ongoing(arena, [match])
        self.played: list[Played] = []  # the one match behind the latest result

    def result(self) -> Comparison:
        if not self._bounds:
            return self._judged(*self._ongoing.result())
        parts: list[Played] = []
        for (part,) in self._ongoing.parts():
            parts.append(part)
            played = Played.joined(parts)
            if len(played.seeds) >= SPRT_FEWEST_SAMPLES and self._test(played, *self._bounds).accepted:
                break
        return self._judged(played)

    def so_far(self) -> Comparison:
        """Whoever stops a match has seen how it stands, so it proves nothing."""
        if played := self._ongoing.so_far():
            found = self._judged(*played)
            test = found.sprt and found.sprt.model_copy(update={"accepted": None})
            return found.model_copy(update={"result": "inconclusive", "unfinished": True, "sprt": test})
        nothing = Measure.of(Interval(0, 0, 0), 0, self._target.seats == 1)
        return Comparison(**dict(nothing), result="inconclusive", effort=self._effort, too_few=True, unfinished=True)

    def _test(self, played: Played, elo0: float, elo1: float) -> SequentialTest:
        lower, upper = wald_bounds(SPRT_ERROR, SPRT_ERROR)
        steps = 2 * rotations(self._target) * (self._target.seats - 1)  # between the possible leads of a sample

        def ratio(doubt: int) -> float:
            counts = np.bincount(np.rint((1 + played.leads(doubt)) / 2 * steps).astype(int), minlength=steps + 1)
            return log_likelihood_ratio(counts.tolist(), elo0, elo1)

        at_worst = ratio(-1)
        at_best = ratio(1) if played.void_games else at_worst
        return SequentialTest(
            accepted="H1" if at_worst >= upper else "H0" if at_best <= lower else None,
            llr=at_best if at_best <= lower else at_worst,
            lower=lower,
            upper=upper,
            elo0=elo0,
            elo1=elo1,
        )

    def _judged(self, played: Played) -> Comparison:
        self.played = [played]
        found = Comparison(
            **dict(judged(self._target, played, self._effort)), faults=list(self._arena.faults.counts.values())
        )
        if not self._bounds:
            return found
        test = self._test(played, *self._bounds)
        # Accepting H0 says "not better by elo1", which is less than "worse"; H1 says "better" only if H0 is no loss.
        agree = (test.accepted, found.result) in (("H0", "worse"), ("H1", "better"))
        result = found.result if agree else "inconclusive"
        if test.accepted == "H1" and test.elo0 >= 0 and not objections(self._target, played):
            result = "better"
        return found.model_copy(update={"result": result, "sprt": test})


def scan_values(knob: Knob, points: int, base: Value) -> list[Value]:
    if not knob.numeric:
        return list(knob.options)
    shown = knob.around(float(base))
    spread = (shown.at(fraction) for fraction in np.linspace(0, 1, points).tolist())
    rounded = (round(value) if knob.kind == "int" else shown.tidied(value, shown.span / 1000) for value in spread)
    return sorted({base, *map(knob.checked, rounded)})


def scan_sets(schema: Schema, base: Values, knob: Knob, values: Sequence[Value]) -> list[Values]:
    for name, value in schema.condition(knob).items():
        if base[name] != value:
            raise InputError(
                f"{knob.name} matters only while {name} is {as_text(value)}. Add --set {name}={as_text(value)}."
            )
    return [schema.repaired(base | {knob.name: value}, frozenset(base) - {knob.name}) for value in values]


def scan(
    arena: Arena, base: Values, knob: str, sets: Sequence[Values], effort: str, games: int, seed: int
) -> list[ScanPoint]:
    """Each set against `base`, all on the same seeds."""
    matches = [match_of(arena.target, Player(values), Player(base), effort, games, seed) for values in sets]
    return [
        ScanPoint(
            **dict(judged(arena.target, played, effort)),
            value=values[knob],
            also={name: value for name, value in values.items() if name != knob and value != base[name]} or None,
        )
        for values, played in zip(sets, arena.play(matches), strict=True)
    ]
