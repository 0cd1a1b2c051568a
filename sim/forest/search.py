"""The forest bot: decoupled UCT, budgeted in simulated actions."""

from sim.contest import duct
from sim.contest.records import MAX_DEPTH, NO_NODE
from sim.forest.board import DAYS
from sim.forest.policy import offer_actions, phase_of, rollout, rollout_action
from sim.forest.records import ROOT, SIMULATED
from sim.forest.rules import copy_state, play_turn, same_state
from sim.machine.jit import inline, routine
from sim.machine.records import Array, Record


@routine
def step(state: Record, first: int, second: int, work: Record) -> None:
    work.actions += 2 - state.asleep[0] - state.asleep[1]
    work.phase[0], work.phase[1] = phase_of(state, 0, first), phase_of(state, 1, second)
    play_turn(state, first, second)


@routine
def node_for(state: Record, bot: Record, work: Record, tree: Record) -> int:
    return duct.add_node(tree, offer_actions(state, 0, bot, work, tree), offer_actions(state, 1, bot, work, tree))


@inline
def rewind(states: Array, work: Record) -> Record:
    copy_state(states[ROOT], states[SIMULATED])
    work.phase[0], work.phase[1] = work.root_phase[0], work.root_phase[1]
    return states[SIMULATED]


@routine
def descendant(actual: Record, states: Array, work: Record, tree: Record) -> int:
    """The root's child whose position is `actual`. A bot is not told what the enemy did, so it looks for it."""
    root = tree.root
    for first in range(tree.first_arm[root, 0], tree.first_arm[root, 0] + tree.arm_count[root, 0]):
        for second in range(tree.first_arm[root, 1], tree.first_arm[root, 1] + tree.arm_count[root, 1]):
            state = rewind(states, work)
            step(state, tree.actions[first], tree.actions[second], work)
            if same_state(state, actual):
                return tree.children[duct.child_slot(tree, root, first, second)]
    return NO_NODE


@routine
def move_root(actual: Record, bot: Record, states: Array, work: Record, tree: Record) -> None:
    """Start a turn from `actual`, keeping what the last turn learnt about it."""
    for size in range(3):
        work.grow_weights[size] = round(64 * bot.grow_size_bias**size)
    counted = work.actions
    if tree.root != NO_NODE:
        tree.root = NO_NODE if duct.is_crowded(tree) else descendant(actual, states, work, tree)
    work.actions = counted
    copy_state(actual, states[ROOT])
    if tree.root == NO_NODE:
        duct.clear(tree)
        work.phase[0] = work.phase[1] = 0
        tree.root = node_for(actual, bot, work, tree)
    work.root_phase[0], work.root_phase[1] = work.phase[0], work.phase[1]


@routine
def search(steps: int, bot: Record, states: Array, work: Record, tree: Record) -> None:
    limit = work.actions + steps
    while work.actions < limit:
        state, node = rewind(states, work), tree.root
        while node != NO_NODE and tree.depth < MAX_DEPTH:
            first, second, slot = duct.select(tree, node, bot.exploration)
            step(state, first, second, work)
            node = tree.children[slot]
            if node == NO_NODE and state.day < DAYS and duct.has_room(tree):
                tree.children[slot] = node_for(state, bot, work, tree)
        duct.back_up(tree, rollout(state, bot, work), bot.value_scale)


@routine
def chosen_action(actual: Record, player: int, bot: Record, states: Array, work: Record, tree: Record) -> int:
    move_root(actual, bot, states, work, tree)
    if bot.steps == 0:
        return rollout_action(actual, player, bot, work)
    if tree.arm_count[tree.root, player] > 1:
        search(bot.steps, bot, states, work, tree)
    return duct.best_action(tree, player)
