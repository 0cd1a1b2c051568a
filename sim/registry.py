"""Every built-in game and kind of referee, and the way from what a user types to a target."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from params.errors import InputError, shown, suggestion
from params.files import blaming
from sim.contest.game import Game
from sim.contract import Target
from sim.forest.game import Forest
from sim.puzzle.game import Puzzle

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from sim.outside.config import Config
    from sim.outside.referee import Referee, Setup
    from sim.outside.target import OutsideTarget
    from sim.private.loading import MatchOptions

ENTRY_POINTS = "evaltune.targets"
FROM_PYTHON = "python:"  # before the name of a function that was given to `tuning.start`
GAMES: dict[str, Game] = {game.name: game for game in (Puzzle(), Forest())}
GAME_OF = {name: game for game in GAMES.values() for name in game.targets}


def referee_kinds() -> dict[str, Callable[["Setup"], "Referee"]]:
    """By the key of `[match]` that asks for it. Imported late, so that `tune bot` starts fast."""
    from sim.outside.arenas import ArenaReferee
    from sim.outside.function import FunctionReferee
    from sim.outside.server import ServerReferee
    from sim.outside.solver import SolverReferee

    return {
        "referee": ArenaReferee,
        "game": _built_in_referee,
        "python": FunctionReferee,
        "server": ServerReferee,
        "inputs": SolverReferee,
    }


def _built_in_referee(setup: "Setup") -> "Referee":
    from sim.contest.referee import BuiltInReferee
    from sim.outside.config import CHESS
    from sim.uci.referee import ChessReferee

    name = setup.config.match.game or ""
    if name == CHESS:
        return ChessReferee(setup)
    if name not in GAMES:
        raise InputError(f"match.game cannot be {shown(name)}. {suggestion(name, [*GAMES, CHESS])}")
    return BuiltInReferee(GAMES[name], setup)


def game_named(name: str) -> Game:
    if name not in GAMES:
        raise InputError(f"There is no game {shown(name)}. {suggestion(name, GAMES)}")
    return GAMES[name]


def _installed_targets() -> dict[str, "EntryPoint"]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def _installed_target(point: "EntryPoint") -> Target:
    """An entry point names a table like a tune.toml, with the game itself as `match.python`."""
    from sim.outside.config import parsed_config

    with blaming(f"The target '{point.name}' ({point.value})"):
        try:
            table = point.load()
        except Exception as error:
            raise InputError(
                f"loading it raised {type(error).__name__}: {error}. Correct or remove its package."
            ) from error
        match = table.get("match") if isinstance(table, dict) else None
        if not isinstance(match, dict) or not callable(match.get("python")):
            raise InputError('it must be a dict like a tune.toml, with the game\'s function as ["match"]["python"].')
        config = parsed_config({"name": point.name} | table | {"match": match | {"python": point.value}})
    target = function_target(match["python"], config, point.name)
    target.setup.identity.append(point.dist.version if point.dist else "")
    return target


def function_target(function: Callable[..., object], config: "Config", reference: str) -> "OutsideTarget":
    import inspect

    from sim.outside.closures import function_version, pickled
    from sim.outside.referee import Setup
    from sim.outside.target import OutsideTarget

    setup = Setup(config, Path.cwd(), reference)
    try:
        setup.function = pickled(function)
    except Exception as error:
        raise InputError(
            f"{reference} cannot be sent to the processes that play it: {error}. "
            "Open files and locks inside the function."
        ) from error
    setup.identity.append(function_version(function))
    if (module := inspect.getmodule(function)) and module.__name__ != "__main__" and getattr(module, "__file__", None):
        setup.snapshot.pin([str(module.__file__)], setup.folder)
    return OutsideTarget(setup, reference, referee_kinds())


def load_target(reference: str, build: bool = True, match: "MatchOptions | None" = None) -> Target:
    """A built-in's or an installed target's name, a marked source file, or the path of a tune.toml or of its folder."""
    target = _unbuilt_target(reference, match)
    if build:
        target.build()
    return target


def _unbuilt_target(reference: str, match: "MatchOptions | None") -> Target:
    if (game := GAME_OF.get(reference)) and not match:
        return game.targets[reference](reference, game)
    from sim.private.loading import file_target

    path = Path(reference)
    path = path / "tune.toml" if os.path.isfile(path / "tune.toml") else path
    if os.path.isfile(path) or path.suffix == ".toml":
        return file_target(path, match, referee_kinds())
    installed = _installed_targets()
    if match and (game or reference in installed):
        raise InputError(
            f"--game, --referee and --players are for a source file, and {reference} has its own. Leave them out."
        )
    if reference in installed:
        return _installed_target(installed[reference])
    if reference.startswith(FROM_PYTHON):
        raise InputError(f"The game {reference} was given from Python, so only a call from Python can play it.")
    known = suggestion(reference, [*GAME_OF, *installed])
    raise InputError(f"There is no target {shown(reference)}. {known} A tune.toml or a marked source file also works.")
