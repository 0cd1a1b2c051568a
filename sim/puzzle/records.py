"""The memory that the puzzle kernels work in. It is allocated once per thread, never during a search."""

import numpy as np

from params.puzzle import SCHEMAS
from sim.jit import knob_fields, layout
from sim.puzzle.grid import GRID_WORDS

VISIBLE_PAIRS = 8
LAST_TURN = 200
POINTS_PER_ROW = 420
MODES = tuple(SCHEMAS)
EVAL, MCTS, BEAM = map(MODES.index, ("eval", "mcts", "beam"))

# Every knob of every mode, so that any two bots can meet. `positions` is the effort's cap per move.
BOT = layout(
    ("mode", np.int64), ("positions", np.int64), *knob_fields(knob for schema in SCHEMAS.values() for knob in schema)
)

GAME = layout(
    ("grids", np.uint16, (2, GRID_WORDS)),
    ("scores", np.int64, (2,)),
    ("dead", np.int64, (2,)),
    ("turn", np.int64),
    ("pairs", np.int64, (LAST_TURN + VISIBLE_PAIRS, 2)),
)

LEVELS = VISIBLE_PAIRS + 1
WORK = layout(
    ("random", np.int64),
    ("leaves", np.int64),  # positions placed and fully evaluated, for the benchmark
    ("queue", np.int64, (VISIBLE_PAIRS, 2)),
    ("demand", np.float64, (LEVELS, 5)),  # by pairs played and colour: the multiplier of its groups
    ("misalignment", np.uint16, (5, 8)),  # by colour and column
    ("spans", np.int64, (64,)),  # by set of columns: the width that is charged
    # The depth-first stack.
    ("grids", np.uint16, (LEVELS, GRID_WORDS)),
    ("untried", np.int64, (LEVELS,)),
    ("totals", np.int64, (LEVELS,)),
    ("values", np.float64, (LEVELS,)),
)
