"""The memory that the puzzle kernels work in. It is allocated once per thread, never during a search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from params.puzzle import SCHEMAS
from sim.contest.records import TREE
from sim.contract import Player
from sim.machine.records import Array, knob_fields, layout, player_records
from sim.puzzle.notation import COLUMNS, GRID_WORDS, MOVE_COUNT, ROWS

VISIBLE_PAIRS = 8
LAST_TURN = 200
POINTS_PER_ROW = 420
MODES = tuple(SCHEMAS)
EVAL, MCTS = MODES.index("eval"), MODES.index("mcts")

BOT = layout(
    ("mode", np.int64),
    ("positions", np.int64),  # the effort's cap per move
    ("exhaustive", np.int64),  # evaluate even leaves that repeat or cannot be the best; the moves are the same
    *knob_fields(knob for schema in SCHEMAS.values() for knob in schema),  # of every mode, so any two bots can meet
    # Tables that `prepare_census` derives from the knobs.
    ("misalignment", np.uint16, (5, 8)),  # by colour and column
    ("spans", np.int64, (64,)),  # by set of columns: the width that is charged
    ("block_sums", np.int64, (6, 8)),  # by colour and column: what a block on the bottom row adds to a census
)

GAME = layout(
    ("grids", np.uint16, (2, GRID_WORDS)),
    ("scores", np.int64, (2,)),
    ("dead", np.int64, (2,)),
    ("turn", np.int64),
    ("pairs", np.int64, (LAST_TURN + VISIBLE_PAIRS, 2)),
)

LEVELS = VISIBLE_PAIRS + 1
LEAF_SLOTS = 24  # every move of a pair, in whole batches
SEEN_SLOTS = 1 << 13
WORK = layout(
    ("random", np.int64),
    ("leaves", np.int64),  # positions placed and fully evaluated, for the benchmark
    ("queue", np.int64, (VISIBLE_PAIRS, 2)),
    ("demand", np.float64, (LEVELS, 5)),  # by pairs played and colour: the multiplier of its groups
    # The depth-first stack.
    ("grids", np.uint16, (LEVELS, GRID_WORDS)),
    ("untried", np.int64, (LEVELS,)),
    ("censuses", np.int64, (LEVELS, 2)),
    ("totals", np.int64, (LEVELS,)),
    ("values", np.float64, (LEVELS,)),
    # The positions that wait to be evaluated together.
    ("planes", np.uint16, (3 * LEAF_SLOTS * 8,)),  # every leaf's first set, then every second one, then every third
    ("sums", np.int64, (LEAF_SLOTS,)),  # of the census
    ("shapes", np.int64, (LEAF_SLOTS,)),  # 12 bits each: the widths that are charged, and whether it is nearly full
    ("moves", np.int64, (LEAF_SLOTS,)),
    ("points", np.int64, (LEAF_SLOTS,)),
    ("earned", np.float64, (LEAF_SLOTS,)),  # what the line that leads there is worth; the search fills it in
    ("worth", np.float64, (LEAF_SLOTS,)),  # the evaluation
    # The grids already reached.
    ("seen", np.int64, (SEEN_SLOTS,)),
    ("stamp", np.int64),
    # The tree search.
    ("steps", np.int64),
    ("ranked", np.float64, (MOVE_COUNT + 1,)),
    # For terms that are plain functions.
    ("cells", np.int64, (COLUMNS, ROWS)),
    ("own_worth", np.float64, (LEAF_SLOTS,)),
)

MAX_BEAM = 2048
LINES = layout(
    ("grids", np.uint16, (2 * MAX_BEAM, GRID_WORDS)),
    ("banked", np.float64, (2 * MAX_BEAM,)),  # a line's discounted points
    ("sent", np.int64, (2 * MAX_BEAM,)),  # its points before the enemy's attack
    ("first_move", np.int64, (2 * MAX_BEAM,)),
    ("heap_values", np.float64, (MAX_BEAM,)),
    ("heap_slots", np.int64, (MAX_BEAM,)),
    ("most_points", np.int64),  # of any move tried in this search
    ("threat_level", np.int64),  # the pair with which the enemy attacks
    ("threat_rows", np.int64),
)


Memory = tuple[Array, Array, Array, Array]


def new_memory() -> Memory:
    """The game and a simulated one, then the searches' records. Pages that a bot never touches cost nothing."""
    return np.zeros(2, GAME), np.zeros(1, WORK), np.zeros(1, TREE), np.zeros(1, LINES)


class Effort(NamedTuple):
    depth: int  # caps the three depths
    positions: int  # caps the positions searched a move


EFFORTS = {
    "depth1": Effort(1, 200),
    "depth2": Effort(2, 1_000),
    "depth3": Effort(3, 12_000),
    "tiny": Effort(2, 1_500),
    "quick": Effort(2, 6_000),
    "fast": Effort(3, 25_000),
    "slow": Effort(3, 100_000),
    "contest": Effort(VISIBLE_PAIRS, 400_000),
}


def bot_records(players: Sequence[Player], effort: str, games: int = 1) -> Array:
    bots, (depth, positions) = player_records(BOT, players, games), EFFORTS[effort]
    for name in ("opening_depth", "search_depth", "enemy_depth"):
        bots[name] = np.minimum(bots[name], depth)
    bots["mode"], bots["positions"] = [MODES.index(player.bot) for player in players], positions
    return bots
