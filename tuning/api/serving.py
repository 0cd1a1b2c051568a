"""`tune bot`: a built-in bot as a contest program. Its first answer is due in a second, so it imports little."""

import os
import sys
import time
from pathlib import Path

from params.errors import InputError, blaming, shown, suggestion
from params.files import read_flat
from params.schema import Values
from sim.contest.game import Game
from sim.contest.table import Bot
from sim.contest.target import BuiltInTarget
from sim.contract import Player
from sim.games import game_named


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
    target.checked_effort(effort or "contest")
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
