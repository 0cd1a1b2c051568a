"""`[match] game`: the user's bot under a built-in game's referee."""

from collections.abc import Sequence

from params.errors import InputError
from sim.contest.game import Game
from sim.contest.seats import refereed_game
from sim.contract import GameResult, Player
from sim.outside.referee import ProgramReferee, Setup


class BuiltInReferee(ProgramReferee):
    def __init__(self, game: Game, setup: Setup) -> None:
        super().__init__(setup)
        if setup.seats != 2:
            raise InputError(f"match.players: {game.name} is a game for two. Set it to 2.")
        self._game = game

    def prepare(self) -> None:
        self._game.table(0).play([None, None])

    def game(self, players: Sequence[Player], seed: int) -> GameResult:
        with self.launches(players) as (bots, _):
            return refereed_game(self._game.table(seed), bots, self.setup.config.match.time_scale, self.setup.timeout)
