"""A tour by simulated annealing, for one player. Scores have little noise, and count as shares."""

import math

import numpy as np

from benchmarks.boards.bits import compiled, next_random, noise
from params.schema import integer, number, switch
from sim.machine.records import Array

TOWNS = 40
WORK = 4000  # steps. A player's row has its own after its knobs.
KNOBS = [
    number("first_heat", 2, 0.001, 100, log=True),
    number("last_heat", 0.1, 0.0001, 10, log=True),
    number("cooling_power", 1, 0.1, 5),
    number("swap_share", 0.5, 0, 1),
    integer("longest_move", 8, 2, 39),
    integer("restarts", 2, 1, 10),
    number("greedy_share", 0.02, 0, 1),
    switch("keep_best", False),
]
FIRST_HEAT, LAST_HEAT, COOLING_POWER, SWAP_SHARE, LONGEST_MOVE, RESTARTS, GREEDY_SHARE, KEEP_BEST = range(len(KNOBS))


@compiled
def gap(towns: Array, one: int, other: int) -> float:
    return abs(towns[one % TOWNS] - towns[other % TOWNS])


@compiled
def reverse(towns: Array, first: int, last: int) -> None:
    for offset in range((last - first + 1) // 2):
        one, other = (first + offset) % TOWNS, (last - offset) % TOWNS
        towns[one], towns[other] = towns[other], towns[one]


@compiled
def play(knobs: Array, seed: int) -> float:
    towns, state = np.zeros(TOWNS, np.complex128), next_random(seed)
    for town in range(TOWNS):
        across = next_random(state)
        state = next_random(across)
        towns[town] = complex(noise(across), noise(state))
    length = best = sum([gap(towns, town, town + 1) for town in range(TOWNS)])
    steps = max(1, int(knobs[-1]) // int(knobs[RESTARTS]))
    for step in range(steps * int(knobs[RESTARTS])):
        done = step % steps / steps
        heat = knobs[FIRST_HEAT] * (knobs[LAST_HEAT] / knobs[FIRST_HEAT]) ** (done ** knobs[COOLING_POWER])
        place = next_random(state)
        reach = next_random(place)
        kind = next_random(reach)
        state = next_random(kind)
        first = TOWNS + int(TOWNS * noise(place))
        last = first + (1 if noise(kind) < knobs[SWAP_SHARE] else 1 + int((knobs[LONGEST_MOVE] - 1) * noise(reach)))
        change = gap(towns, first - 1, last) + gap(towns, first, last + 1)
        change -= gap(towns, first - 1, first) + gap(towns, last, last + 1)
        if change < 0 or (done < 1 - knobs[GREEDY_SHARE] and noise(state) < math.exp(-change / heat)):
            reverse(towns, first, last)
            length += change
            best = min(best, length)
    return -(best if knobs[KEEP_BEST] else length)
