"""Grids, pairs and moves as the protocol writes them and as the kernels hold them."""

from collections.abc import Sequence

import numpy as np

from sim.machine.records import Array

COLUMNS, ROWS, CELLS = 6, 12, 72
GRID_WORDS = 24  # uint16s in a stored grid
SYMBOLS = ".123450"  # by cell code

# A move is an index into this list of (column, rotation).
MOVES = [(x, r) for x in range(COLUMNS) for r in range(4) if (x, r) not in ((5, 0), (0, 2))]
MOVE_COUNT = len(MOVES)
NO_MOVE = -1


def encoded(rows: Sequence[str]) -> Array:
    """A grid's bitboards, from its rows, top first."""
    if len(rows) != ROWS or any(len(row) != COLUMNS or row.strip(SYMBOLS) for row in rows):
        raise ValueError(f"a grid is {ROWS} rows of {COLUMNS} characters from '{SYMBOLS}'")
    words = [0] * GRID_WORDS
    for height, row in enumerate(reversed(rows)):
        for column, symbol in enumerate(row):
            for digit in range(3):
                words[8 * digit + column] |= (SYMBOLS.index(symbol) >> digit & 1) << height
    return np.array(words, np.uint16)


def drawn(grid: Array) -> list[str]:
    digits = grid.reshape(3, 1, 8)[..., :COLUMNS] >> np.arange(ROWS)[::-1, None] & 1
    return ["".join(SYMBOLS[code] for code in row) for row in (digits[0] + 2 * digits[1] + 4 * digits[2]).tolist()]


def move_number(column: int, rotation: int) -> int:
    return MOVES.index((column, rotation)) if (column, rotation) in MOVES else NO_MOVE


def checked_pair(pair: Sequence[int]) -> Sequence[int]:
    if len(pair) != 2 or not set(pair) <= {1, 2, 3, 4, 5}:
        raise ValueError("a pair is two colours from 1 to 5")
    return pair
