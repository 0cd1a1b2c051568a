"""The forest's target: its efforts, pool and default plan."""

from collections.abc import Sequence

from params.forest import SCHEMA
from sim.contest.target import BuiltInTarget
from sim.contract import Floats, Opponent, Plan, Player, Seeds
from sim.forest.notation import DAYS
from sim.forest.records import EFFORTS, RULES_ONLY, bot_records, new_memory


class ForestMcts(BuiltInTarget):
    schema = SCHEMA
    efforts = tuple(EFFORTS)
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
