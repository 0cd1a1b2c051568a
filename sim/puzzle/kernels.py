"""The compiled entry points. Records arrive as arrays, which is how numba takes them from Python."""

from numba import carray

from sim.contest.records import TREE
from sim.machine.chance import scrambled
from sim.machine.jit import kernel, routine
from sim.machine.records import Array, Pointer, Record
from sim.puzzle.beam import beam_move
from sim.puzzle.census import prepare_census
from sim.puzzle.depth_first import depth_first_move
from sim.puzzle.evaluation import prepare_demand
from sim.puzzle.grid import ILLEGAL, placed, read_grid, settled, write_grid
from sim.puzzle.notation import NO_MOVE
from sim.puzzle.records import BOT, EVAL, GAME, LINES, MCTS, VISIBLE_PAIRS, WORK, Memory
from sim.puzzle.rules import (
    ghost_turn,
    is_decided,
    is_over,
    new_ghost,
    play_move,
    play_turn,
    result,
    set_up,
    solo_score,
)
from sim.puzzle.strikes import strike
from sim.puzzle.tree_search import tree_move


@routine
def look(game: Record, bot: Record, work: Record) -> None:
    """Take in the visible pairs. They also seed the bot's luck, which so cannot depend on its seat."""
    work.random = game.turn
    for index in range(VISIBLE_PAIRS):
        for block in range(2):
            work.queue[index, block] = game.pairs[game.turn + index, block]
            work.random = scrambled(work.random ^ work.queue[index, block])
    prepare_demand(bot, work)


@routine
def strike_move(seat: int, bot: Record, game: Record, work: Record) -> int:
    look(game, bot, work)
    return strike(read_grid(game.grids, seat), read_grid(game.grids, 1 - seat), bot, work)


@routine
def depth_first_choice(seat: int, bot: Record, game: Record, work: Record) -> int:
    move = strike_move(seat, bot, game, work)
    return move if move != NO_MOVE else depth_first_move(read_grid(game.grids, seat), game.turn, bot, work)


@routine
def chosen_move(seat: int, bot: Record, memory: Memory) -> int:
    games, works, trees, lines = memory
    game, work = games[0], works[0]
    if bot.mode == EVAL:
        return depth_first_choice(seat, bot, game, work)
    move = strike_move(seat, bot, game, work)
    if move != NO_MOVE:
        return move
    if bot.mode == MCTS:
        return tree_move(game, seat, bot, work, games[1], trees[0])
    return beam_move(game, seat, bot, work, lines[0])


@kernel
def play_depth_first_games(bots: Array, seeds: Array, memory: Memory, scores: Array) -> None:
    """As `play_games`, without compiling the other searches."""
    game, work = memory[0][0], memory[1][0]
    for index in range(len(seeds)):
        first, second = bots[index, 0], bots[index, 1]
        prepare_census(first)
        prepare_census(second)
        set_up(game, seeds[index])
        while not is_over(game):
            play_turn(game, depth_first_choice(0, first, game, work), depth_first_choice(1, second, game, work))
        scores[index, 0], scores[index, 1] = result(game, 0), result(game, 1)


@kernel
def play_games(bots: Array, seeds: Array, memory: Memory, scores: Array) -> None:
    game = memory[0][0]
    for index in range(len(seeds)):
        for seat in range(bots.shape[1]):
            prepare_census(bots[index, seat])
        set_up(game, seeds[index])
        while not is_over(game):
            play_turn(game, chosen_move(0, bots[index, 0], memory), chosen_move(1, bots[index, 1], memory))
        scores[index, 0], scores[index, 1] = result(game, 0), result(game, 1)


@kernel
def play_alone(bots: Array, seeds: Array, memory: Memory, scores: Array) -> None:
    game = memory[0][0]
    for index in range(len(seeds)):
        prepare_census(bots[index, 0])
        set_up(game, seeds[index])
        ghost = new_ghost(seeds[index])
        while not is_decided(game, ghost):
            move = depth_first_choice(0, bots[index, 0], game, memory[1][0])
            ghost = ghost_turn(game, ghost, play_move(game, 0, move))
        scores[index, 0] = solo_score(game, ghost)


def choose(bots: Pointer, games: Pointer, works: Pointer, trees: Pointer, lines: Pointer) -> int:
    """For `sim.machine.native`: seat 0's move in the first game; negative if nothing fits."""
    bot = carray(bots, 1, BOT)[0]
    prepare_census(bot)
    return chosen_move(
        0, bot, (carray(games, 2, GAME), carray(works, 1, WORK), carray(trees, 1, TREE), carray(lines, 1, LINES))
    )


@kernel
def drop_all(grids: Array, drops: Array, after: Array, outcomes: Array, repeats: int) -> None:
    """Play each (a, b, move) on its grid, and store the grid after it and (points, chain length)."""
    for _ in range(repeats):
        for index in range(len(drops)):
            grid, fits = placed(read_grid(grids, index), drops[index, 0], drops[index, 1], drops[index, 2])
            points, steps = ILLEGAL, 0
            if fits:
                grid, points, steps = settled(grid)
                write_grid(after, index, grid)
            outcomes[index, 0], outcomes[index, 1] = points, steps
