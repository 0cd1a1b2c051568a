"""`tune check`: a few games that show whether a target is fit to be tuned."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from params.schema import Knob, Values
from sim.contract import Floats, Player, Seeds, Target
from sim.process import clock
from tuning.judge.matches import judged
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95
from tuning.play.arena import Arena
from tuning.play.matches import Match, Played
from tuning.play.seeds import SeedStream

SEEDS, MOST_SEEDS = 6, 200
SECONDS = 15  # for looking further, at a knob that has changed nothing yet or for starts that repeat


class Finding(NamedTuple):
    mark: Literal["ok", "doubt", "warning"]
    sentence: str


def silent_knobs(
    arena: Arena, base: Values, knobs: Sequence[Knob], effort: str, seeds: Seeds, gentler: Values | None = None
) -> list[Knob]:
    """Those that change no score when each alone is put at either end of its range, or first at its `gentler` value."""
    schema, silent, done = arena.target.schema, list(knobs), 0
    rival = None if arena.target.seats == 1 else Player(base)
    while silent and done < len(seeds):
        batch, known = seeds[done : 2 * done + 1], dict[str | None, Floats]()
        for end in ([None] if gentler else []) + ([0, 1] if done >= 3 or not gentler else []):
            switches = list({knob.when: None for knob in silent if knob.when not in known})
            changes: list[Values] = [{name: True} if name else {} for name in switches]
            for knob in silent:
                value = (gentler or base)[knob.name] if end is None else knob.far_values(knob.default)[end]
                changes.append({knob.name: value} | ({knob.when: True} if knob.when else {}))
            sets = [schema.repaired(base | each, frozenset(base) - each.keys()) for each in changes]
            scores = [
                each.scores for each in arena.play([Match(Player(values), rival, effort, batch) for values in sets])
            ]
            known |= zip(switches, scores, strict=False)
            pairs = zip(silent, scores[len(switches) :], strict=True)
            silent = [knob for knob, own in pairs if np.array_equal(own, known[knob.when], equal_nan=True)]
        done += len(batch)
    return silent


class Checkup:
    def __init__(self, arena: Arena) -> None:
        self._arena, self._target, self._effort = arena, arena.target, arena.target.efforts[0]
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

    def _faults(self) -> list[str]:
        described = [each.described() for each in self._arena.faults.counts.values()]
        self._arena.faults.counts.clear()
        return described

    def findings(self) -> Iterator[Finding]:
        target, seeds, began = self._target, self._seeds[:SEEDS], clock.now()
        self._arena.faults.intolerant = True
        (plain,) = self._scores([self._defaults], seeds)
        games = plain[:, :, 0].size
        hourly = 3600 * games / max(1e-6, clock.now() - began)
        yield Finding("ok", f"{games} games with the starting values finished without a fault.")
        self._arena.faults.intolerant = False
        for opponent in (each for each in target.opponents if each.player and each.player.command):
            self._games([self._defaults], seeds[:2], opponent.player)
            yield from (
                Finding("warning", each.replace("candidates", f"the opponent {opponent.name}"))
                for each in self._faults()
            )
        extremes = [
            self._with({knob.name: knob.far_values(knob.default)[end] for knob in self._knobs}) for end in (0, 1)
        ]
        low, high, plain_again, low_again = self._scores([*extremes, self._defaults, extremes[0]], seeds)
        repeats = np.array_equal(plain, plain_again) and np.array_equal(low, low_again)
        yield _seed_finding(target, repeats, varies=any((each != each[:, :1]).any() for each in (plain, low, high)))
        yield from (Finding("doubt", f"With every knob at one end of its range: {each}") for each in self._faults())
        if repeats:
            yield from self._repeated_starts(extremes[1])
            yield self._knob_finding()
        elif np.array_equal(plain, low) and np.array_equal(plain, high):
            yield Finding("warning", NONE_ARRIVE)
        else:
            yield Finding(
                "doubt",
                "Games do not repeat, so this cannot tell whether the parameters reach the bot. "
                "A scan of one knob can.",
            )
        reach = Z_95 * (np.std(plain, ddof=1) * 2 if target.seats == 1 else 2 * ELO_PER_LOG_ODDS) / math.sqrt(hourly)
        precision = f"+/-{reach:.2g} {'in the score' if target.seats == 1 else 'Elo'}"
        yield Finding(
            "ok",
            f"About {hourly:,.0f} games an hour at effort {self._effort} with {self._arena.workers.slots()} at a "
            f"time. An hour measures a change to {precision}.",
        )

    def _affordable(self, matches: int) -> int:
        seconds = (self._arena.game_seconds(self._effort) or 1) * self._target.seats / self._arena.workers.slots()
        return min(MOST_SEEDS, int(SECONDS / seconds / max(1, matches)))

    def _repeated_starts(self, values: Values) -> Iterator[Finding]:
        if not self._target.starts and self._affordable(4) == MOST_SEEDS and not self._arena.faults.total:
            note = judged(self._target, self._games([values], self._seeds)[0], self._effort).note or ""
            yield from (
                Finding("warning", f"{each[0].upper()}{each[1:]}.")
                for each in note.split("; ")
                if "starts" in each and "[match]" in each
            )

    def _knob_finding(self) -> Finding:
        done = max(SEEDS, self._affordable(6))
        silent = silent_knobs(self._arena, self._defaults, self._knobs, self._effort, self._seeds[:done])
        if not silent:
            return Finding("ok", "The parameters reach the bot: each knob changed a game.")
        if len(silent) == len(self._knobs):
            return Finding("warning", NONE_ARRIVE)
        return Finding(
            "warning",
            f"These never changed a score, at either end of their ranges on {done} seeds: "
            f"{', '.join(knob.name for knob in silent)}. Check that the bot reads each, under exactly that name.",
        )


NONE_ARRIVE = "The parameters do not seem to reach the bot: extreme values changed no score. Check bot.params."


def _seed_finding(target: Target, repeats: bool, varies: bool) -> Finding:
    if repeats and varies:
        return Finding("ok", "The seed takes effect: the same seed repeats a game, and other seeds give other games.")
    if repeats:
        return Finding(
            "warning",
            "The seed may have no effect: every seed gave the same scores. "
            "If a referee takes it, check its flag ('-d seed=N' or '-seed N').",
        )
    causes = "the bot uses the clock or its own randomness, or a referee ignores the seed ('-d seed=N' or '-seed N'?)"
    return Finding(
        "warning" if target.deterministic else "doubt",
        f"The same seed did not repeat a game, so the seed may not take effect: {causes}.",
    )
