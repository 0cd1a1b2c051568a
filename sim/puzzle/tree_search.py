"""Decoupled UCT over the visible pairs, with both grids and the skulls they exchange."""

import numpy as np

from sim.contest import duct
from sim.contest.records import NO_NODE
from sim.machine.chance import random_below
from sim.machine.jit import inline, routine
from sim.machine.records import Record
from sim.machine.words import popcount
from sim.puzzle.census import position_of
from sim.puzzle.evaluation import evaluate_leaves
from sim.puzzle.grid import distinct_moves, read_grid, write_grid
from sim.puzzle.leaves import add_leaf, expand, set_leaf
from sim.puzzle.notation import MOVE_COUNT
from sim.puzzle.records import LAST_TURN, VISIBLE_PAIRS
from sim.puzzle.rules import is_over, play_turn


@inline
def leaf_value(leaf: int, bot: Record, work: Record) -> float:
    return bot.mix_total_points * work.points[leaf] + bot.mix_position * work.worth[leaf]


@routine
def offer_moves(future: Record, seat: int, bot: Record, work: Record, tree: Record) -> int:
    """The best few moves by evaluation, best first. A seat with no legal move is offered one that loses."""
    a, b = future.pairs[future.turn, 0], future.pairs[future.turn, 1]
    count, moves = 0, distinct_moves(a, b)
    leaves = expand(position_of(read_grid(future.grids, seat), bot), a, b, moves, bot, work)
    evaluate_leaves(leaves, bot, work, future.turn + 1)
    work.steps += popcount(moves)
    for leaf in range(leaves):
        value, place = leaf_value(leaf, bot, work), count
        while place and work.ranked[place - 1] < value:
            work.ranked[place], tree.offered[seat, place] = work.ranked[place - 1], tree.offered[seat, place - 1]
            place -= 1
        work.ranked[place], tree.offered[seat, place] = value, work.moves[leaf]
        count = min(count + 1, bot.keep_moves)
    if not count:
        tree.offered[seat, 0] = 0
    return max(count, 1)


@routine
def node_for(future: Record, bot: Record, work: Record, tree: Record) -> int:
    return duct.add_node(tree, offer_moves(future, 0, bot, work, tree), offer_moves(future, 1, bot, work, tree))


@routine
def rollout_move(future: Record, seat: int, bot: Record, work: Record) -> int:
    """The best of a few random moves. It tries on until one fits, so that it never dies by accident."""
    a, b = future.pairs[future.turn, 0], future.pairs[future.turn, 1]
    parent, leaves, move = position_of(read_grid(future.grids, seat), bot), 0, random_below(work, MOVE_COUNT)
    for tried in range(MOVE_COUNT):
        if tried >= bot.rollout_samples and leaves:
            break
        work.steps += 1
        leaves = add_leaf(leaves, parent, a, b, move, bot, work)
        move = (move + 9) % MOVE_COUNT  # visits every move, and spreads the samples across the columns
    evaluate_leaves(leaves, bot, work, future.turn + 1)
    best, best_value = 0, -np.inf
    for leaf in range(leaves):
        if leaf_value(leaf, bot, work) > best_value:
            best, best_value = work.moves[leaf], leaf_value(leaf, bot, work)
    return best


@routine
def lead(future: Record, game: Record, seat: int, bot: Record, work: Record) -> float:
    """How much better the searching bot stands than its enemy, counting the points scored since `game`."""
    for side in range(2):
        set_leaf(side, position_of(read_grid(future.grids, side), bot), bot, work)
        work.points[side] = future.scores[side] - game.scores[seat ^ side]
    evaluate_leaves(2, bot, work, future.turn)
    own = leaf_value(0, bot, work) - bot.value_death * future.dead[0]
    return own - (leaf_value(1, bot, work) - bot.value_death * future.dead[1])


@inline
def rewind(game: Record, seat: int, future: Record) -> None:
    """The present position, with the searching bot in seat 0 and the turns counted from now."""
    future.turn = 0
    for side in range(2):
        write_grid(future.grids, side, read_grid(game.grids, seat ^ side))
        future.scores[side], future.dead[side] = game.scores[seat ^ side], 0


@routine
def tree_move(game: Record, seat: int, bot: Record, work: Record, future: Record, tree: Record) -> int:
    horizon = max(1, min(VISIBLE_PAIRS, LAST_TURN - game.turn))
    for index in range(VISIBLE_PAIRS):
        future.pairs[index, 0], future.pairs[index, 1] = work.queue[index, 0], work.queue[index, 1]
    work.steps = 0
    rewind(game, seat, future)
    duct.clear(tree)
    tree.root = node_for(future, bot, work, tree)
    while work.steps < bot.positions and tree.arm_count[tree.root, 0] > 1:
        rewind(game, seat, future)
        node = tree.root
        while node != NO_NODE:
            first, second, slot = duct.select(tree, node, bot.exploration)
            play_turn(future, first, second)
            work.steps += 2
            node = tree.children[slot]
            if node == NO_NODE and future.turn < horizon and not is_over(future) and duct.has_room(tree):
                tree.children[slot] = node_for(future, bot, work, tree)
        cutoff = min(horizon, future.turn + bot.rollout_moves)
        while future.turn < cutoff and not is_over(future):
            play_turn(future, rollout_move(future, 0, bot, work), rollout_move(future, 1, bot, work))
        work.steps += 2
        duct.back_up(tree, lead(future, game, seat, bot, work), bot.value_scale)
    return duct.best_action(tree, 0)
