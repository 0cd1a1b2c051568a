"""From a file to a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError
from sim.outside.config import read_config
from sim.outside.referee import Setup
from sim.outside.target import OutsideTarget, RefereeKinds


@dataclass(frozen=True)
class MatchOptions:
    """How a source file's games are played, as said on the command line."""

    game: str | None = None
    referee: str | None = None
    players: int | None = None

    @staticmethod
    def of(words: Sequence[str]) -> "MatchOptions":
        given = dict(zip(words[::2], words[1::2], strict=True))
        return MatchOptions(given.get("--game"), given.get("--referee"), int(given.get("--players", 0)) or None)

    def words(self) -> tuple[str, ...]:
        return tuple(
            word for key, value in vars(self).items() if value is not None for word in (f"--{key}", str(value))
        )

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())


def file_target(path: Path, match: MatchOptions | None, kinds: RefereeKinds) -> OutsideTarget:
    if match:
        raise InputError(f"--game, --referee and --players are for a source file. Say that in the [match] of {path}.")
    return OutsideTarget(Setup(read_config(path), path.resolve().parent, path), str(path.resolve()), kinds)
