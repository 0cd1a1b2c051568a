"""The contest's text protocol from the referee's side, compiled."""

import numpy as np
from numba import carray

from sim.contest.asking import END, NEWLINE, SPACE, TOO_LARGE, character_at, number_at, put, put_number, seat_for_python
from sim.contest.records import ANSWERED, ASK, NOBODY, NOT_ASKED, OVER, PLAY_TURN, SEAT, START, TO_ASK, WRITE_PROMPTS
from sim.forest.board import BIT_OF_CELL, BITS, CELL_COUNT, CELLS, COMPLETE, DAYS, GROW, SEED, STEPS, WAIT, WORDS
from sim.forest.records import TABLE
from sim.forest.rules import (
    action,
    apply_both,
    completable,
    final_scores,
    growable,
    owned,
    parts,
    play_turn,
    richness,
    seed_range,
    set_up,
    size_at,
    sowers,
    vacant,
)
from sim.machine.chance import python_shuffle
from sim.machine.jit import routine
from sim.machine.records import Array, Pointer, Record
from sim.machine.words import popcount, trailing_zeros

CELL_OF_BIT = np.array([CELLS.get(bit, -1) for bit in range(64)])
NEIGHBOURS = np.array([[CELLS.get(bit + step, -1) for step in STEPS] for bit in BITS])
LETTERS = np.array([list(word.encode().ljust(8)) for word in WORDS])
WORD_LENGTHS = np.array([len(word) for word in WORDS])
TAB, RETURN = b"\t\r"  # the white space of ASCII lies between these, but for the space itself
UNREADABLE = -1


@routine
def list_actions(state: Record, player: int, actions: Array) -> int:
    """Write every legal action in the referee's order of kinds, and return how many there are."""
    actions[0], count = WAIT, 1
    ready = growable(state, player, 0) | growable(state, player, 1) | growable(state, player, 2)
    for kind, trees in ((COMPLETE, completable(state, player)), (GROW, ready), (SEED, sowers(state, player))):
        while trees:
            source = trailing_zeros(trees)
            trees &= trees - 1
            targets = seed_range(state, player, source) & vacant(state) if kind == SEED else 1
            while targets:
                actions[count] = action(kind, source, trailing_zeros(targets))
                targets &= targets - 1
                count += 1
    return count


@routine
def put_board(seat: Record, state: Record) -> None:
    put_number(seat, CELL_COUNT, NEWLINE)
    for cell in range(CELL_COUNT):
        put_number(seat, cell, SPACE)
        put_number(seat, richness(BIT_OF_CELL[cell]) * (state.soil >> BIT_OF_CELL[cell] & 1), SPACE)
        for direction in range(6):
            put_number(seat, NEIGHBOURS[cell, direction], SPACE if direction < 5 else NEWLINE)


@routine
def put_state(seat: Record, state: Record, player: int) -> None:
    put_number(seat, state.day, NEWLINE)
    put_number(seat, state.nutrients, NEWLINE)
    put_number(seat, state.sun[player], SPACE)
    put_number(seat, state.score[player], NEWLINE)
    put_number(seat, state.sun[1 - player], SPACE)
    put_number(seat, state.score[1 - player], SPACE)
    put_number(seat, state.asleep[1 - player], NEWLINE)
    own, trees = owned(state, player), owned(state, 0) | owned(state, 1)
    put_number(seat, popcount(trees), NEWLINE)
    for cell in range(CELL_COUNT):
        bit = BIT_OF_CELL[cell]
        if trees >> bit & 1:
            put_number(seat, cell, SPACE)
            put_number(seat, size_at(state, 0, bit) + size_at(state, 1, bit), SPACE)
            put_number(seat, own >> bit & 1, SPACE)
            put_number(seat, state.dormant >> bit & 1, NEWLINE)


@routine
def put_action(seat: Record, move: int) -> None:
    kind, source, target = parts(move)
    for place in range(WORD_LENGTHS[kind]):
        put(seat, LETTERS[kind, place])
    put(seat, NEWLINE if kind == WAIT else SPACE)
    if kind != WAIT:
        put_number(seat, CELL_OF_BIT[source], SPACE if kind == SEED else NEWLINE)
    if kind == SEED:
        put_number(seat, CELL_OF_BIT[target], NEWLINE)


