"""Beam search over all the visible pairs: after each pair, only the best lines go on.

A narrower beam first plays the enemy's grid, to foresee its attack. The bot's own lines then take those skulls on that
turn, unless they have sent enough first to spoil it.
"""

from sim.machine.jit import inline, routine
from sim.machine.lanes import any_bit, lowest_bit, repeat, to_next_lane, to_previous_lane
from sim.machine.records import Record
from sim.puzzle.census import position_of
from sim.puzzle.evaluation import evaluate_leaves
from sim.puzzle.grid import (
    Grid,
    board,
    by_colour,
    distinct_moves,
    filled,
    junctions,
    links_of,
    neighbours,
    painted,
    read_grid,
    settled,
    widened,
    with_skull_rows,
    write_grid,
)
from sim.puzzle.leaves import expand, leaf_grid, seen_before
from sim.puzzle.notation import MOVE_COUNT, NO_MOVE
from sim.puzzle.records import MAX_BEAM
from sim.puzzle.rules import rows_earned

ENEMY_NARROWING = 3  # the enemy's beam is this many times narrower
NO_THREAT = -2  # as a level; -1 would have its skulls fall before the first move


@routine
def potential(grid: Grid) -> int:
    """The most points that one more block, of any colour, would fire."""
    links = links_of(grid)
    triples = widened(junctions(links)[0], links)
    tops = (filled(grid) + repeat(1)) & board()
    colours, most = by_colour(grid), 0
    for colour in range(5):
        blocks = colours[colour]
        below, left, right = blocks << 1, to_next_lane(blocks), to_previous_lane(blocks)
        triggers = tops & (neighbours(blocks & triples) | (below & (left | right)) | (left & right))
        while any_bit(triggers):
            cell = lowest_bit(triggers)
            triggers = triggers ^ cell
            most = max(most, settled(painted(grid, cell, colour + 1))[1])
    return most


@inline
def make_room(value: float, kept: int, width: int, beam: Record) -> int:
    """Enter `value` in the heap, whose root is the worst line kept. Returns the slot for the new line."""
    if kept < width:
        slot = place = kept
        while place and beam.heap_values[(place - 1) >> 1] > value:
            parent = (place - 1) >> 1
            beam.heap_values[place], beam.heap_slots[place] = beam.heap_values[parent], beam.heap_slots[parent]
            place = parent
    else:
        slot, place = beam.heap_slots[0], 0
        while 2 * place + 1 < width:
            child = 2 * place + 1
            child += child + 1 < width and beam.heap_values[child + 1] < beam.heap_values[child]
            if beam.heap_values[child] >= value:
                break
            beam.heap_values[place], beam.heap_slots[place] = beam.heap_values[child], beam.heap_slots[child]
            place = child
    beam.heap_values[place], beam.heap_slots[place] = value, slot
    return slot


@routine
def extend_lines(level: int, parents: int, width: int, bot: Record, work: Record, beam: Record) -> int:
    """Play one more pair on every line, and return how many lines are kept. Levels alternate between two banks."""
    old, new = (level & 1) * MAX_BEAM, (~level & 1) * MAX_BEAM
    a, b = work.queue[level, 0], work.queue[level, 1]
    discount, fade = bot.beam_discount**level, bot.beam_position_fade**level
    work.stamp += 1
    kept = 0
    for parent in range(old, old + parents):
        grid = read_grid(beam.grids, parent)
        threat_stands = beam.sent[parent] < bot.beam_spoil_points
        if threat_stands and level == beam.threat_level + 1:
            grid = with_skull_rows(grid, beam.threat_rows)
        count = expand(position_of(grid, bot), a, b, distinct_moves(a, b), bot, work)
        evaluate_leaves(count, bot, work, level + 1)
        for leaf in range(count):
            after, points = leaf_grid(leaf, work), work.points[leaf]
            weight = bot.beam_small_weight if points < bot.beam_small_points else 1.0
            banked = beam.banked[parent] + discount * weight * min(points, bot.beam_points_cap)
            beam.most_points = max(beam.most_points, points)
            sent = beam.sent[parent] + (points if level < beam.threat_level else 0)
            if threat_stands and sent >= bot.beam_spoil_points:
                banked += bot.beam_spoil_bonus
            if bot.beam_unique and seen_before(after, int(banked), work):
                continue
            value = bot.mix_total_points * banked + fade * bot.mix_position * work.worth[leaf]
            if bot.beam_potential and not (threat_stands and level == beam.threat_level):
                waiting = discount * bot.beam_potential * min(potential(after), bot.beam_points_cap)
                value += bot.mix_total_points * waiting
            if kept == width and value <= beam.heap_values[0]:
                continue
            slot = new + make_room(value, kept, width, beam)
            kept = min(kept + 1, width)
            write_grid(beam.grids, slot, after)
            beam.banked[slot], beam.sent[slot] = banked, sent
            beam.first_move[slot] = beam.first_move[parent] if level else work.moves[leaf]
    return kept


@inline
def start_from(grid: Grid, beam: Record) -> None:
    write_grid(beam.grids, 0, grid)
    beam.banked[0] = beam.sent[0] = beam.most_points = 0


@routine
def foresee(enemy: Grid, enemy_score: int, width: int, bot: Record, work: Record, beam: Record) -> None:
    """Note the first pair with which the enemy can score enough, and the rows that would send."""
    start_from(enemy, beam)
    beam.threat_level, lines = NO_THREAT, 1
    for level in range(bot.beam_threat_depth):
        lines = extend_lines(level, lines, width, bot, work, beam)
        if beam.most_points > bot.beam_threat_points:
            beam.threat_level, beam.threat_rows = level, rows_earned(enemy_score, beam.most_points)
            return


@routine
def beam_move(game: Record, seat: int, bot: Record, work: Record, beam: Record) -> int:
    levels = bot.beam_depth + bot.beam_threat_depth / ENEMY_NARROWING
    width = max(1, min(bot.beam_width, int(bot.positions / (MOVE_COUNT * levels))))
    work.stamp = work.random
    work.seen[:] = 0
    enemy = read_grid(game.grids, 1 - seat)
    foresee(enemy, game.scores[1 - seat], max(1, width // ENEMY_NARROWING), bot, work, beam)
    start_from(read_grid(game.grids, seat), beam)
    lines, move = 1, NO_MOVE
    for level in range(bot.beam_depth):
        lines = extend_lines(level, lines, width, bot, work, beam)
        if not lines:
            break
        best = 0
        for place in range(lines):
            best = place if beam.heap_values[place] > beam.heap_values[best] else best
        move = beam.first_move[(~level & 1) * MAX_BEAM + beam.heap_slots[best]]
    return move
