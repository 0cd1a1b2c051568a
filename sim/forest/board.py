"""The 37 cells as bits of one integer. A row of the board is a byte, so a step in any direction is a rotation.

     25 24 23 22                .  .  .  3  4  5  6  .
    26 11 10  9 21              .  . 10 11 12 13 14  .
  27 12  3  2  8 20             . 17 18 19 20 21 22  .
28 13  4  0  1  7 19           24 25 26 27 28 29 30  .
  29 14  5  6 18 36            32 33 34 35 36 37  .  .
    30 15 16 17 35             40 41 42 43 44  .  .  .
     31 32 33 34               48 49 50 51  .  .  .  .

  the referee's cells                their bits
"""

import numpy as np

CELL_COUNT = 37
CENTRE = 27
STEPS = (1, -7, -8, -1, 7, 8)  # east, then anticlockwise
# An action is `kind | source << 2 | target << 8`, where source and target are bits of the board.
WAIT, SEED, GROW, COMPLETE = range(4)
DAYS = 24
WORDS = ("WAIT", "SEED", "GROW", "COMPLETE")  # by kind of action


def _spiral() -> list[int]:
    bits = [CENTRE]
    for ring in (1, 2, 3):
        bit = CENTRE + ring
        for direction in (2, 3, 4, 5, 0, 1):
            for _ in range(ring):
                bits.append(bit)
                bit += STEPS[direction]
    return bits


def _distance(first: int, second: int) -> int:
    across, down = first % 8 - second % 8, first // 8 - second // 8
    return (abs(across) + abs(down) + abs(across + down)) // 2


def _line(bit: int, direction: int) -> int:
    cells = 0
    for _ in range(3):
        bit += STEPS[direction]
        if bit not in BITS:
            break
        cells |= 1 << bit
    return cells


BITS = _spiral()  # by cell number
CELLS = {bit: cell for cell, bit in enumerate(BITS)}
BOARD = sum(1 << bit for bit in BITS)
INNER = sum(1 << bit for bit in BITS[:7])  # richness 3
MIDDLE = sum(1 << bit for bit in BITS[:19])  # richness 2 or more

BIT_OF_CELL = np.array(BITS)
ROTATIONS = np.array(STEPS) % 64
# By bit and distance: the cells at most that far away.
WITHIN = np.array([[sum(1 << b for b in BITS if _distance(a, b) <= reach) for reach in range(4)] for a in range(64)])
# By first direction, number of days and bit: the cells a full-grown tree there would shade on those days.
SHADED = np.array(
    [
        [[sum(_line(bit, (first + day) % 6) for day in range(days)) for bit in range(64)] for days in range(7)]
        for first in range(6)
    ]
)


def parts(move: int) -> tuple[int, int, int]:
    return move & 3, move >> 2 & 63, move >> 8


def action_text(move: int) -> str:
    kind, source, target = parts(move)
    cells = [] if kind == WAIT else [source, target] if kind == SEED else [source]
    return " ".join([WORDS[kind], *(str(CELLS[bit]) for bit in cells)])
