"""Counting who failed and why, and deciding when a run is not worth continuing."""

import json
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from params.errors import InputError, RunError, printable, without_passwords
from params.schema import Schema, Values
from sim.contract import FROM_PYTHON, GIT, Fault, Floats, Player, Target
from sim.games import GAME_OF
from sim.process.launch import with_cause
from sim.process.system import system
from tuning.playing.workers import Games

LINES_SHOWN = 8  # of stderr
MAX_FAULT_SHARE = 0.2
FEWEST_FAULTS = 5  # that can end a run
USUAL_MARKS = {0.0, 1.0}  # costs of 0 and -1, which a search must not even begin to learn from
MOST_MARKS = 2  # more kinds of score than this on the far side of zero are a scale, not marks
ENOUGH_GAMES = 24  # to have seen such a scale


class Culprit(NamedTuple):
    role: Literal["referee", "start", "candidates", "opponent", "set"]
    name: str = ""  # of an opponent, or of a set that the user named

    def __str__(self) -> str:
        usual = {"referee": "the referee", "start": "the starting values", "opponent": f"the opponent {self.name}"}
        return usual.get(self.role) or self.name or self.role


REFEREE, START, CANDIDATES = Culprit("referee"), Culprit("start"), Culprit("candidates")


class FaultCount(BaseModel, frozen=True):
    """One culprit's faults, with the latest as an example."""

    who: str
    count: int
    reason: str
    stderr: str
    repeat: str

    def described(self) -> str:
        lines = [f"Faults by {self.who}: {self.count}. The latest: it {self.reason}."]
        last_lines = "\n".join(self.stderr.split("\n")[-LINES_SHOWN:])
        lines += [f"  stderr | {line[:400]}" for line in with_cause(self.stderr, len(last_lines)).splitlines()]
        return printable("\n".join([*lines, f"  To repeat that game: {self.repeat}"] if self.repeat else lines))


class FaultLog:
    def __init__(self, target: Target, named: Sequence[tuple[Culprit, Player]] = ()) -> None:
        self._target, self._named = target, named
        self._games: Counter[Culprit] = Counter()
        self._failures: Counter[Culprit] = Counter()
        self.counts: dict[str, FaultCount] = {}  # by `who`
        self.intolerant = False  # the first fault ends the run

    @property
    def total(self) -> int:
        return self._failures.total()

    def _name(self, player: Player) -> Culprit:
        return CANDIDATES if player.probes else next((name for name, each in self._named if each == player), CANDIDATES)

    def record(self, games: Games, faults: Sequence[Fault]) -> None:
        names = list(map(self._name, games.players))
        for name in {REFEREE, *names}:
            self._games[name] += len(games.seeds)
        culprits = {(REFEREE if fault.seat is None else names[fault.seat], fault.row): fault for fault in faults}
        for (name, row), fault in culprits.items():
            self._failures[name] += 1
            seated = [player.in_game(row) for player in games.players]
            earlier = self.counts.get(str(name))
            self.counts[str(name)] = FaultCount(
                who=str(name),
                count=earlier.count + 1 if earlier else 1,
                reason=fault.reason,
                stderr=without_passwords(fault.stderr),
                repeat=replay_command(self._target, seated, games.effort, int(games.seeds[row])),
            )
        if faults and self.intolerant:
            raise RunError("\n".join(each.described() for each in self.counts.values()))
        if faults:
            self._stop_if_hopeless()

    def _stop_if_hopeless(self) -> None:
        for name in (REFEREE, START):
            failures = self._failures[name]
            games = self._games[name]
            if failures >= FEWEST_FAULTS and failures > MAX_FAULT_SHARE * games:
                raise RunError(
                    f"Stopped, because {name} failed in {failures} of {games} games.\n"
                    + self.counts[str(name)].described()
                )


def seat_text(reference: str, values: Values, schema: Schema) -> str:
    """A SET for the command line. Only a built-in bot's defaults can be left out: an export changes a file's."""
    defaults = schema.defaults() if reference in GAME_OF else {}
    changes = {name: value for name, value in values.items() if defaults.get(name) != value}
    return json.dumps(changes) if changes else "default"


def replay_command(target: Target, players: Sequence[Player], effort: str, seed: int) -> str:
    """Empty for a function that was given from Python, which no command can name."""

    def seat(player: Player) -> str:
        opponent = next((each.name for each in target.opponents if each.player == player), None)
        if player.version:
            return player.version[: len(GIT) + 12] if player.version.startswith(GIT) else player.version
        if player.command:
            return opponent or f"cmd:{shlex.join(player.command)}"
        return opponent if opponent and player.bot else seat_text(target.reference, player.values, target.schema)

    if target.reference.startswith(FROM_PYTHON):
        return ""
    return system.joined(["tune", *play_words(target.reference, target.options, effort, seed, map(seat, players))])


def play_words(reference: str, options: Sequence[str], effort: str, seed: int, seats: Iterable[str]) -> list[str]:
    words = ["play", reference, *options, "--effort", effort, "--seed", str(seed)]
    return words + [word for seat in seats for word in ("--seat", seat)]


class FailureMarks:
    """Many judges give a wrong answer a cost of 0 or -1, which would be the best of all. Only the user can tell.

    Scores are those of the contract, where a cost is negative and higher is better.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._games = self._ordinary = 0
        self._others: set[float] = set()

    def note(self, scores: Floats) -> None:
        if self._target.may_mark_failures and len(self._others) <= MOST_MARKS:
            finished = scores[np.isfinite(scores)]
            self._games += len(finished)
            self._ordinary += int((finished < 0).sum())
            self._others.update(finished[finished >= 0].tolist())
            if self._games >= ENOUGH_GAMES or self._others <= USUAL_MARKS:
                self.refuse_if_seen()

    def refuse_if_seen(self) -> None:
        others = sorted(self._others)
        if not self._ordinary or not 0 < len(others) <= MOST_MARKS or any(score % 1 for score in others):
            return
        if not self._target.minimise and others != [0]:
            return
        marks = [-int(score) for score in others]
        raise InputError(
            f"{self._target.name}: a run scored {' and another '.join(map(str, marks))}, which beats every other "
            "score, and is also how many judges mark a wrong answer. Say which it is in [match], and go on with the "
            f"same command: failure = {marks if len(marks) > 1 else marks[0]} if that run failed, or failure = false "
            "if the score is real."
        )
