"""Measurements outside a study: one set against another, and strength along one knob."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from params.errors import InputError
from params.schema import Knob, Schema, Value, Values
from sim.contract import Player
from tuning.judge.statistics import Tally, judged, log_likelihood_ratio, wald_bounds
from tuning.play.arena import Arena
from tuning.play.matches import Match, games_per_sample, rotations
from tuning.play.seeds import SeedStream
from tuning.study.judging import reported

SPRT_ERROR = 0.05  # of each kind
SPRT_FIRST_BATCH = 16  # samples. Batches depend on nothing but the count, so --jobs cannot move the stop.


def _match(arena: Arena, first: Player, second: Player, effort: str, games: int, seed: int) -> Match:
    match = Match(first, second, effort, np.empty(0, np.int64))
    samples = max(1, games // games_per_sample(arena.target, match))
    return Match(first, second, effort, SeedStream("compare", seed).take(samples))


def _document(arena: Arena, tally: Tally, effort: str) -> dict[str, Any]:
    return reported(judged(tally, arena.target.seats == 1), arena.target.minimise) | {"effort": effort}


def fixed_comparison(arena: Arena, first: Player, second: Player, effort: str, games: int, seed: int) -> dict[str, Any]:
    return _document(arena, arena.tallies([_match(arena, first, second, effort, games, seed)])[0], effort)


def sequential_comparison(
    arena: Arena, first: Player, second: Player, effort: str, max_games: int, seed: int, elo0: float, elo1: float
) -> dict[str, Any]:
    match, (lower, upper) = _match(arena, first, second, effort, max_games, seed), wald_bounds(SPRT_ERROR, SPRT_ERROR)
    steps = 2 * rotations(arena.target) * (arena.target.seats - 1)  # between the possible scores of a sample
    counts, tally, played, ratio = np.zeros(steps + 1), Tally(), 0, 0.0
    while played < len(match.seeds) and lower < ratio < upper:
        batch = match.part(played, played + SPRT_FIRST_BATCH + played // 20)
        samples = arena.samples([batch])[0]
        counts += np.bincount(np.rint(samples[~np.isnan(samples)] * steps).astype(int), minlength=steps + 1)
        tally, played = tally + arena.tally(batch, samples), played + len(batch.seeds)
        ratio = log_likelihood_ratio(counts.tolist(), elo0, elo1)
    document = _document(arena, tally, effort)
    accepted = "H1" if ratio >= upper else "H0" if ratio <= lower else None
    # Accepting H0 says "not better by elo1", which is less than "worse"; and H1 says "better" only if H0 is no loss.
    if accepted == "H1" and elo0 >= 0:
        document["result"] = "better"
    elif (accepted, document["result"]) not in (("H0", "worse"), ("H1", "better")):
        document["result"] = "inconclusive"
    return document | {
        "sprt": {"accepted": accepted, "llr": ratio, "lower": lower, "upper": upper, "elo0": elo0, "elo1": elo1}
    }


def scan_values(knob: Knob, points: int, base: Value) -> list[Value]:
    if not knob.numeric:
        return list(knob.choices or (False, True))
    spread = (knob.at(fraction) for fraction in np.linspace(0, 1, points).tolist())
    rounded = (
        round(value) if knob.kind == "int" else min(knob.high, max(knob.low, float(f"{value:.4g}"))) for value in spread
    )
    return sorted({base, *map(knob.checked, rounded)})


def scan_sets(schema: Schema, base: Values, knob: Knob, values: Sequence[Value]) -> list[Values]:
    if knob.when and not base[knob.when]:
        raise InputError(f"{knob.name} matters only while {knob.when} is on. Add --set {knob.when}=true.")
    return [schema.repaired(base | {knob.name: value}, frozenset(base) - {knob.name}) for value in values]


def scan(
    arena: Arena, base: Values, sets: Sequence[Values], effort: str, games: int, seed: int
) -> list[dict[str, Any]]:
    """Each set against `base`, all on the same seeds."""
    matches = [_match(arena, Player(values), Player(base), effort, games, seed) for values in sets]
    return [_document(arena, tally, effort) for tally in arena.tallies(matches)]
