"""Measurements outside a study: one set against another, and strength along one knob."""

from collections.abc import Sequence

import numpy as np

from params.errors import InputError
from params.schema import Knob, Schema, Value, Values, as_text
from sim.contract import Player, Target
from tuning.judge.matches import judged, objections
from tuning.judge.results import Comparison, ScanPoint, SequentialTest
from tuning.judge.statistics import log_likelihood_ratio, wald_bounds
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played, games_per_sample, rotations
from tuning.playing.seeds import SeedStream

SPRT_ERROR = 0.05  # of each kind
SPRT_FIRST_BATCH = 16  # samples. Batches depend on nothing but the count, so --jobs cannot move the stop.


def samples_in(target: Target, games: int, seeds: SeedStream) -> int:
    """A game that would only repeat an earlier one is not played."""
    return max(1, min(games // games_per_sample(target), seeds.distinct if target.deterministic else games))


def _match(target: Target, first: Player, second: Player, effort: str, games: int, seed: int) -> Match:
    seeds = SeedStream("compare", seed, starts=target.starts)
    return Match(first, second, effort, seeds.take(samples_in(target, games, seeds)))


def fixed_comparison(arena: Arena, first: Player, second: Player, effort: str, games: int, seed: int) -> Comparison:
    (played,) = arena.play([_match(arena.target, first, second, effort, games, seed)])
    return Comparison(**dict(judged(arena.target, played, effort)), faults=list(arena.faults.counts.values()))


def sequential_comparison(
    arena: Arena, first: Player, second: Player, effort: str, max_games: int, seed: int, elo0: float, elo1: float
) -> Comparison:
    target = arena.target
    (lower, upper) = wald_bounds(SPRT_ERROR, SPRT_ERROR)
    match = _match(target, first, second, effort, max_games, seed)
    match = match.part(0, target.starts or len(match.seeds))  # the test takes every sample for a new one
    steps = 2 * rotations(target) * (target.seats - 1)  # between the possible leads of a sample
    counts, parts = np.zeros((2, steps + 1)), []  # with the void games lost, and won
    done, at_worst, at_best = 0, 0.0, 0.0
    while done < len(match.seeds) and lower < at_best and at_worst < upper:
        parts += arena.play([match.part(done, done + SPRT_FIRST_BATCH + done // 20)])
        done += len(parts[-1].seeds)
        for row, doubt in zip(counts, (-1, 1), strict=True):
            row += np.bincount(np.rint((1 + parts[-1].leads(doubt)) / 2 * steps).astype(int), minlength=steps + 1)
        at_worst, at_best = (log_likelihood_ratio(row.tolist(), elo0, elo1) for row in counts)
    played = Played.joined(parts)
    found = judged(target, played, effort)
    test = SequentialTest(
        accepted="H1" if at_worst >= upper else "H0" if at_best <= lower else None,
        llr=at_best if at_best <= lower else at_worst,
        lower=lower,
        upper=upper,
        elo0=elo0,
        elo1=elo1,
    )
    # Accepting H0 says "not better by elo1", which is less than "worse"; and H1 says "better" only if H0 is no loss.
    result = found.result if (test.accepted, found.result) in (("H0", "worse"), ("H1", "better")) else "inconclusive"
    if test.accepted == "H1" and elo0 >= 0 and not objections(target, played):
        result = "better"
    return Comparison(
        **dict(found.model_copy(update={"result": result})), sprt=test, faults=list(arena.faults.counts.values())
    )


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
    matches = [_match(arena.target, Player(values), Player(base), effort, games, seed) for values in sets]
    return [
        ScanPoint(**dict(judged(arena.target, played, effort)), value=values[knob])
        for values, played in zip(sets, arena.play(matches), strict=True)
    ]
