import numba
import pytest
from hypothesis import given
from hypothesis import strategies as st

from params.puzzle import EVAL_SCHEMA, EVALUATION
from sim.contract import Player
from sim.puzzle import evaluation
from sim.puzzle.beam import potential
from sim.puzzle.census import moved, position_of, prepare_census
from sim.puzzle.grid import read_grid
from sim.puzzle.notation import MOVES, encoded
from sim.puzzle.records import bot_records, new_memory
from tests.sim.puzzle import reference

WORK = new_memory()[1]
NOTHING = EVAL_SCHEMA.defaults() | {knob.name: 0 for knob in EVALUATION}
pairs = st.tuples(st.integers(1, 5), st.integers(1, 5))
grids = st.lists(st.lists(st.sampled_from([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5]), max_size=12), min_size=6, max_size=6).map(
    lambda grid: reference.settle(grid)[0]
)
weights = st.fixed_dictionaries(
    {knob.name: st.integers(0, 2) if knob.kind != "float" else st.integers(-99, 99) for knob in EVALUATION}
)


@numba.njit
def _evaluate(words, bots, works, move):
    bot, work, grid = bots[0], works[0], read_grid(words, 0)
    prepare_census(bot)
    evaluation.prepare_demand(bot, work)
    position, points = position_of(grid, bot), 0
    if move >= 0:
        position, points = moved(position, work.queue[0, 0], work.queue[0, 1], move, bot)
    return evaluation.evaluate(position, bot, work, int(move >= 0)), points, potential(grid)


def fast(rows, knobs, queue=((1, 2),) * 8, move=-1):
    WORK["queue"][0] = queue
    return _evaluate(
        encoded(["......"] * (12 - len(rows)) + list(rows)),
        bot_records([Player(NOTHING | knobs, bot="eval")], "contest")[0],
        WORK,
        move,
    )


@pytest.mark.parametrize(
    ("knobs", "drawing", "expected"),
    [
        ({"open_1": 1}, "1..... 23....", 2),
        ({"closed_1": 1}, "1..... 23....", 1),
        ({"open_2": 1}, "1..... 122.33", 3),
        ({"closed_2": 1}, "00.... 110.33", 1),
        ({"open_3": 1}, "0..... 10.... 11.222", 2),
        ({"closed_3": 1}, "000... 111222", 1),
        ({"triple": 1}, "000... 111222", 2),
        ({"open_1": 1, "queue_weight": 2, "queue_decay": 0.5}, "1....3", 1 + 2 * (2 - 2**-7) + 1),
        ({"align": 1, "align_slack": 1}, "53...1", 5 + 2),
        ({"align": 1, "align_slack": 1, "align_both_sides": True}, "53...1", 5 + 2 + 4),
        ({"height": 1}, "3..... 20.... 11....", 3),
        ({"centre": 1}, "123450", 2 + 1 + 1),
        ({"width": 1, "width_slack": 2}, "12.2.1", 5),
        ({"combo": 1}, "2..... 1..... 12.... 122...", 1),
        ({"combo": 1}, "3..... 1..... 12.... 122...", 0),
        ({"combo": 1}, ".2.3.. .203.. 211133 200000", 2),
        ({"skull_height": 1}, "0..... 0..... 10....", 4 + 1),
        ({"space": 1, "space_cells": 70}, "12....", 0),
        ({"space": 1, "space_cells": 70}, "123...", 1),
    ],
)
def test_each_term_on_a_drawn_grid(knobs, drawing, expected):
    assert fast(drawing.split(), knobs)[0] == expected


@given(grids, weights, st.lists(pairs, min_size=8, max_size=8), st.integers(0, len(MOVES) - 1))
def test_the_fast_evaluation_equals_the_plain_one_before_and_after_a_move(grid, knobs, queue, move):
    rows, knobs = reference.to_rows(grid), knobs | {"queue_decay": 0.7, "space_cells": 50}
    assert fast(rows, knobs, queue)[0] == pytest.approx(reference.evaluate(grid, knobs, queue), abs=1e-6)
    value, points, _ = fast(rows, knobs, queue, move)
    after, expected_points = reference.drop(grid, queue[0], *MOVES[move]) or (None, -1)
    assert points == expected_points
    assert not after or value == pytest.approx(reference.evaluate(after, knobs, queue[1:]), abs=1e-6)


@given(grids)
def test_potential_is_the_best_chain_from_one_block(grid):
    chains = [
        reference.settle([*grid[:x], [*grid[x], colour], *grid[x + 1 :]])[1]
        for x in range(6)
        for colour in range(1, 6)
        if len(grid[x]) < 12
    ]
    assert fast(reference.to_rows(grid), {})[2] == max(chains, default=0)
