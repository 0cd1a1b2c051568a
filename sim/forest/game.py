"""The forest as a built-in game, and its target's efforts, pool and default plan."""

from collections.abc import Iterator, Sequence

from params.forest import SCHEMA
from sim.contest.game import BuiltInTarget, Game
from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Efforts, Floats, Frame, Opponent, Plan, Player, Seeds
from sim.forest.board import DAYS
from sim.forest.records import EFFORTS, RULES_ONLY, bot_records, new_memory


class ForestMcts(BuiltInTarget):
    schema = SCHEMA
    efforts = Efforts(*EFFORTS)
    plan = Plan(400, ("tiny", "quick"), "fast", 500)
    opponents = (
        Opponent("start", weight=4),
        Opponent("harvester", Player(SCHEMA.completed({"complete_after_day": 7, "complete_own_trees": 2})), weight=2),
        Opponent("rules-only", Player(SCHEMA.defaults(), bot=RULES_ONLY)),
        Opponent(
            "planter", Player(SCHEMA.completed({"rollout_days": 24, "max_seeds": 2, "seed_cells": 6})), held_out=True
        ),
    )

    def play_own(self, players: Sequence[Player], effort: str, seeds: Seeds, scores: Floats) -> None:
        from sim.forest import kernels

        kernels.play_games(bot_records(players, effort, len(seeds)), seeds, DAYS, *self.memory(new_memory), scores)


TARGETS = {"forest-mcts": ForestMcts}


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
        from sim.forest import protocol

        return protocol.check(record)

    def frames(self, record: GameRecord) -> list[Frame]:
        from sim.forest import protocol

        return protocol.frames(record)

    def ending(self, results: list[int]) -> str:
        return "The last day is over, so the points decide."

    def speeds(self) -> dict[str, float]:
        from sim.forest import kernels

        return kernels.figures()
