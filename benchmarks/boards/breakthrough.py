"""Breakthrough on 8 by 8. The board is turned after every move, so the mover always goes towards the high bits."""

import numpy as np

from benchmarks.boards.bits import compiled, count, next_random, noise, shifted, signed
from params.schema import number
from sim.machine.records import Array

RANDOM_MOVES = 12
FILE = 0x0101010101010101
NOT_LEFT, NOT_RIGHT = ~FILE, 0x7F7F7F7F7F7F7F7F
RANKS = np.array([signed(255 << 8 * rank) for rank in range(8)])
FILES = np.array([signed(FILE << file | FILE << 7 - file) for file in range(4)])
TERMS = {"capture": 100, "hanging": -100, "contested": 0, "defended": 5, "abreast": 0, "in_file": 0, "attacks": 10}
KNOBS = [
    *(number(f"rank_{rank}", value, -1000, 1000) for rank, value in enumerate((30, 0, 5, 10, 20, 30, 50))),
    *(number(f"file_{file}", 0, -100, 100) for file in range(4)),
    *(number(term, value, -1000, 1000) for term, value in TERMS.items()),
]


@compiled
def diagonals(pawns: int, forward: int) -> int:
    return shifted(pawns & NOT_LEFT, forward - 1) | shifted(pawns & NOT_RIGHT, forward + 1)


@compiled
def turned(pawns: int) -> int:
    flipped = 0
    for rank in range(8):
        flipped |= (pawns >> 8 * rank & 255) << 8 * (7 - rank)
    return flipped


@compiled
def value(own: int, other: int, weights: Array) -> float:
    if own & RANKS[7] or not other:
        return 1e8
    covered, attacked = diagonals(own, 8), own & diagonals(other, -8)
    total = -1e7 if other & RANKS[1] else 0.0
    for rank in range(7):
        total += weights[rank] * count(own & RANKS[rank])
    for file in range(4):
        total += weights[7 + file] * count(own & FILES[file])
    total += -weights[11] * count(other) + weights[12] * count(attacked & ~covered)
    total += weights[13] * count(attacked & covered) + weights[14] * count(own & covered)
    total += weights[15] * count(own & (own & NOT_RIGHT) << 1) + weights[16] * count(own & own << 8)
    return total + weights[17] * count(other & covered)


@compiled
def play(first: Array, second: Array, seed: int) -> float:
    own, other, turn, state = 0xFFFF, -1 << 48, 0, next_random(seed)
    while own and not other & RANKS[0]:
        best, after, weights = -np.inf, (0, other), second if turn % 2 else first
        for step, movers, free in ((7, NOT_LEFT, ~own), (8, -1, ~(own | other)), (9, NOT_RIGHT, ~own)):
            moves = (own & movers) << step & free
            while moves:
                move = moves & -moves
                moves ^= move
                mine, theirs, state = own ^ move ^ shifted(move, -step), other & ~move, next_random(state)
                worth = 1e-6 * noise(state) + (value(mine, theirs, weights) if turn >= RANDOM_MOVES else 0.0)
                if worth > best:
                    best, after = worth, (mine, theirs)
        own, other, turn = turned(after[1]), turned(after[0]), turn + 1
    return float(turn % 2)
