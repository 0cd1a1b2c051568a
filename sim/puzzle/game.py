"""The puzzle as a built-in game."""

from collections.abc import Iterator

from sim.contest.game import Game
from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Frame, Player
from sim.puzzle.targets import TARGETS


class Puzzle(Game):
    name = "puzzle"
    targets = TARGETS
    legend = "Player 1 is on the left. 1 to 5 are colours, and 0 is a skull, which the other player's points send."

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

    def ending(self, results: list[int]) -> str:
        stuck = [
            f"Player {seat} had no room for the pair where it was put." for seat in (1, 2) if not results[seat - 1]
        ]
        return " ".join(stuck) or "The turns ran out, so the points decide."

    def speeds(self) -> dict[str, float]:
        from sim.puzzle import bench

        return bench.figures()
