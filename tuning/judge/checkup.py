"""`tune check`: a few games that show whether a target is fit to be tuned."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from params.schema import Knob, Values
from sim.contract import Floats, Player, Probes, Seeds, Target
from sim.process import clock
from tuning.judge.matches import few_distinct_games, period_of
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played
from tuning.playing.seeds import SeedStream

SEED_FLAG = "('-d seed=N' or '-seed N')"
NO_KNOB_ARRIVES = "The parameters do not seem to reach the bot: extreme values changed no score. Check bot.params."
SEEDS, MOST_SEEDS = 6, 200
SPEED = 10  # of a marked clock, since it plays some dozens of games
SECONDS = 15  # for looking further, at a knob that has changed nothing yet or for starts that repeat


@dataclass(frozen=True)
class Finding:
    mark: Literal["ok", "doubt", "warning"]
    text: str

    def __str__(self) -> str:
        return f"{self.mark:8} {self.text}"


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
        self._effort = target.efforts.names[0]
        if target.efforts.speed_of(self._effort) == 1:
            self._effort = target.efforts.at_speed(self._effort, int(min(target.efforts.top_speed, SPEED)))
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

    def _faults(self, mark: Literal["doubt", "warning"], occasion: str = "") -> list[Finding]:
        found = [Finding(mark, occasion + fault.described()) for fault in self._arena.faults.counts.values()]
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
        yield Finding("ok", f"{games} games with the starting values finished without a fault.")
        for opponent in (each for each in self._target.opponents if each.player and each.player.command):
            self._games([self._defaults], seeds[:2], opponent.player)
            yield from self._faults("warning")
        yield from self._seed_and_knob_findings(plain)
        solo = self._target.seats == 1
        deviation = 2 * (float(np.std(plain, ddof=1)) if solo else ELO_PER_LOG_ODDS)
        yield Finding(
            "ok",
            f"About {hourly:,.0f} games an hour at effort {self._effort} with {self._arena.workers.slots()} at a time. "
            f"An hour measures a change to +/-{Z_95 * deviation / math.sqrt(hourly):.2g} "
            f"{'in the score' if solo else 'Elo'}.",
        )

    def _seed_and_knob_findings(self, plain: Floats) -> Iterator[Finding]:
        lowest, highest = (
            self._with({knob.name: knob.far_values(knob.default)[end] for knob in self._knobs}) for end in (0, 1)
        )
        low, high, plain_again, low_again = self._scores([lowest, highest, self._defaults, lowest], self._seeds[:SEEDS])
        repeats = np.array_equal(plain, plain_again) and np.array_equal(low, low_again)
        if not repeats:
            yield Finding(
                "warning" if self._target.deterministic else "doubt",
                "The same seed did not repeat a game, so the seed may not take effect: the bot uses the clock or "
                f"its own randomness, or a referee ignores the seed's flag {SEED_FLAG}.",
            )
        elif any((scores != scores[:, :1]).any() for scores in (plain, low, high)):
            yield Finding(
                "ok", "The seed takes effect: the same seed repeats a game, and other seeds give other games."
            )
        else:
            yield Finding(
                "warning",
                "The seed may have no effect: every seed gave the same scores. "
                f"If a referee takes it, check its flag {SEED_FLAG}.",
            )
        yield from self._faults("doubt", "With every knob at one end of its range: ")
        if repeats:
            yield from self._repeated_starts(highest)
            yield self._knob_finding()
        elif np.array_equal(plain, low) and np.array_equal(plain, high):
            yield Finding("warning", NO_KNOB_ARRIVES)
        else:
            yield Finding(
                "doubt",
                "Games do not repeat, so this cannot tell whether the parameters reach the bot. "
                "A scan of one knob can.",
            )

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
            yield Finding("warning", f"The games repeat every {period} seeds. Say starts = {period} in [match].")
        elif distinct:
            yield Finding(
                "warning",
                f"Only {distinct} different games were seen. "
                "If there are so few starts, say how many in [match] starts.",
            )

    def _knob_finding(self) -> Finding:
        seeds = max(SEEDS, self._affordable(6))
        silent = silent_knobs(self._arena, self._defaults, self._knobs, self._effort, self._seeds[:seeds])
        if not silent:
            return Finding("ok", "The parameters reach the bot: each knob changed a game.")
        if len(silent) == len(self._knobs):
            return Finding("warning", NO_KNOB_ARRIVES)
        return Finding(
            "warning",
            f"These never changed a score, at either end of their ranges on {seeds} seeds: "
            f"{', '.join(knob.name for knob in silent)}. Check that the bot reads each, under exactly that name.",
        )


def broken_promise(target: Target, seeds: Seeds) -> str | None:
    defaults = target.schema.defaults()
    knobs = tuple(knob for knob in target.schema if not knob.held)

    def scores(first: Player, seeds: Seeds, last: bool = False) -> Floats:
        players = [first, *[Player(defaults)] * (target.seats - 1)]
        return target.play(players[::-1] if last else players, target.efforts.names[0], seeds).scores

    if faults := target.play([Player(defaults)] * target.seats, target.efforts.names[0], seeds).faults:
        return f"a game with the default values failed. {faults[0].told()}"
    sets = [
        target.schema.repaired(
            defaults | {knob.name: knob.far_values(knob.default)[row % 2] for knob in knobs[row % 3 :: 3]},
            frozenset(defaults),
        )
        for row in range(len(seeds))
    ]
    varied = Player(
        defaults, probes=Probes(knobs, np.array([[knob.code(each[knob.name]) for knob in knobs] for each in sets]))
    )
    together = scores(varied, seeds)
    apart = [scores(Player(sets[row]), seeds[[row]])[0] for row in reversed(range(len(seeds)))][::-1]
    if target.deterministic and not np.array_equal(together, apart, equal_nan=True):
        return "games in a batch differ from the same games played singly. Take all chance from each game's own seed"
    if (
        target.deterministic
        and target.symmetric
        and not np.array_equal(together, scores(varied, seeds, True)[:, ::-1], equal_nan=True)
    ):
        return "it says symmetric, but swapping the seats changes the game. Leave that out"
    if all(len(np.unique(scores(Player(values), seeds), axis=0)) == 1 for values in (defaults, *sets[:3])):
        return "every seed gives the same scores. Let the seed choose the game"
    if np.array_equal(together, scores(Player(defaults), seeds)):
        return "far other values change no score. Read the knobs from the seats"
    return None
