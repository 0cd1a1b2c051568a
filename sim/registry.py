"""From what a user types to a target."""

from pathlib import Path

from params.errors import InputError, shown, suggestion
from sim.contract import Target
from sim.games import GAMES, game_module

GAME_OF = {name: game for game, names in GAMES.items() for name in names}


def load_target(reference: str, build: bool = True) -> Target:
    """A built-in's name, or the path of a tune.toml or of its folder."""
    if reference in GAME_OF:
        return game_module(GAME_OF[reference], "targets").TARGETS[reference](reference)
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

    target = OutsideTarget(path)
    if build:
        target.build()
    return target
