"""Falling blocks in a small well, for one player. The lines that a game clears have a heavy tail."""

import numpy as np

from benchmarks.boards.bits import compiled, count, next_random, noise
from params.schema import number
from sim.machine.records import Array

WIDTH, HEIGHT, MOST_PIECES = 6, 9, 5000
FULL = (1 << WIDTH) - 1
TERMS = {"landing": -1, "lines": 1, "holes": -2, "row_changes": -0.1, "column_changes": -0.1, "wells": -0.1}
TERMS |= {"tallest": -1, "bumps": -0.3, "cells": -0.1, "rows_with_holes": -0.2}
KNOBS = [number(name, value, -np.inf, np.inf) for name, value in TERMS.items()]
# Every way to turn each piece, as its rows from the bottom up.
TURNS: list[list[tuple[int, ...]]] = [
    [(15,), (1, 1, 1, 1)],
    [(3, 3)],
    [(7, 2), (2, 7), (1, 3, 1), (2, 3, 2)],
    [(3, 6), (2, 3, 1)],
    [(6, 3), (1, 3, 2)],
    [(7, 1), (4, 7), (1, 1, 3), (3, 2, 2)],
    [(7, 4), (1, 7), (2, 2, 3), (3, 1, 1)],
]
PIECES = np.array([[(*rows, 0, 0, 0, 0)[:4] for rows in [*turns, (), (), ()][:4]] for turns in TURNS])


@compiled
def drop(well: Array, piece: Array, shift: int, after: Array) -> tuple[int, int]:
    """Where it lands and the lines that it clears; -1 lines if it sticks out."""
    level = HEIGHT
    while level:
        overlap = 0
        for row in range(4):
            overlap |= well[level - 1 + row] & piece[row] << shift
        if overlap:
            break
        level -= 1
    kept = 0
    for row in range(HEIGHT + 4):
        cells = well[row] | (piece[row - level] << shift if 0 <= row - level < 4 else 0)
        if cells != FULL:
            after[kept] = cells
            kept += 1
    after[kept:] = 0
    return level, -1 if after[HEIGHT] else HEIGHT + 4 - kept


@compiled
def value(well: Array, weights: Array) -> float:
    total, roof = 0.0, 0
    for row in range(HEIGHT - 1, -1, -1):
        cells, holes = well[row], roof & ~well[row]
        roof |= cells
        if roof:
            walled = cells << 1 | 1 | 2 << WIDTH
            total += weights[2] * count(holes) + weights[3] * count((walled ^ walled >> 1) & (2 << WIDTH) - 1)
            total += weights[4] * count(cells ^ well[row + 1]) + weights[5] * count(~roof & walled & walled >> 2 & FULL)
            total += weights[6] + weights[7] * count((roof ^ roof >> 1) & FULL >> 1)
            total += weights[8] * count(cells) + weights[9] * (holes != 0)
    return total


@compiled
def play(weights: Array, seed: int) -> float:
    well, after, chosen = np.zeros(HEIGHT + 4, np.int64), np.zeros(HEIGHT + 4, np.int64), np.zeros(HEIGHT + 4, np.int64)
    state, score = next_random(seed), 0
    for _ in range(MOST_PIECES):
        state = next_random(state)
        best, cleared = -np.inf, -1
        for piece in PIECES[int(7 * noise(state))]:
            span = piece[0] | piece[1] | piece[2] | piece[3]
            for shift in range(WIDTH + 1 - count(span) if span else 0):
                level, lines = drop(well, piece, shift, after)
                worth = weights[0] * level + weights[1] * lines + value(after, weights)
                if lines >= 0 and worth > best:
                    best, cleared = worth, lines
                    for row in range(HEIGHT + 4):
                        chosen[row] = after[row]
        if cleared < 0:
            break
        well, chosen = chosen, well
        score += cleared
    return float(score)
