"""The built-in games."""

from params.errors import InputError, shown, suggestion
from sim.contest.game import Game
from sim.forest.game import Forest
from sim.puzzle.game import Puzzle

GAMES: dict[str, Game] = {game.name: game for game in (Puzzle(), Forest())}
GAME_OF = {name: game for game in GAMES.values() for name in game.targets}  # by target


def game_named(name: str) -> Game:
    if name not in GAMES:
        raise InputError(f"There is no game {shown(name)}. {suggestion(name, GAMES)}")
    return GAMES[name]
