"""Every kind of referee, and the way from what a user types to a target."""

import os
from collections.abc import Callable, Mapping
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name

from params.errors import InputError, blaming, shown, suggestion
from params.marks.syntax import LANGUAGES
from sim.contract import FROM_PYTHON, Description, Target
from sim.custom.loading import Kinds, MatchOptions, describe_file, describe_function
from sim.games import GAME_OF

# Of those that share a key of [match], the first that claims it plays.
REFEREES = (
    "sim.referees.relay:RelayReferee",
    "sim.referees.command:CommandReferee",
    "sim.referees.chess.referee:ChessReferee",
    "sim.custom.built_in_referee:BuiltInReferee",
    "sim.referees.function.referee:FunctionReferee",
    "sim.referees.codingame.referee:CodinGameReferee",
    "sim.referees.server:ServerReferee",
    "sim.referees.solver:SolverReferee",
)
ENTRY_POINTS = "evaltune.targets"


def referee_kinds() -> Kinds:
    return list(map(resolve_name, REFEREES))


def describe_python(function: Callable[..., object], document: Mapping[str, object]) -> Description:
    return describe_function(function, document, f"{FROM_PYTHON}{document['name']}", referee_kinds())


def _describe_installed(point: EntryPoint) -> Description:
    """An entry point names a table like a tune.toml, with the game itself as `match.python`."""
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
    document = {"name": point.name} | table | {"match": match | {"python": point.value}}
    return describe_function(match["python"], document, point.name, referee_kinds())


def describe(reference: str, match: MatchOptions | None = None) -> Description:
    """A built-in's or an installed target's name, a marked source file, or the path of a tune.toml or of its folder."""
    game = GAME_OF.get(reference)
    if game and not match:
        return game.targets[reference](reference, game)
    path = Path(reference)
    path = path / "tune.toml" if os.path.isfile(path / "tune.toml") else path
    if os.path.isfile(path) or path.suffix == ".toml":
        return describe_file(path, match or MatchOptions(), referee_kinds())
    installed = {point.name: point for point in entry_points(group=ENTRY_POINTS)}
    if match and (game or reference in installed):
        raise InputError(
            f"--game, --referee and --players are for a source file, and {reference} has its own. Leave them out."
        )
    if reference in installed:
        return _describe_installed(installed[reference])
    if reference.startswith(FROM_PYTHON):
        raise InputError(f"The game {reference} was given from Python, so only a call from Python can play it.")
    known = suggestion(reference, [*GAME_OF, *installed])
    raise InputError(f"There is no target {shown(reference)}. {known} A tune.toml or a marked source file also works.")


def is_target(reference: str) -> bool:
    path = Path(reference)
    is_file = os.path.isfile(path / "tune.toml") or (
        os.path.isfile(path) and path.suffix.lower() in (".toml", *LANGUAGES)
    )
    return is_file or reference in GAME_OF or reference in entry_points(group=ENTRY_POINTS).names


def load_target(reference: str, match: MatchOptions | None = None) -> Target:
    return describe(reference, match).open()
