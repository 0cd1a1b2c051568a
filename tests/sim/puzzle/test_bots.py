import numpy as np
import pytest

from params.puzzle import BEAM_SCHEMA, EVAL_SCHEMA, MCTS_SCHEMA, SCHEMAS
from sim.contract import Player
from sim.puzzle.bot import Bot
from tests.sim.puzzle import reference

# 63 free cells and 3 skulls. A pair of 1s clears the 1s and then the 2s, for 360 points.
CHAIN = "2..... 2..... 1..... 1..... 22.000"
PASSIVE = {
    "strike_points": 8000,
    "strike_skull_points": 2000,
    "strike_space_points": 2000,
    "strike_fatal": False,
    "strike_defence_points": 3000,
}
NEVER_FIRES = PASSIVE | {"mix_total_points": -1000.0, "opening_turns": 0, "search_depth": 1}


def rows_of(drawing):
    return ["......"] * (12 - len(drawing.split())) + drawing.split()


def answer(values, own, queue, enemy=(), effort="contest"):
    mode = next(mode for mode, schema in SCHEMAS.items() if values.keys() == schema.by_name.keys())
    lines = [*(f"{a} {b}" for a, b in queue), "0", *own, "0", *(enemy or rows_of(""))]
    return tuple(map(int, Bot(Player(values, bot=mode), effort).answer(iter(lines).__next__, None).split()))


def points(knobs, enemy="", second_pair=(4, 5)):
    queue = [(1, 1), second_pair, *[(4, 5)] * 6]
    move = answer(EVAL_SCHEMA.defaults() | NEVER_FIRES | knobs, rows_of(CHAIN), queue, rows_of(enemy))
    return reference.drop(reference.from_rows(rows_of(CHAIN)), (1, 1), *move)[1]


@pytest.mark.parametrize(
    ("fires", "one_short"),
    [
        ({"strike_points": 359}, {"strike_points": 360}),
        ({"strike_skull_points": 359, "strike_skull_count": 3}, {"strike_skull_count": 4}),
        ({"strike_skull_points": 359, "strike_skull_count": 3}, {"strike_skull_points": 360}),
        ({"strike_space_points": 359, "strike_space_cells": 64}, {"strike_space_cells": 63}),
        ({"strike_space_points": 359, "strike_space_cells": 64}, {"strike_space_points": 360}),
    ],
)
def test_strikes_at_their_thresholds(fires, one_short):
    assert points(fires) == 360
    assert points(fires | one_short) == 0


def test_the_fatal_strike_needs_a_skull_more_than_the_enemy_has_room_for():
    knobs, five_free = {"strike_fatal": True, "strike_fatal_per_cell": 60}, "0..... " + "000000 " * 11
    assert points(knobs, five_free) == 360
    assert points(knobs, "000000 " * 11) == points(knobs | {"strike_fatal": False}, five_free) == 0


def test_the_defence_strike_sees_this_move_and_the_next():
    knobs, later = {"strike_defence_points": 359, "strike_defence_enemy": 359}, CHAIN.replace("1", "3")
    assert points(knobs, CHAIN) == points(knobs, later, (3, 3)) == 360
    assert points(knobs, later) == points(knobs | {"enemy_depth": 1}, later, (3, 3)) == 0
    assert points(knobs | {"strike_defence_enemy": 2000}, CHAIN) == 0


@pytest.mark.parametrize("seed", range(4))
def test_the_search_picks_a_best_line_of_the_plain_search(seed):
    rng = np.random.default_rng(seed)
    grid = reference.settle([rng.integers(0, 4, rng.integers(2, 7)).tolist() for _ in range(6)])[0]
    queue = [tuple(pair) for pair in rng.integers(1, 4, (8, 2)).tolist()]
    knobs = (
        EVAL_SCHEMA.defaults() | PASSIVE | {"opening_turns": 0, "search_depth": 2, "mix_points": 0.5, "combo": 400.0}
    )
    values = reference.line_values(grid, queue, knobs, 2)
    assert values[answer(knobs, reference.to_rows(grid), queue)] == pytest.approx(max(values.values()))


def test_the_opening_stays_in_its_columns():
    knobs = EVAL_SCHEMA.completed({"opening_first_column": 5, "opening_last_column": 5})
    assert answer(knobs, rows_of(""), [(1, 2)] * 8) in ((5, 1), (5, 3))


@pytest.mark.parametrize("schema", [EVAL_SCHEMA, MCTS_SCHEMA, BEAM_SCHEMA])
def test_every_mode_finds_the_only_moves_that_survive_an_endgame(schema):
    own = rows_of(".00000 .00000 100000 100000 " + "000000 " * 8)
    own[0] = own[1] = ".00.00"
    queue = [(1, 1), *[(2, 3)] * 7]

    def survives(grid, depth):
        after = (reference.drop(grid, queue[depth], *move) for move in reference.MOVES)
        return depth == 3 or any(survives(played[0], depth + 1) for played in after if played)

    grid = reference.from_rows(own)
    safe = [
        move for move in reference.MOVES if (played := reference.drop(grid, queue[0], *move)) and survives(played[0], 1)
    ]
    assert safe == [(0, 1), (0, 3)]
    no_opening = {"opening_turns": 0} if "opening_turns" in schema.by_name else {}
    assert answer(schema.defaults() | PASSIVE | no_opening, own, queue, effort="fast") in safe


def test_the_beam_fires_before_skulls_that_it_foresees_would_bury_its_chain():
    # The first pair gives this enemy 1,000 points. Left in peace, the bot does better to add the 2s first.
    threat = rows_of("3..... 3..... 2..... 2..... 1..... 1..... 22.... 33....")
    queue = [(1, 1), (2, 2), (1, 1), *[(4, 5)] * 5]
    patient = {"beam_depth": 3, "beam_discount": 1.0, "beam_potential": 0.0, "beam_small_points": 0}
    knobs = BEAM_SCHEMA.defaults() | PASSIVE | patient | {"mix_position": 0.0, "beam_threat_points": 900}

    def fired(enemy, **changes):
        move = answer(knobs | changes, rows_of(CHAIN), queue, enemy, effort="fast")
        return reference.drop(reference.from_rows(rows_of(CHAIN)), (1, 1), *move)[1]

    assert fired(rows_of("")) == fired(threat, beam_threat_depth=0) == fired(threat, beam_threat_points=1000) == 0
    assert fired(threat) >= 360
