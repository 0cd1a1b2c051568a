"""The memory that the forest search works in. It is allocated once per thread, never during a search."""

from collections.abc import Sequence

import numpy as np

from params.forest import SCHEMA
from params.schema import Values
from sim.records import TREE, Array, knob_fields, layout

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
RULES_ONLY = "rules_only"  # a mark in a pool opponent's values, not a knob


def bot_records(sets: Sequence[Values], effort: str) -> Array:
    bots = np.zeros(len(sets), BOT)
    for bot, values in zip(bots, sets, strict=True):
        for knob in SCHEMA:
            bot[knob.name] = values[knob.name]
        bot["steps"] = 0 if RULES_ONLY in values else EFFORTS[effort]
    return bots


def new_memory() -> tuple[Array, Array, Array, Array]:
    """The game, then for each seat its two states, its work and its tree."""
    return np.zeros(1, STATE), np.zeros((2, 2), STATE), np.zeros(2, WORK), np.zeros(2, TREE)