@routine
def write_prompts(table: Record, seats: Array) -> None:
    state = table.state
    for player in range(2):
        seat = seats[player]
        seat.state, seat.prompt_length, table.action_counts[player] = NOT_ASKED, 0, 0
        if state.asleep[player]:
            continue
        seat.state = TO_ASK
        if not table.turns:
            put_board(seat, state)
        put_state(seat, state, player)
        actions = table.actions[player]
        table.action_counts[player] = count = list_actions(state, player, actions)
        python_shuffle(table.shuffler, actions[:count])
        put_number(seat, count, NEWLINE)
        for kind in (WAIT, COMPLETE, GROW, SEED):
            for place in range(count):
                if parts(actions[place])[0] == kind:
                    put_action(seat, actions[place])


@routine
def kind_named(seat: Record) -> int:
    for kind in range(len(WORD_LENGTHS)):
        place = 0
        while place < WORD_LENGTHS[kind] and character_at(seat, place) == LETTERS[kind, place]:
            place += 1
        if place == WORD_LENGTHS[kind]:
            return kind
    return UNREADABLE


@routine
def action_named(seat: Record) -> int:
    """A word, its cells, and perhaps a message. One with a cell that is not on the board is as good as WAIT."""
    kind = kind_named(seat)
    if kind == UNREADABLE:
        return UNREADABLE
    place = WORD_LENGTHS[kind]
    move, is_on_the_board = kind, True
    for index in range(0 if kind == WAIT else 2 if kind == SEED else 1):
        cell, end = number_at(seat, place + 1)
        if character_at(seat, place) != SPACE or end == place + 1 or cell == TOO_LARGE:
            return UNREADABLE
        place = end
        if cell < CELL_COUNT:
            move |= action(0, 0, BIT_OF_CELL[cell]) if index else action(0, BIT_OF_CELL[cell], 0)
        else:
            is_on_the_board = False
    after = character_at(seat, place)
    if after not in (END, SPACE) and not TAB <= after <= RETURN:
        return UNREADABLE
    return move if is_on_the_board else WAIT


@routine
def heard_action(table: Record, seat: Record, player: int) -> int:
    """One that is not legal is WAIT."""
    if seat.state == NOT_ASKED:
        return WAIT
    move = action_named(seat) if seat.state == ANSWERED else UNREADABLE
    seat.is_disqualified = move == UNREADABLE
    for place in range(table.action_counts[player]):
        if table.actions[player, place] == move:
            return move
    return WAIT


@routine
def ends_game(table: Record, seats: Array) -> bool:
    """Plays the turn."""
    state = table.state
    first, second = heard_action(table, seats[0], 0), heard_action(table, seats[1], 1)
    table.turns += 1
    if not seats[0].is_disqualified and not seats[1].is_disqualified:
        play_turn(state, first, second)
        seats[0].result, seats[1].result = final_scores(state)
        return state.day == DAYS
    apply_both(state, first, second)
    for player in range(2):
        seats[player].result = state.score[player] + state.sun[player] // 3 + popcount(owned(state, player))
        if seats[player].is_disqualified:
            seats[player].result = state.score[player] = -1
    return True


def referee(order: int, seed: int, tables: Pointer, seat_records: Pointer) -> int:
    """For `sim.machine.native`. The orders are those of `sim.contest.records`."""
    table, seats = carray(tables, 1, TABLE)[0], carray(seat_records, 2, SEAT)
    if order == START:
        set_up(table.state, seed)
    while order not in (START, WRITE_PROMPTS):
        waited_for = NOBODY if order == PLAY_TURN else seat_for_python(seats)
        if waited_for != NOBODY or order == ASK:
            return waited_for
        if ends_game(table, seats):
            return OVER
        if order == PLAY_TURN:
            break
        write_prompts(table, seats)
    write_prompts(table, seats)
    return NOBODY
