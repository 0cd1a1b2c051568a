"""Decoupled UCT: one tree for two players, each choosing from its own statistics at every node.

A game supplies the actions, the steps and the value; this module keeps the tree. A node holds a run of arms for each
player and a table of children, one for each pair of arms. Nothing is freed: a search stops growing when its pools are
full, and starts afresh when they are half full between turns.
"""

import math

import numpy as np

from sim.contest.records import MAX_ARMS, MAX_CHILDREN, MAX_NODE_ARMS, MAX_NODES, NO_NODE
from sim.machine.jit import inline, routine
from sim.machine.records import Record


@inline
def clear(tree: Record) -> None:
    tree.root = NO_NODE
    tree.nodes_used, tree.arms_used, tree.children_used = 1, 0, 0


@inline
def has_room(tree: Record) -> bool:
    return (
        tree.nodes_used < MAX_NODES
        and tree.arms_used + 2 * MAX_NODE_ARMS <= MAX_ARMS
        and tree.children_used + MAX_NODE_ARMS**2 <= MAX_CHILDREN
    )


@inline
def is_crowded(tree: Record) -> bool:
    return 2 * tree.nodes_used > MAX_NODES or 2 * tree.arms_used > MAX_ARMS or 2 * tree.children_used > MAX_CHILDREN


@routine
def add_node(tree: Record, first_count: int, second_count: int) -> int:
    """A node with the actions in `tree.offered`. Untried arms are taken in that order."""
    node = tree.nodes_used
    tree.nodes_used += 1
    for player in range(2):
        count = second_count if player else first_count
        tree.first_arm[node, player], tree.arm_count[node, player] = tree.arms_used, count
        for index in range(count):
            arm = tree.arms_used + index
            tree.actions[arm], tree.visits[arm], tree.means[arm] = tree.offered[player, index], 0, 0
        tree.arms_used += count
    tree.first_child[node], tree.node_visits[node] = tree.children_used, 0
    for index in range(first_count * second_count):
        tree.children[tree.children_used + index] = NO_NODE
    tree.children_used += first_count * second_count
    return node


@inline
def rough_log(count: int) -> float:
    """Within 0.06 of the logarithm, and the same on every machine, which the C library's is not."""
    bits = np.float32(count).view(np.int32)
    return (bits - (127 << 23)) * (0.6931471805599453 / (1 << 23))


@inline
def most_promising(tree: Record, node: int, player: int, reach: float) -> int:
    first, count = tree.first_arm[node, player], tree.arm_count[node, player]
    if tree.node_visits[node] < count:
        return first + tree.node_visits[node]
    best, best_bound = first, -np.inf
    for arm in range(first, first + count):
        bound = tree.means[np.uint64(arm)] + reach * tree.doubts[np.uint64(arm)]
        if bound > best_bound:
            best, best_bound = arm, bound
    return best


@inline
def child_slot(tree: Record, node: int, first_arm: int, second_arm: int) -> int:
    row, column = first_arm - tree.first_arm[node, 0], second_arm - tree.first_arm[node, 1]
    return tree.first_child[node] + row * tree.arm_count[node, 1] + column


@inline
def select(tree: Record, node: int, exploration: float) -> tuple[int, int, int]:
    """Each player's action, and where in `tree.children` the node they lead to belongs."""
    reach = exploration * math.sqrt(rough_log(tree.node_visits[node] + 1))
    first, second = most_promising(tree, node, 0, reach), most_promising(tree, node, 1, reach)
    tree.node_visits[node] += 1
    tree.path[tree.depth, 0], tree.path[tree.depth, 1] = first, second
    tree.depth += 1
    return tree.actions[first], tree.actions[second], child_slot(tree, node, first, second)


@inline
def back_up(tree: Record, lead: float, scale: float) -> None:
    """Credit the path with player 0's lead. It is not clamped, so a lost game is still worth playing well."""
    for depth in range(tree.depth):
        for player in range(2):
            arm = np.uint64(tree.path[depth, player])
            reward = np.float32(0.5 + (1 - 2 * player) * lead / scale)
            tree.visits[arm] += 1
            share = np.float32(1) / np.float32(tree.visits[arm])
            tree.means[arm] += (reward - tree.means[arm]) * share
            tree.doubts[arm] = np.sqrt(share)
    tree.depth = 0


@routine
def best_action(tree: Record, player: int) -> int:
    """The most visited at the root; among equals, the best scoring."""
    best = first = tree.first_arm[tree.root, player]
    for arm in range(first, first + tree.arm_count[tree.root, player]):
        if (tree.visits[arm], tree.means[arm]) > (tree.visits[best], tree.means[best]):
            best = arm
    return tree.actions[best]
