"""An engine: its options, and the talk with it. UCI allows any white space, and lines that mean nothing to us."""

import math
import re
import shlex
from collections import deque
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from params.errors import InputError, printable, shown, suggestion
from params.marks.comments import KnobKeys, as_number
from params.schema import Knob, Value, as_text
from sim.process import clock
from sim.process.launch import Launch
from sim.process.program import Program, ProgramError, TimedOut

DECLARATION = re.compile(r"option name (.+?) type (check|spin|combo|button|string)\b(.*)")
# About the machine, the interface or outside knowledge, and not about how the engine thinks.
HOUSEKEEPING = re.compile(
    r"^uci_|^(clear |pawn ?|eval ?)?hash( ?(size|mb))?$|threads|^cores?$|multi ?pv|book|syzygy|nalimov|gaviota"
    r"|tablebase|overhead|nodestime|debug|^(log ?level|verbos\w+)$|^soft ?nodes$",
    re.IGNORECASE,
)
# A number with such a name is a weight, as in LmrLog or NormalizeScale.
HOUSEKEEPING_SWITCHES = re.compile(
    r"ponder|numa|large ?pages|^log|log$|logging|verbose|^minimal$|pretty|^show|normalize|use ?nnue|chess960"
    r"|soft ?nodes",
    re.IGNORECASE,
)
LEAST_SECONDS = 10.0  # to start or to get ready, however short the time-out for a move
MOST_KEPT = 1_000_000  # characters of what an engine says before its answer


@dataclass(frozen=True)
class Option:
    name: str
    kind: str
    default: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    def check(self, value: Value) -> None:
        text = as_text(value)
        if self.kind == "spin":
            fits = not isinstance(value, str | bool) and self.low <= value <= self.high and not value % 1
            wanted = f"a whole number from {self.low:.12g} to {self.high:.12g}"
        elif self.kind == "combo":
            fits = text.lower() in map(str.lower, self.choices)
            wanted = f"one of {', '.join(self.choices)}"
        elif self.kind == "string":
            fits = text.isprintable()
            wanted = "text on one line"
        else:
            fits = text in ("true", "false")
            wanted = "true or false"
        if not fits:
            raise InputError(f"the engine's {self.name} cannot be {shown(value)}. Keep it to {wanted}.")

    def fitted(self, knob: Knob) -> Knob:
        """The knob with the bounds that it lacks, and whole if the engine takes no fractions."""
        if knob.numeric and self.kind == "spin":
            low, high = (
                whole(own) if math.isfinite(own) else engines
                for own, engines, whole in ((knob.low, self.low, math.ceil), (knob.high, self.high, math.floor))
            )
            for number in filter(math.isfinite, (default := round(float(knob.default)), low, high)):
                self.check(number)
            low = max(low, 1) if knob.log else low
            return replace(knob, kind="int", default=default, low=low, high=high)
        if knob.numeric and self.kind != "string":
            raise InputError(f"the engine's {self.name} is no number. Give it a switch or choices, as tune init does.")
        if not knob.numeric:
            for value in knob.options:
                self.check(value)
        return knob

    def knob_keys(self) -> KnobKeys | None:
        is_switch = self.kind in ("check", "combo")
        if HOUSEKEEPING.search(self.name) or (is_switch and HOUSEKEEPING_SWITCHES.search(self.name)):
            return None
        if self.kind == "check":
            return KnobKeys(default=self.default.lower() == "true")
        if self.kind == "combo":
            usable = len(set(self.choices)) > 1 and self.default in self.choices
            return KnobKeys(default=self.default, choices=list(self.choices)) if usable else None
        if not math.isfinite(default := _number(self.default, math.nan)):
            return None
        if self.kind == "string":  # UCI has no fractions, so engines declare them as text
            return KnobKeys(default=float(default))
        if not self.low <= default <= self.high or self.low == self.high:
            return None
        bounded = math.isfinite(self.high - self.low)
        keys = KnobKeys(default=round(default))
        return keys | KnobKeys(min=round(self.low), max=round(self.high)) if bounded else keys


def _number(text: str, otherwise: float) -> float:
    try:
        return as_number(text)
    except (ValueError, OverflowError):
        return otherwise


def declared_option(line: str) -> Option | None:
    if not (found := DECLARATION.search(" ".join(line.split()))):
        return None
    name, kind, rest = found.groups()
    parts = re.split(r" (default)\b ?" if kind == "string" else r" (default|min|max|var)\b ?", rest)
    pairs = list(zip(parts[1::2], parts[2::2], strict=True))
    fields = dict(pairs)
    low = _number(fields.get("min", ""), -math.inf)
    high = _number(fields.get("max", ""), math.inf)
    return Option(name, kind, fields.get("default", ""), low, high, tuple(text for key, text in pairs if key == "var"))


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
