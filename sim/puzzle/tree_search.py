"""Decoupled UCT over the visible pairs, with both grids and the skulls they exchange."""

import numpy as np

from sim import duct
from sim.chance import random_below
from sim.jit import inline, routine
from sim.machine import trailing_zeros
from sim.puzzle.census import Census, census_of, moved, position_of
from sim.puzzle.evaluation import evaluate
from sim.puzzle.grid import ILLEGAL, distinct_moves, read_grid, write_grid
from sim.puzzle.notation import MOVE_COUNT
from sim.puzzle.records import LAST_TURN, VISIBLE_PAIRS
from sim.puzzle.rules import is_over, play_turn
from sim.records import NO_NODE, Record


@routine
def move_value(future: Record, seat: int, census: Census, move: int, bot: Record, work: Record) -> float:
    work.steps += 1
    a, b = future.pairs[future.turn, 0], future.pairs[future.turn, 1]
    after, points = moved(read_grid(future.grids, seat), census, a, b, move, bot)
    if points == ILLEGAL:
        return -np.inf
    return bot.mix_total_points * points + bot.mix_position * evaluate(after, bot, work, future.turn + 1)


@routine
def offer_moves(future: Record, seat: int, bot: Record, work: Record, tree: Record) -> int:
    """The best few moves by evaluation, best first. A seat with no legal move is offered one that loses."""
    count, census = 0, census_of(read_grid(future.grids, seat), bot)
    moves = distinct_moves(future.pairs[future.turn, 0], future.pairs[future.turn, 1])
    while moves:
        move = trailing_zeros(moves)
        moves &= moves - 1
        value, place = move_value(future, seat, census, move, bot, work), count
        if value == -np.inf:
            continue
        while place and work.ranked[place - 1] < value:
            work.ranked[place], tree.offered[seat, place] = work.ranked[place - 1], tree.offered[seat, place - 1]
            place -= 1
        work.ranked[place], tree.offered[seat, place] = value, move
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
    best, best_value, move = 0, -np.inf, random_below(work, MOVE_COUNT)
    census = census_of(read_grid(future.grids, seat), bot)
    for tried in range(MOVE_COUNT):
        if tried >= bot.rollout_samples and best_value > -np.inf:
            break
        value = move_value(future, seat, census, move, bot, work)
        if value > best_value:
            best, best_value = move, value
        move = (move + 9) % MOVE_COUNT  # visits every move, and spreads the samples across the columns
    return best


@routine
def worth(future: Record, seat: int, score_before: int, bot: Record, work: Record) -> float:
    position = evaluate(position_of(read_grid(future.grids, seat), bot), bot, work, future.turn)
    gained = future.scores[seat] - score_before
    return bot.mix_total_points * gained + bot.mix_position * position - bot.value_death * future.dead[seat]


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
        lead = worth(future, 0, game.scores[seat], bot, work) - worth(future, 1, game.scores[1 - seat], bot, work)
        work.steps += 2
        duct.back_up(tree, lead, bot.value_scale)
    return duct.best_action(tree, 0)
