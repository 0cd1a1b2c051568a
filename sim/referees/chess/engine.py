"""The talk with one engine. The protocol allows any white space between words, and lines that mean nothing to us."""

import shlex
from collections import deque
from collections.abc import Mapping
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from params.errors import InputError, printable, shown, suggestion
from sim.process import clock
from sim.process.launch import Launch
from sim.process.program import Program, ProgramError, TimedOut
from sim.referees.chess.options import Option, declared_option

LEAST_SECONDS = 10.0  # to start or to get ready, however short the time-out for a move
MOST_KEPT = 1_000_000  # characters of what an engine says before its answer


class Score(NamedTuple):
    value: int  # for the side that moved: centipawns, or moves to mate
    is_mate: bool


class Engine:
    def __init__(self, launch: Launch) -> None:
        self.program = Program(launch)
        self.name = launch.command[0]
        self.options: dict[str, Option] = {}  # by name in lower case, as the protocol ignores case
        self._set: dict[str, str] = {}

    def greet(self, seconds: float) -> None:
        self.program.send("uci\n")
        try:
            lines = self._lines_until("uciok", max(seconds, LEAST_SECONDS))
        except TimedOut:
            raise ProgramError("never said uciok: it timed out. If it is slow to start, raise match.timeout") from None
        except ProgramError as error:
            raise ProgramError(f"never said uciok: it {error}") from None
        for line in lines:
            if (words := line.split())[:2] == ["id", "name"]:
                self.name = " ".join(words[2:])
            elif option := declared_option(line):
                self.options[option.name.lower()] = option

    def _lines_until(self, word: str, seconds: float) -> list[str]:
        """Up to and with the one that starts with this word."""
        deadline = clock.now() + seconds
        lines: deque[str] = deque()
        kept = 0
        while True:
            # Engines in C print a NUL where a move has no promotion, and GUIs in C never see it.
            lines.append(line := self.program.read_line(deadline).replace("\0", " "))
            if word in line and line.split()[0] == word:
                return list(lines)
            kept += len(line) + 1
            while kept > MOST_KEPT:
                kept -= len(lines.popleft()) + 1

    def new_game(self, settings: Mapping[str, str], values: Mapping[str, str], seconds: float) -> None:
        """`settings` such as Hash are slow to apply, so they go only when they change, and Threads first."""
        unwanted = self._set.keys() - settings.keys() - values.keys()
        changes = {name: self.options[name.lower()].default for name in unwanted if name.lower() in self.options}
        changes |= {name: text for name, text in settings.items() if self._is_due(name, text)}
        ordered = [*sorted(changes.items(), key=lambda change: change[0].lower() != "threads"), *values.items()]
        self._set = {**settings, **values}
        self.program.send("".join(self._setoption(*change) for change in ordered) + "ucinewgame\nisready\n")
        self._lines_until("readyok", max(seconds, LEAST_SECONDS))

    def _is_due(self, name: str, text: str) -> bool:
        """A button, such as Clear Hash, is pressed before every game."""
        option = self.options.get(name.lower())
        return self._set.get(name) != text or bool(option and option.kind == "button")

    def _setoption(self, name: str, text: str) -> str:
        if not (option := self.options.get(name.lower())):
            return ""
        if option.kind == "button":
            return f"setoption name {option.name}\n" if text == "true" else ""
        return f"setoption name {option.name} value {text or '<empty>'}\n"

    def think(self, position: str, go: str, seconds: float) -> tuple[str, list[str]]:
        """Its move, and what it said meanwhile."""
        self.program.send(f"{position}\n{go}\n")
        lines = self._lines_until("bestmove", seconds)
        return [*lines[-1].split(), ""][1], lines

    def stops_within(self, seconds: float) -> bool:
        """After a move that took too long."""
        try:
            self.program.send("stop\n")
            self._lines_until("bestmove", seconds)
        except ProgramError:
            return False
        return True

    def close(self) -> None:
        self.program.close()


def last_score(lines: list[str]) -> Score | None:
    """Of the best line. A mere bound counts only if there is no exact score."""
    bound = None
    for words in (line.partition("string")[0].split() for line in reversed(lines) if "score" in line):
        after = dict(pairwise(words))
        if words[:1] != ["info"] or after.get("multipv", "1") != "1" or after.get("score") not in ("cp", "mate"):
            continue
        try:
            score = Score(int(after.get(after["score"], "")), after["score"] == "mate")
        except ValueError:
            continue
        if "lowerbound" not in words and "upperbound" not in words:
            return score
        bound = bound or score
    return bound


class Declared:
    def __init__(self, launch: Launch, seconds: float = 60) -> None:
        stderr = ""
        try:
            with closing(Engine(launch)) as engine:
                try:
                    engine.greet(seconds)
                finally:
                    stderr = engine.program.stderr.text()
        except ProgramError as error:
            raise InputError(
                printable(f"{shlex.join(launch.command)} {error}. Check that it is a UCI engine.\n{stderr}".strip())
            ) from None
        self.name, self.options = engine.name, engine.options

    def __getitem__(self, name: str) -> Option:
        if name.lower() not in self.options:
            known = [option.name for option in self.options.values()]
            raise InputError(f"the engine has no option {shown(name)}. {suggestion(name, known)}")
        return self.options[name.lower()]
