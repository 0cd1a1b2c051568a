"""The memory that the forest search works in. It is allocated once per thread, never during a search."""

from collections.abc import Sequence

import numpy as np

from params.forest import SCHEMA
from sim.contest.records import TREE
from sim.contract import Player
from sim.machine.records import Array, knob_fields, layout, player_records

STATE = layout(
    ("soil", np.int64),  # the cells that are not holes
    ("trees", np.int64, (2, 4)),  # by owner and size
    ("dormant", np.int64),
    ("sun", np.int64, (2,)),
    ("score", np.int64, (2,)),
    ("asleep", np.int64, (2,)),
    ("day", np.int64),
    ("nutrients", np.int64),
)

MOST_ACTIONS = 1024
TABLE = layout(
    ("state", STATE),
    ("turns", np.int64),
    ("action_counts", np.int64, (2,)),
    ("actions", np.int64, (2, MOST_ACTIONS)),  # that each player was offered
    ("shuffler", np.uint32, (625,)),  # as `python_shuffle` takes it
)

# `steps` is the effort: actions simulated per turn. With none, the bot plays its rollout rules without searching.
BOT = layout(("steps", np.int64), *knob_fields(SCHEMA))

WORK = layout(
    ("random", np.int64),
    ("rollouts", np.int64),
    ("actions", np.int64),  # simulated so far, in the tree and in rollouts
    ("grow_weights", np.int64, (3,)),  # by size
    ("phase", np.int64, (2,)),  # by player: how far today's order of actions has come
    ("root_phase", np.int64, (2,)),
    ("ranks", np.float64, (64,)),
)

# A search keeps two states.
ROOT, SIMULATED = range(2)

EFFORTS = {"tiny": 8_000, "quick": 32_000, "fast": 128_000, "slow": 512_000, "contest": 2_048_000}
RULES_ONLY = "rules-only"  # the bot that does not search


def bot_records(players: Sequence[Player], effort: str, games: int = 1) -> Array:
    bots = player_records(BOT, players, games)
    bots["steps"] = [0 if player.bot == RULES_ONLY else EFFORTS[effort] for player in players]
    return bots


def new_memory() -> tuple[Array, Array, Array, Array]:
    """The game, then for each seat its two states, its work and its tree."""
    return np.zeros(1, STATE), np.zeros((2, 2), STATE), np.zeros(2, WORK), np.zeros(2, TREE)
