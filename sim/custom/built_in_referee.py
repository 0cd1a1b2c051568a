"""`[match] game`: the user's bot under a built-in game's referee."""

from collections.abc import Sequence
from pathlib import Path

from params.errors import InputError, shown, suggestion
from sim.config import Config, MatchSection
from sim.contest.seats import refereed_game
from sim.contract import GameResult, Player
from sim.games import GAMES
from sim.referees.base import ProgramReferee


class GameKeys(MatchSection):
    key = "game"
    purpose = "a built-in game"

    game: str

    def check(self, config: Config, folder: Path) -> None:
        if self.game not in GAMES:
            raise InputError(f"match.game cannot be {shown(self.game)}. {suggestion(self.game, [*GAMES, 'chess'])}")
        if self.players != 2:
            raise InputError(f"match.players: {self.game} is a game for two. Set it to 2.")


class BuiltInReferee(ProgramReferee[GameKeys]):
    keys = GameKeys
    bears_load = True

    def prepare(self) -> None:
        GAMES[self.match.game].table(0).play([None, None])

    def game(self, players: Sequence[Player], effort: str, seed: int) -> GameResult:
        table = GAMES[self.match.game].table(seed)
        with self.launches(players) as (bots, _):
            return refereed_game(table, bots, self.match.time_scale, self.setup.timeout)
