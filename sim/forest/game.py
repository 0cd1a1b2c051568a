"""The forest as a built-in game."""

from collections.abc import Iterator

from sim.contest.game import Game
from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Frame, Player
from sim.forest.targets import TARGETS


class Forest(Game):
    name = "forest"
    targets = TARGETS
    legend = "Player 1 is A. A tree is its owner and its size, in lower case while it rests. A # is a hole."

    def table(self, seed: int, is_recorded: bool = True) -> Table:
        from sim.forest import protocol

        return protocol.Table(seed, is_recorded)

    def bot(self, player: Player, effort: str) -> Bot:
        from sim.forest import bot

        return bot.Bot(player, effort)

    def differences(self, record: GameRecord) -> Iterator[str]:
        from sim.forest import replay

        return replay.check(record)

    def frames(self, record: GameRecord) -> list[Frame]:
        from sim.forest import replay

        return replay.frames(record)

    def ending(self, results: list[int]) -> str:
        return "The last day is over, so the points decide."

    def speeds(self) -> dict[str, float]:
        from sim.forest import bench

        return bench.figures()
