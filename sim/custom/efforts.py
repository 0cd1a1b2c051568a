"""A user's efforts. Each can also be played at another speed, under a name such as `20x` or `quick/20x`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from params.errors import InputError, shown, suggestion
from params.marks.comments import CLOCK
from params.schema import Values
from sim.config import MAX_SPEED, EffortSection

DEFAULT = "default"
AT_SPEED = re.compile(r"(?:(?P<written>.+)/)?(?P<speed>\d+(?:\.\d+)?)x")


@dataclass(frozen=True)
class Effort:
    written: str  # its name in the tune.toml
    rank: int  # there, from the cheapest
    values: Values
    speed: float


class Efforts:
    def __init__(self, sections: Sequence[EffortSection], has_clock: bool) -> None:
        self._has_clock = has_clock
        self.written = {
            section.name: Effort(section.name, rank, section.set, section.speed)
            for rank, section in enumerate(sections or [EffortSection(name=DEFAULT, speed=1)])
        }
        for effort in self.written.values():
            self._check(effort.speed)

    def _check(self, speed: float) -> None:
        if not 1 <= speed <= MAX_SPEED:
            raise InputError(f"A speed cannot be {speed:g}. Give one from 1, which is real time, to {MAX_SPEED:,}.")
        if speed != 1 and not self._has_clock:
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

    def at_speed(self, name: str, speed: float) -> str:
        self._check(speed)
        written = self[name].written
        if speed == self.written[written].speed:
            return written
        return f"{speed:g}x" if written == DEFAULT else f"{written}/{speed:g}x"
