"""Othello: ten kinds of square, mobility, frontier and discs, each weighted for the early and the late game."""

import numpy as np

from benchmarks.boards.bits import compiled, count, next_random, noise, shifted, signed
from params.schema import number
from sim.machine.records import Array

RANDOM_MOVES = 6
SQUARES = {"a1": 10, "b1": -3, "c1": 3, "d1": 3, "b2": -3, "c2": 0, "d2": 0, "c3": 1, "d3": 1, "d4": 1}
TERMS = SQUARES | {"mobility": 1, "frontier": 0, "discs": 1}
KNOBS = [number(f"{phase}_{term}", value, -100, 100) for phase in ("early", "late") for term, value in TERMS.items()]


def _like(square: str) -> int:
    wanted = [int(square[1]) - 1, ord(square[0]) - ord("a")]
    folded = (sorted(min(line, 7 - line) for line in divmod(cell, 8)) for cell in range(64))
    return signed(sum(1 << cell for cell, place in enumerate(folded) if place == wanted))


MASKS = np.array([_like(square) for square in SQUARES])
INNER = 0x7E7E7E7E7E7E7E7E  # without the two outer files, so that a run cannot wrap


@compiled
def _run(start: int, through: int, step: int) -> int:
    through = through if abs(step) == 8 else through & INNER
    run = shifted(start, step) & through
    for _ in range(5):
        run |= shifted(run, step) & through
    return run


@compiled
def legal(own: int, other: int) -> int:
    moves = 0
    for step in (1, 7, 8, 9, -1, -7, -8, -9):
        moves |= shifted(_run(own, other, step), step)
    return moves & ~(own | other)


@compiled
def flips(own: int, other: int, move: int) -> int:
    flipped = 0
    for step in (1, 7, 8, 9, -1, -7, -8, -9):
        run = _run(move, other, step)
        flipped |= run if shifted(run, step) & own else 0
    return flipped


@compiled
def value(own: int, other: int, weights: Array) -> float:
    empty = ~(own | other)
    row = empty | (empty << 1) & ~0x0101010101010101 | shifted(empty, -1) & 0x7F7F7F7F7F7F7F7F
    frontier = row | row << 8 | shifted(row, -8)
    at = 0 if count(empty) > 24 else len(MASKS) + 3
    total = 0.0
    for kind in range(len(MASKS)):
        total += weights[at + kind] * (count(own & MASKS[kind]) - count(other & MASKS[kind]))
    total -= weights[at + 10] * count(legal(other, own))
    total += weights[at + 11] * (count(own & frontier) - count(other & frontier))
    return total + weights[at + 12] * (count(own) - count(other))


@compiled
def play(first: Array, second: Array, seed: int) -> float:
    own, other, turn, passes, state = 0x0000000810000000, 0x0000001008000000, 0, 0, next_random(seed)
    while passes < 2:
        moves, weights = legal(own, other), second if turn % 2 else first
        passes = 0 if moves else passes + 1
        best, after = -np.inf, (own, other)
        while moves:
            move = moves & -moves
            moves ^= move
            flipped, state = flips(own, other, move), next_random(state)
            mine, theirs = own | move | flipped, other ^ flipped
            worth = 1e-9 * noise(state) + (value(mine, theirs, weights) if turn >= RANDOM_MOVES else 0.0)
            if worth > best:
                best, after = worth, (mine, theirs)
        other, own = after
        turn += 1
    lead = (count(own) - count(other)) * (-1 if turn % 2 else 1)
    return 0.5 + np.sign(lead) / 2
