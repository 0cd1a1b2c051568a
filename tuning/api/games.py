"""The built-in games themselves: their referees, recordings and speed."""

import json
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError, RunError, shown
from params.files import is_empty_or, write_atomically
from sim.contest.seats import refereed_game
from sim.contest.table import expecting_a_game, read_records
from sim.contract import Fault, Frame
from sim.games import GAMES, game_named
from sim.process.commands import split_command
from sim.process.launch import Launch
from sim.process.program import owning_programs


@dataclass(frozen=True)
class RefereedGame:
    scores: list[int]  # negative for a failure
    seed: int
    faults: list[Fault]


def _is_a_log(text: str) -> bool:
    return text.count("\n") <= 1 and '"errors": {"0"' in text


def referee(
    game: str,
    first: str,
    second: str,
    *,
    seed: int | None = None,
    log: str | os.PathLike[str] | None = None,
    time_scale: float = 1,
) -> RefereedGame:
    """Play one game between two commands."""
    seed = random.randrange(2**31 - 1) if seed is None else seed
    if not -(2**63) <= seed < 2**63:
        raise InputError(f"The seed cannot be {shown(seed)}. Give a whole number that fits in 64 bits.")
    if not time_scale >= 0:
        raise InputError(f"--time-scale cannot be {time_scale}. Give 0 or more.")
    if log and not is_empty_or(Path(log), _is_a_log):
        raise InputError(f"{log} is not an earlier log of one game, and -l would replace all of it. Name another file.")
    players = [Launch(split_command(command, Path.cwd())) for command in (first, second)]
    table = game_named(game).table(seed)
    with owning_programs():
        _, faults = refereed_game(table, players, time_scale)
    if log:
        errors = {str(seat): [fault.told() for fault in faults if fault.seat == seat] for seat in range(2)}
        scores = {str(seat): score for seat, score in enumerate(table.scores())}
        write_atomically(Path(log), (json.dumps(table.record | {"scores": scores, "errors": errors}) + "\n").encode())
    return RefereedGame(list(table.scores()), seed, faults)


def replay(game: str, file: str | os.PathLike[str], *, check: bool = False) -> Iterator[tuple[int, list[Frame]]]:
    """Each recorded game's line and frames. With `check` there are no frames, and RunError at the first difference."""
    rules, path = game_named(game), Path(file)
    for line, record in read_records(path):
        with expecting_a_game(path, line):
            difference = next(rules.differences(record), None) if check else None
            frames = [] if check else rules.frames(record)
        if difference:
            raise RunError(f"{path}, line {line}, {difference}.")
        yield line, frames


def bench() -> dict[str, float]:
    """The speed of the engines and bots, on one core, in CPU time."""
    return {key: round(value, 1) for game in GAMES.values() for key, value in game.speeds().items()}
