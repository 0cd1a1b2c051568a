"""The puzzle as a built-in game."""

from collections.abc import Iterator

from sim.contest.game import Game
from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Frame, Player
from sim.puzzle.targets import TARGETS


class Puzzle(Game):
    name = "puzzle"
    targets = TARGETS

    def table(self, seed: int, is_recorded: bool = True) -> Table:
        from sim.puzzle import protocol

        return protocol.Table(seed, is_recorded)

    def bot(self, player: Player, effort: str) -> Bot:
        from sim.puzzle import bot

        return bot.Bot(player, effort)

    def differences(self, record: GameRecord) -> Iterator[str]:
        from sim.puzzle import replay

        return replay.check(record)

    def frames(self, record: GameRecord) -> list[Frame]:
        from sim.puzzle import replay

        return replay.frames(record)

    def speeds(self) -> dict[str, float]:
        from sim.puzzle import bench

        return bench.figures()
