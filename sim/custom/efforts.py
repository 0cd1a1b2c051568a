"""A user's efforts. Each can also be played at another speed, under a name such as `20x` or `quick/20x`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from params.errors import InputError, shown, suggestion
from params.files import from_here
from params.marks.comments import CLOCK
from params.marks.source import likely_clocks
from params.schema import Values
from sim.build.marked import MarkedBot
from sim.config import MAX_SPEED, EffortSection
from sim.contract import Efforts, Player

DEFAULT = "default"
WRITTEN_STEP = 2.0  # a guess at what an effort costs, in games of the one before it
AT_SPEED = re.compile(r"(?:(?P<written>.+)/)?(?P<speed>\d+(?:\.\d+)?)x")


@dataclass(frozen=True)
class Effort:
    written: str  # its name in the tune.toml
    rank: int  # there, from the cheapest
    values: Values
    speed: float


class CustomEfforts(Efforts):
    def __init__(self, sections: Sequence[EffortSection], marked: MarkedBot | None) -> None:
        self._files = marked.reached if marked else ()
        self.has_clock = bool(marked and marked.clocks)
        self.top_speed = marked.top_speed if marked else 1.0
        self.are_written = bool(sections)
        self.written = {
            section.name: Effort(section.name, rank, section.set, section.speed)
            for rank, section in enumerate(sections or [EffortSection(name=DEFAULT, speed=1)])
        }
        self.names = tuple(self.written)
        for effort in self.written.values():
            self._check(effort.speed)

    def _check(self, speed: float) -> None:
        if not 1 <= speed <= MAX_SPEED:
            raise InputError(f"A speed cannot be {speed:g}. Give one from 1, which is real time, to {MAX_SPEED:,}.")
        if speed != 1 and not self.has_clock:
            raise InputError(
                f"A speed of {speed:g} needs a marked clock. Put '// {CLOCK}' after the time limit in the bot's "
                "source, or leave the speed out."
            )

    def __getitem__(self, name: str) -> Effort:
        if name in self.written:
            return self.written[name]
        found = AT_SPEED.fullmatch(name)
        effort = self.written.get(found["written"] or DEFAULT) if found else None
        if not found or not effort:
            raise InputError(f"There is no effort {shown(name)}. {suggestion(name, self.written)}")
        self._check(float(found["speed"]))
        return replace(effort, speed=float(found["speed"]))

    def at_speed(self, effort: str, speed: float | None) -> str:
        speed = self.speed_of(effort) if speed is None else speed
        self._check(speed)
        written = self[effort].written
        if speed == self.written[written].speed:
            return written
        return f"{speed:g}x" if written == DEFAULT else f"{written}/{speed:g}x"

    def speed_of(self, effort: str) -> float:
        return self[effort].speed

    def values_of(self, effort: str) -> Values:
        return self[effort].values

    def cost_ratio(self, effort: str, other: str) -> float:
        return WRITTEN_STEP ** (self[effort].rank - self[other].rank) * self[other].speed / self[effort].speed

    def likely_clocks(self) -> list[str]:
        return [line for path in self._files for line in likely_clocks(from_here(path))]

    def applied(self, players: Sequence[Player], effort: str) -> list[Player]:
        """The players with what it sets. A command has neither values nor marks."""
        own = self[effort]
        if not own.values and own.speed == 1:
            return list(players)
        return [
            each if each.command else replace(each, values=each.values | own.values, speed=own.speed)
            for each in players
        ]
