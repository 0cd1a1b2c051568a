"""Every built-in game and kind of referee, and the way from what a user types to a target."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from params.errors import InputError, shown, suggestion
from sim.contest.game import Game
from sim.contract import Target
from sim.forest.game import Forest
from sim.puzzle.game import Puzzle

if TYPE_CHECKING:
    from sim.outside.referee import Referee, Setup

GAMES: dict[str, Game] = {game.name: game for game in (Puzzle(), Forest())}
GAME_OF = {name: game for game in GAMES.values() for name in game.targets}


def referee_kinds() -> dict[str, Callable[["Setup"], "Referee"]]:
    """By the key of `[match]` that asks for it. Imported late, so that `tune bot` starts fast."""
    from sim.outside.arenas import ArenaReferee
    from sim.outside.function import FunctionReferee

    return {"referee": ArenaReferee, "game": _built_in_referee, "python": FunctionReferee}


def _built_in_referee(setup: "Setup") -> "Referee":
    from sim.contest.referee import BuiltInReferee

    name = setup.config.match.game or ""
    if name not in GAMES:
        raise InputError(f"match.game cannot be {shown(name)}. {suggestion(name, GAMES)}")
    return BuiltInReferee(GAMES[name], setup)


def game_named(name: str) -> Game:
    if name not in GAMES:
        raise InputError(f"There is no game {shown(name)}. {suggestion(name, GAMES)}")
    return GAMES[name]


def load_target(reference: str, build: bool = True) -> Target:
    """A built-in's name, or the path of a tune.toml or of its folder."""
    if game := GAME_OF.get(reference):
        return game.targets[reference](reference, game)
    path = Path(reference)
    try:
        path = path / "tune.toml" if (path / "tune.toml").is_file() else path
        is_file = path.is_file() or path.suffix == ".toml"
    except OSError:
        is_file = False
    if not is_file:
        raise InputError(
            f"There is no target {shown(reference)}. {suggestion(reference, GAME_OF)} A tune.toml also works."
        )
    from sim.outside.target import OutsideTarget

    target = OutsideTarget(path, referee_kinds())
    if build:
        target.build()
    return target
