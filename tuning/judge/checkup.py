"""`tune check`: a few games that show whether a target is fit to be tuned."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

import numpy as np

from params.schema import Knob, Values
from sim.contract import Floats, Player, Seeds
from sim.process import clock
from tuning.judge.matches import few_distinct_games, period_of
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played
from tuning.playing.seeds import SeedStream

SEEDS, MOST_SEEDS = 6, 200
SPEED = 10  # of a marked clock, since it plays some dozens of games
SECONDS = 15  # for looking further, at a knob that has changed nothing yet or for starts that repeat


class Sign(Enum):
    """What a check-up can find. Each is `ok`, a `doubt` or a `warning`."""

    BUILDS = auto()
    NOTE = auto()
    GAMES_FINISH = auto()
    OPPONENT_FAILS = auto()
    EXTREMES_FAIL = auto()
    SEED_WORKS = auto()
    SEED_IGNORED = auto()
    SEED_DOES_NOT_REPEAT = auto()
    STARTS_REPEAT = auto()
    FEW_STARTS = auto()
    KNOBS_ARRIVE = auto()
    NO_KNOB_ARRIVES = auto()
    SILENT_KNOBS = auto()
    KNOBS_UNKNOWN = auto()
    PACE = auto()


@dataclass(frozen=True)
class Finding:
    mark: Literal["ok", "doubt", "warning"]
    sign: Sign
    facts: Mapping[str, object] = field(default_factory=dict)


def silent_knobs(
    arena: Arena, base: Values, knobs: Sequence[Knob], effort: str, seeds: Seeds, gentler: Values | None = None
) -> list[Knob]:
    """Those that change no score when each alone is put at either end of its range, or first at its `gentler` value."""
    schema = arena.target.schema
    silent = list(knobs)
    done = 0
    rival = None if arena.target.seats == 1 else Player(base, searching=True)
    while silent and done < len(seeds):
        batch = seeds[done : 2 * done + 1]
        known = dict[str | None, Floats]()
        for end in ([None] if gentler else []) + ([0, 1] if done >= 3 or not gentler else []):
            conditions = {knob.when: schema.condition(knob) for knob in silent if knob.when not in known}
            changes = list(conditions.values())
            for knob in silent:
                value = (gentler or base)[knob.name] if end is None else knob.far_values(knob.default)[end]
                changes.append({knob.name: value} | schema.condition(knob))
            sets = [schema.repaired(base | each, frozenset(base) - each.keys()) for each in changes]
            matches = [Match(Player(values, searching=True), rival, effort, batch) for values in sets]
            scores = [each.scores for each in arena.play(matches)]
            known |= zip(conditions, scores, strict=False)
            pairs = zip(silent, scores[len(conditions) :], strict=True)
            silent = [knob for knob, own in pairs if np.array_equal(own, known[knob.when], equal_nan=True)]
        done += len(batch)
    return silent


class Checkup:
    def __init__(self, arena: Arena) -> None:
        self._arena = arena
        self._target = target = arena.target
        self._effort = target.efforts[0]
        if target.speed_of(self._effort) == 1:
            self._effort = target.at_speed(self._effort, int(min(target.top_speed, SPEED)))
        self._defaults = self._target.schema.defaults()
        self._knobs = [knob for knob in self._target.schema if not knob.held]
        self._seeds = SeedStream("compare", 0, starts=self._target.starts).take(MOST_SEEDS)

    def _games(self, sets: Sequence[Values], seeds: Seeds, rival: Player | None = None) -> list[Played]:
        second = None if self._target.seats == 1 else rival or Player(self._defaults)
        return self._arena.play([Match(Player(values), second, self._effort, seeds) for values in sets])

    def _scores(self, sets: Sequence[Values], seeds: Seeds) -> list[Floats]:
        return [np.nan_to_num(played.scores, nan=-1e308) for played in self._games(sets, seeds)]

    def _with(self, changes: Values) -> Values:
        return self._target.schema.repaired(
            self._defaults | changes, frozenset(self._defaults) - changes.keys() or frozenset(changes)
        )

    def _faults(self, mark: Literal["doubt", "warning"], sign: Sign) -> list[Finding]:
        found = [Finding(mark, sign, {"fault": fault}) for fault in self._arena.faults.counts.values()]
        self._arena.faults.counts.clear()
        return found

    def findings(self) -> Iterator[Finding]:
        seeds = self._seeds[:SEEDS]
        began = clock.now()
        self._arena.faults.intolerant = True
        (plain,) = self._scores([self._defaults], seeds)
        self._arena.faults.intolerant = False
        games = plain[:, :, 0].size
        hourly = 3600 * games / max(1e-6, clock.now() - began)
        yield Finding("ok", Sign.GAMES_FINISH, {"games": games})
        for opponent in (each for each in self._target.opponents if each.player and each.player.command):
            self._games([self._defaults], seeds[:2], opponent.player)
            yield from self._faults("warning", Sign.OPPONENT_FAILS)
        yield from self._seed_and_knob_findings(plain)
        solo = self._target.seats == 1
        deviation = 2 * (float(np.std(plain, ddof=1)) if solo else ELO_PER_LOG_ODDS)
        pace = {"hourly": hourly, "effort": self._effort, "jobs": self._arena.workers.slots(), "solo": solo}
        yield Finding("ok", Sign.PACE, pace | {"precision": Z_95 * deviation / math.sqrt(hourly)})

    def _seed_and_knob_findings(self, plain: Floats) -> Iterator[Finding]:
        lowest, highest = (
            self._with({knob.name: knob.far_values(knob.default)[end] for knob in self._knobs}) for end in (0, 1)
        )
        low, high, plain_again, low_again = self._scores([lowest, highest, self._defaults, lowest], self._seeds[:SEEDS])
        repeats = np.array_equal(plain, plain_again) and np.array_equal(low, low_again)
        if not repeats:
            yield Finding("warning" if self._target.deterministic else "doubt", Sign.SEED_DOES_NOT_REPEAT)
        elif any((scores != scores[:, :1]).any() for scores in (plain, low, high)):
            yield Finding("ok", Sign.SEED_WORKS)
        else:
            yield Finding("warning", Sign.SEED_IGNORED)
        yield from self._faults("doubt", Sign.EXTREMES_FAIL)
        if repeats:
            yield from self._repeated_starts(highest)
            yield self._knob_finding()
        elif np.array_equal(plain, low) and np.array_equal(plain, high):
            yield Finding("warning", Sign.NO_KNOB_ARRIVES)
        else:
            yield Finding("doubt", Sign.KNOBS_UNKNOWN)

    def _affordable(self, matches: int) -> int:
        seconds = (self._arena.game_seconds(self._effort) or 1) * self._target.seats / self._arena.workers.slots()
        return min(MOST_SEEDS, int(SECONDS / seconds / max(1, matches)))

    def _repeated_starts(self, values: Values) -> Iterator[Finding]:
        if self._target.starts or self._affordable(4) < MOST_SEEDS or self._arena.faults.total:
            return
        (played,) = self._games([values], self._seeds)
        period = period_of(played)
        distinct = few_distinct_games(played)
        if period:
            yield Finding("warning", Sign.STARTS_REPEAT, {"period": period})
        elif distinct:
            yield Finding("warning", Sign.FEW_STARTS, {"distinct": distinct})

    def _knob_finding(self) -> Finding:
        seeds = max(SEEDS, self._affordable(6))
        silent = silent_knobs(self._arena, self._defaults, self._knobs, self._effort, self._seeds[:seeds])
        if not silent:
            return Finding("ok", Sign.KNOBS_ARRIVE)
        if len(silent) == len(self._knobs):
            return Finding("warning", Sign.NO_KNOB_ARRIVES)
        return Finding("warning", Sign.SILENT_KNOBS, {"seeds": seeds, "knobs": [knob.name for knob in silent]})
