"""The built-in games by themselves. A bot's first answer is due in a second, so this imports little."""

import json
import os
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError, RunError, blaming, shown, suggestion
from params.files import is_empty_or, read_flat, write_atomically
from params.schema import Values
from sim.contest.game import BuiltInTarget, Game
from sim.contest.seats import refereed_game
from sim.contest.table import Bot, expecting_a_game, read_records
from sim.contract import Fault, Frame, Player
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


def bot(
    game: str,
    *,
    params: str = "default",
    target: str | None = None,
    effort: str | None = None,
    warm: bool = False,
    storage: str | None = None,
) -> None:
    """Play the contest's protocol on stdin and stdout. With `warm`, only compile."""
    rules = game_named(game)
    player = rules.bot(_chosen_player(rules, params, target, effort, storage), effort or "contest")
    if warm:
        rules.table(0)  # the referee too
    else:
        _serve(player, watches_clock=effort is None)


def _chosen_player(game: Game, text: str, target_name: str | None, effort: str | None, storage: str | None) -> Player:
    """Unless a target is named, the first one plays whose schema has the set's knobs."""
    if target_name is not None and target_name not in game.targets:
        raise InputError(f"{game.name} has no target {shown(target_name)}. {suggestion(target_name, game.targets)}")
    given: Values = {}
    if text not in ("default", "tuned"):
        is_file = os.path.exists(text) or Path(text).suffix in (".json", ".toml")
        given = read_flat(Path(text)) if is_file else _from_study(text, storage)
    targets = [make(name, game) for name, make in game.targets.items() if target_name in (None, name)]
    target = min(targets, key=lambda each: len(given.keys() - each.schema.by_name))
    assert isinstance(target, BuiltInTarget)
    target.efforts.checked(effort or "contest")
    with blaming(text):
        return target.seated(Player(target.shipped(text) or target.schema.completed(given)))


def _from_study(name: str, storage: str | None) -> Values:
    from tuning.records.summary import StoredStudy
    from tuning.store.database import Store

    return StoredStudy.read(Store(storage), name).params


def _serve(bot: Bot, watches_clock: bool) -> None:
    """Answer turns until stdin ends."""
    waiting: list[str] = []
    lines_read = 0

    def read_line() -> str:
        nonlocal lines_read
        if waiting:
            return waiting.pop()
        while line := sys.stdin.readline():
            lines_read += 1
            if line := line.strip("\ufeff \t\r\n"):
                return line
        raise EOFError

    while True:
        try:
            waiting.append(read_line())
            print(bot.answer(read_line, time.monotonic() if watches_clock else None), flush=True)
        except EOFError:
            return
        except (ValueError, IndexError, OverflowError) as error:
            raise InputError(f"stdin, near line {lines_read}: this is not the contest's protocol ({error}).") from None
