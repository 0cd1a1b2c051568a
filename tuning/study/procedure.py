"""A whole study: for each attempt, its stages and then its verdict."""

from dataclasses import asdict
from typing import Any

import numpy as np

from params.schema import Values
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95, Tally
from tuning.play.arena import Arena
from tuning.play.matches import rotations
from tuning.search.effects import EffectModel
from tuning.search.method import Couples, Results
from tuning.search.space import Space, distributions_of
from tuning.study.journal import Journal
from tuning.study.judging import Verdict
from tuning.study.rounds import Round, named
from tuning.study.settings import Settings
from tuning.study.stage import Stage, Standing


class Observer:
    """Hears how a study is going. This one ignores it."""

    def stage_begins(self, index: int, standing: Standing) -> None: ...

    def round_ends(self, played: Round, tallies: list[Tally], standing: Standing) -> None: ...

    def stage_ends(self) -> None: ...

    def verdict_begins(self, effort: str, games: int, standing: Standing) -> None: ...


def run_attempts(settings: Settings, arena: Arena, journal: Journal, observer: Observer) -> dict[str, Any]:
    """Does whatever is not in the journal yet, and returns the last attempt's result."""
    standing, index = Standing(settings.start), 0
    result: dict[str, Any] = {"verdict_seeds_used": 0}
    for number, attempt in enumerate(settings.attempts, 1):
        games_before = standing.games
        for _ in attempt.rungs:
            standing = run_stage(settings, index, arena, journal, observer, standing)
            index += 1
        verdict = Verdict(settings, number, arena.target, standing.games - games_before, result["verdict_seeds_used"])
        result = journal.documents.read(f"verdict/{number}")
        if result is None:
            observer.verdict_begins(attempt.verdict_effort, verdict.games, standing)
            result = {"verdict": verdict.play(standing.params, journal), "params": standing.params}
            result |= {"games": standing.games, "trials": standing.trials, "verdict_seeds_used": verdict.seeds_used}
            result["effects"] = knob_effects(settings, index, journal, rotations(arena.target), standing.params)
            journal.documents.write(f"verdict/{number}", result)
    return result


def run_stage(
    settings: Settings, index: int, arena: Arena, journal: Journal, observer: Observer, before: Standing
) -> Standing:
    def search() -> dict[str, Any]:
        standing = Standing(before.params, before.games, before.trials, before.seeds_used)
        observer.stage_begins(index, standing)
        Stage(settings, index, arena, journal, standing).run(observer.round_ends)
        observer.stage_ends()
        return asdict(standing)

    return Standing(**journal.decided(f"stage/{index}", search))


def knob_effects(settings: Settings, stages: int, journal: Journal, unit: int, params: Values) -> list[dict[str, Any]]:
    space = Space(distributions_of(settings.searched_knobs), settings.start)
    model = EffectModel(space)
    for stage in range(stages):
        number = 0
        while document := journal.documents.read(f"stage/{stage}/round/{number}"):
            tallies = [
                Tally(*each) for each in journal.documents.read(f"stage/{stage}/round/{number}/games")["tallies"]
            ]
            model.add(_comparisons(settings, space, Round(**document), tallies, unit))
            number += 1
    scale = (-1 if settings.minimise else 1) if settings.solo else ELO_PER_LOG_ODDS
    found = model.effects(params)
    return [
        {"name": name, "effect": scale * found[name][0], "error": abs(scale) * Z_95 * found[name][1]}
        for name in settings.searched
        if name in found
    ]


def _comparisons(settings: Settings, space: Space, played: Round, tallies: list[Tally], unit: int) -> Couples:
    duels = Couples.of(space, list(played.duel_results(settings, tallies, unit)))
    points = space.encode([named(settings, trial) for trial in played.trials])
    values = np.array(played.trial_values(tallies), float)
    return Results(points, values, played.trial_samples * unit, not settings.solo, duels).couples()
