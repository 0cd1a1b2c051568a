"""The built-in games. Each is a folder with `kernels`, `targets`, `protocol`, `bot`, `replay` and `bench`."""

import importlib
from types import ModuleType

from params.errors import InputError, shown, suggestion

# By game: the names of its targets. The first is the bot that `tune bot GAME` plays unless told otherwise.
GAMES = {
    "puzzle": ("puzzle-eval", "puzzle-solo", "puzzle-mcts", "puzzle-beam"),
    "forest": ("forest-mcts",),
}


def game_module(game: str, part: str) -> ModuleType:
    """Imported on demand, because importing numba takes a good part of a second."""
    if game not in GAMES:
        raise InputError(f"There is no game {shown(game)}. {suggestion(game, GAMES)}")
    return importlib.import_module(f"sim.{game}.{part}")
