"""Connect Four: columns, rows, open twos and threats. A column is seven bits, with the top one empty."""

import numpy as np

from benchmarks.boards.bits import compiled, count, next_random, noise
from params.schema import number
from sim.machine.records import Array

RANDOM_MOVES = 4
BOTTOM = sum(1 << 7 * column for column in range(7))
BOARD, ODD_ROWS = BOTTOM * 63, BOTTOM * 21
COLUMNS = [63 << 7 * column | 63 << 7 * (6 - column) for column in range(4)]
MASKS = np.array(COLUMNS + [BOTTOM << row for row in range(6)])
LINES = {"two_up": 10, "two_along": 10, "two_across": 10, "odd_threat": 100, "even_threat": 100, "open_threat": 100}
KNOBS = [
    *(number(f"column_{column}", 1 + column, -100, 100) for column in range(4)),
    *(number(f"row_{row}", 0, -100, 100) for row in range(6)),
    *(number(f"{side}_{term}", value, 0, 1000) for side in ("own", "enemy") for term, value in LINES.items()),
]


@compiled
def threats(own: int, empty: int) -> int:
    """The empty cells that would make four."""
    cells = own << 1 & own << 2 & own << 3
    for step in (6, 7, 8):
        before, after = own << step & own << 2 * step, own >> step & own >> 2 * step
        cells |= before & (own << 3 * step | own >> step) | after & (own >> 3 * step | own << step)
    return cells & empty


@compiled
def twos(own: int, empty: int, step: int) -> int:
    room = own | empty
    windows = room & room >> step & room >> 2 * step & room >> 3 * step
    a, b, c, d = own, own >> step, own >> 2 * step, own >> 3 * step
    return count(windows & (a & b | c & d | (a | b) & (c | d)))


@compiled
def lines(own: int, empty: int, playable: int, weights: Array, at: int) -> float:
    cells = threats(own, empty)
    total = weights[at] * twos(own, empty, 1) + weights[at + 1] * twos(own, empty, 7)
    total += weights[at + 2] * (twos(own, empty, 6) + twos(own, empty, 8))
    total += weights[at + 3] * count(cells & ~playable & ODD_ROWS)
    return total + weights[at + 4] * count(cells & ~playable & ~ODD_ROWS) + weights[at + 5] * count(cells & playable)


@compiled
def value(own: int, other: int, weights: Array) -> float:
    empty, playable = BOARD & ~(own | other), ((own | other) + BOTTOM) & BOARD
    total = -1e7 if threats(other, empty) & playable else 0.0
    for kind in range(len(MASKS)):
        total += weights[kind] * count(own & MASKS[kind])
    return total + lines(own, empty, playable, weights, 10) - lines(other, empty, playable, weights, 16)


@compiled
def play(first: Array, second: Array, seed: int) -> float:
    own, other, state = 0, 0, next_random(seed)
    for turn in range(42):
        moves, weights = ((own | other) + BOTTOM) & BOARD, second if turn % 2 else first
        if threats(own, moves):
            return 1.0 - turn % 2
        best, chosen = -np.inf, 0
        while moves:
            move = moves & -moves
            moves ^= move
            state = next_random(state)
            worth = 1e-6 * noise(state) + (value(own | move, other, weights) if turn >= RANDOM_MOVES else 0.0)
            if worth > best:
                best, chosen = worth, move
        own, other = other, own | chosen
    return 0.5
