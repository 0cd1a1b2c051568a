"""`[match] game`: the user's bot under a built-in game's referee."""

from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError, shown, suggestion
from sim.config import Config, MatchSection
from sim.contest.seats import refereed_game
from sim.contract import Frame, GameResult
from sim.games import GAMES
from sim.referees.base import ProgramReferee, Setup
from sim.referees.hosting import Game, Host, Hosts


class GameKeys(MatchSection):
    key = "game"
    purpose = "a built-in game"

    game: str

    def check(self, config: Config, folder: Path) -> None:
        if self.game not in GAMES:
            raise InputError(f"match.game cannot be {shown(self.game)}. {suggestion(self.game, [*GAMES, 'chess'])}")
        if self.players != 2:
            raise InputError(f"match.players: {self.game} is a game for two. Set it to 2.")


@dataclass
class BuiltInHost(Host[None]):
    name: str
    time_scale: float
    timeout: float

    def game(self, game: Game[None]) -> GameResult:
        table = GAMES[self.name].table(game.seed, is_recorded=False)
        return refereed_game(table, game.bots, self.time_scale, self.timeout)


class BuiltInReferee(ProgramReferee[GameKeys]):
    keys = GameKeys
    bears_load = True

    def __init__(self, setup: Setup[GameKeys]) -> None:
        super().__init__(setup)
        self.hosts = Hosts(BuiltInHost(self.match.game, self.match.time_scale, setup.timeout))

    def drawn(self, seed: int, log: str) -> list[Frame]:
        return GAMES[self.match.game].drawn(seed, log)

    def prepare(self) -> None:
        GAMES[self.match.game].table(0)
