"""Connect Four by Monte Carlo tree search, with a budget in simulated moves."""

import math

import numpy as np

from benchmarks.boards.bits import compiled, count, next_random, noise
from benchmarks.boards.connect_four import BOARD, BOTTOM, threats
from params.schema import integer, number, switch
from sim.machine.records import Array

WORK = 400  # simulated moves a turn. A player's row has its own after its knobs.
KNOBS = [
    number("exploration", 3, 0.02, 20, log=True),
    integer("expand_after", 4, 1, 30),
    integer("rollout_moves", 30, 0, 42),
    number("block_chance", 0.2, 0, 1),
    number("centre_prior", 0.1, -3, 10),
    number("threat_value", 0.02, -1, 2),
    switch("by_value", False),
]
EXPLORATION, EXPAND_AFTER, ROLLOUT_MOVES, BLOCK_CHANCE, CENTRE_PRIOR, THREAT_VALUE, BY_VALUE = range(len(KNOBS))


@compiled
def moves_of(own: int, other: int) -> int:
    return ((own | other) + BOTTOM) & BOARD


@compiled
def rollout(own: int, other: int, knobs: Array, state: int) -> tuple[float, int, int]:
    """The score of the side to move, the moves played, and the random state."""
    for played in range(int(knobs[ROLLOUT_MOVES]) + 1):
        moves, is_own = moves_of(own, other), played % 2 == 0
        if not moves:
            return 0.5, played, state
        if threats(own, moves):
            return (1.0 if is_own else 0.0), played, state
        if played == int(knobs[ROLLOUT_MOVES]):
            empty = BOARD & ~(own | other)
            lead = math.tanh(knobs[THREAT_VALUE] * (count(threats(own, empty)) - count(threats(other, empty))))
            return 0.5 + (lead if is_own else -lead) / 2, played, state
        state = next_random(state)
        if threats(other, moves) and noise(state) < knobs[BLOCK_CHANCE]:
            moves = threats(other, moves)
        state = next_random(state)
        for _ in range(int(noise(state) * count(moves))):
            moves &= moves - 1
        own, other = other, own | moves & -moves
    return 0.5, 0, state


@compiled
def choose(root_own: int, root_other: int, knobs: Array, state: int) -> int:
    work = int(knobs[-1])
    children, visits, totals = np.zeros((work + 8, 7), np.int32), np.zeros(work + 8), np.zeros(work + 8)
    path, used, steps = np.zeros(43, np.int64), 1, 0
    while steps < work:
        own, other, depth = root_own, root_other, 0
        while depth == 0 or visits[path[depth]] >= knobs[EXPAND_AFTER]:
            node, moves, best, chosen = path[depth], moves_of(own, other), -np.inf, 0
            if not moves or threats(own, moves):
                break
            for column in range(7):
                child = children[node, column]
                tried = visits[child] if child else 0.0
                worth = (totals[child] / tried if child else 1.0) + knobs[CENTRE_PRIOR] * (3 - abs(column - 3)) / 3 / (
                    tried + 1
                )
                worth += knobs[EXPLORATION] * math.sqrt(math.log(visits[node] + 1) / (tried + 0.5))
                if moves & 63 << 7 * column and worth > best:
                    best, chosen = worth, column
            if not children[node, chosen]:
                children[node, chosen], used = used, used + 1
            own, other, depth = other, own | moves & 63 << 7 * chosen, depth + 1
            path[depth] = children[node, chosen]
        score, played, state = rollout(own, other, knobs, state)
        steps += depth + played + 1
        for level in range(depth, -1, -1):
            score = 1 - score
            visits[path[level]] += 1
            totals[path[level]] += score
    best, chosen = -np.inf, 0
    for column in range(7):
        child = children[0, column]
        if (
            child
            and (worth := totals[child] / visits[child] if knobs[BY_VALUE] else visits[child] + totals[child] / 999)
            > best
        ):
            best, chosen = worth, column
    return moves_of(root_own, root_other) & 63 << 7 * chosen


@compiled
def play(first: Array, second: Array, seed: int) -> float:
    own, other, state = 0, 0, next_random(seed)
    for turn in range(42):
        if threats(own, moves_of(own, other)):
            return 1.0 - turn % 2
        state = next_random(state + 1)
        own, other = other, own | choose(own, other, second if turn % 2 else first, state)
    return 0.5
