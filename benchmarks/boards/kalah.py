"""Kalah with four seeds a pit. The mover has pits 0-5 and the store 6; the other has 7-12 and 13."""

import numpy as np

from benchmarks.boards.bits import compiled, next_random, noise
from params.schema import integer, number, switch
from sim.machine.records import Array

RANDOM_MOVES = 4
KNOBS = [
    *(number(f"own_pit_{pit}", 0.5, -50, 50) for pit in range(6)),
    *(number(f"enemy_pit_{pit}", 0, -50, 50) for pit in range(6)),
    number("store", 2, 0, 100),
    number("extra_turn", 5, 0, 100),
    number("exposed", 1, -100, 100),
    number("enemy_extra_turns", 0, -100, 100),
    number("own_extra_turns", 0, -100, 100),
    number("empty_pits", 0, -100, 100),
    number("late_hoard", 0, -10, 10),
    integer("late_seeds", 10, 0, 48),
    switch("fears_captures", False),
]


@compiled
def sow(pits: Array, pit: int) -> bool:
    """Whether the mover goes again."""
    seeds, pits[pit] = pits[pit], 0
    for _ in range(seeds):
        pit = pit + 1 if pit < 12 else 0
        pits[pit] += 1
    if pit < 6 and pits[pit] == 1 and pits[12 - pit]:
        pits[6] += 1 + pits[12 - pit]
        pits[pit] = pits[12 - pit] = 0
    return pit == 6


@compiled
def value(pits: Array, again: bool, weights: Array) -> float:
    total, exposed, own, other = weights[12] * pits[6] + weights[13] * again, 0, 0, 0
    for pit in range(6):
        mine, theirs = pits[pit], pits[7 + pit]
        own, other = own + mine, other + theirs
        total += weights[pit] * mine + weights[6 + pit] * theirs + weights[17] * (mine == 0)
        total += weights[15] * (theirs == 6 - pit) + weights[16] * (mine == 6 - pit)
        if theirs and pit + theirs < 6 and not pits[7 + pit + theirs]:
            exposed = max(exposed, pits[5 - pit - theirs])
    total += weights[18] * (own - other) * (own + other < weights[19])
    return total - weights[14] * weights[20] * exposed * (not again)


@compiled
def play(first: Array, second: Array, seed: int) -> float:
    pits, trial, side, turn, state = np.full(14, 4), np.empty(14, np.int64), 0, 0, next_random(seed)
    pits[6] = pits[13] = 0
    while pits[:6].sum() and pits[7:13].sum():
        best, chosen, weights = -np.inf, 0, second if side else first
        for pit in range(6):
            if pits[pit]:
                for index in range(14):
                    trial[index] = pits[index]
                again, state = sow(trial, pit), next_random(state)
                worth = 1e-9 * noise(state) + (value(trial, again, weights) if turn >= RANDOM_MOVES else 0.0)
                if worth > best:
                    best, chosen = worth, pit
        if not sow(pits, chosen):
            side = 1 - side
            for pit in range(7):
                pits[pit], pits[7 + pit] = pits[7 + pit], pits[pit]
        turn += 1
    return 0.5 + np.sign(pits[:7].sum() - 24) * (-0.5 if side else 0.5)
