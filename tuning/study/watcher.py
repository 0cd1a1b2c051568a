"""How a running study is followed from outside."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sim.contract import Target
from tuning.judge.results import Comparison, Ratings
from tuning.playing.arena import Arena
from tuning.records.journal import StageRecord
from tuning.records.settings import Settings


@dataclass
class Phase:
    """Compiling, a stage of the search, or the verdict. It ends after so many games, or else seconds."""

    name: str
    games: int | None = None
    seconds: float | None = None
    played: int = 0
    spent: float = 0.0
    judging: bool = False
    stages: list[StageRecord] = field(default_factory=list)  # so far; the last may be the one in play
    so_far: Callable[[], Comparison | Ratings] | None = None  # of a comparison


class Watcher:
    """This one ignores everything."""

    def follow(self, settings: Settings, target: Target) -> None:
        """The study that is about to run."""

    def begins(self, phase: Phase) -> None:
        """The study keeps `phase` up to date until the next begins."""

    def tick(self, games: int, arena: Arena) -> None:
        """Called several times a second, with the games that have just ended."""

    def line(self) -> str:
        """The progress in a few words, for `tune status`."""
        return ""

    def warn(self, message: str) -> None: ...
