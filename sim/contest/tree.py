"""The record that `duct` keeps its tree in. It needs no numba."""

import numpy as np

from sim.machine.records import layout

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
