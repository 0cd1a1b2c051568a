"""The records that kernels and Python share: a seat, the referee's orders, and a search tree. None needs numba."""

import numpy as np

from sim.machine.records import layout

LONGEST_PROMPT, LONGEST_ANSWER, STDERR_ROOM = 16_384, 4_096, 16_384  # bytes

# A seat's `state` in this turn.
TO_ASK, WAITED_FOR, ANSWERED, SILENT, NOT_ASKED = range(5)

SEAT = layout(
    ("state", np.int64),
    ("has_answered", np.int64),  # in any turn
    ("is_disqualified", np.int64),
    ("result", np.int64),  # once the game is over
    ("prompt_length", np.int64),
    ("answer_length", np.int64),
    ("seconds_left", np.float64),  # for the whole game
    # While it `is_wired`, the referee talks to the program itself.
    ("is_wired", np.int64),
    ("patience", np.float64),  # the seconds after which it hands over to Python
    ("flood", np.int64),  # bytes of stderr in one read that show more to be coming
    ("input", np.int64),
    ("polled", np.int32, (4,)),  # two of C's `struct pollfd`: for its stdout, and for its stderr
    ("sent", np.int64),  # of the prompt
    ("waited", np.float64),  # for this answer
    ("stderr_length", np.int64),
    ("now", np.int64, (2,)),  # C's `struct timespec`
    ("prompt", np.uint8, (LONGEST_PROMPT,)),
    ("answer", np.uint8, (LONGEST_ANSWER,)),
    ("stderr", np.uint8, (STDERR_ROOM,)),
)

# Orders. The last two return the number of a seat that Python must see to, if there is one.
START, WRITE_PROMPTS, PLAY_TURN, ASK, PLAY_ON = range(5)
NOBODY, OVER = -1, -2
MAX_NODES = 1 << 18
MAX_ARMS = 1 << 21
MAX_CHILDREN = 1 << 22
MAX_DEPTH = 128
MAX_NODE_ARMS = 64  # per player
NO_NODE = 0

TREE = layout(
    ("root", np.int64),
    ("nodes_used", np.int64),
    ("arms_used", np.int64),
    ("children_used", np.int64),
    ("depth", np.int64),
    ("path", np.int32, (MAX_DEPTH, 2)),  # the arms chosen in this iteration
    ("offered", np.int32, (2, MAX_NODE_ARMS)),  # the game writes each player's actions here before `add_node`
    ("first_arm", np.int32, (MAX_NODES, 2)),
    ("arm_count", np.int32, (MAX_NODES, 2)),
    ("first_child", np.int32, (MAX_NODES,)),
    ("node_visits", np.int32, (MAX_NODES,)),
    ("actions", np.int32, (MAX_ARMS,)),
    ("visits", np.int32, (MAX_ARMS,)),
    ("means", np.float32, (MAX_ARMS,)),
    ("doubts", np.float32, (MAX_ARMS,)),  # 1 / sqrt(visits), kept so that selection needs no division
    ("children", np.int32, (MAX_CHILDREN,)),
)
