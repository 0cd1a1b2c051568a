"""Is more search stronger? Each tree-search bot plays itself with four times the budget.

python -m benchmarks.budget
"""

import numpy as np

from sim.forest import kernels as forest_kernels
from sim.forest import records as forest
from sim.forest.notation import DAYS
from sim.machine.records import Array
from sim.puzzle import kernels as puzzle_kernels
from sim.puzzle import records as puzzle
from sim.registry import load_target
from tuning.judge.statistics import Tally, judged
from tuning.play.matches import share_outranked
from tuning.play.seeds import SeedStream
from tuning.report.text import interval

GAMES = 400
EFFORTS = ("quick", "tiny")  # the first has four times the budget of the second


def scores(name: str, efforts: tuple[str, ...], seeds: Array) -> Array:
    """A target plays both seats at one effort, so this goes to the kernels."""
    values, found = load_target(name).schema.defaults(), np.zeros((len(seeds), 2))
    game = forest if name == "forest-mcts" else puzzle
    bots = np.concatenate([game.bot_records([values], effort) for effort in efforts])
    if game is forest:
        forest_kernels.play_games(bots, seeds, DAYS, *forest.new_memory(), found)
    else:
        puzzle_kernels.play_games(bots, seeds, puzzle.new_memory(), found)
    return found


def main() -> None:
    seeds = SeedStream("compare", 0).take(GAMES // 2)
    for name in ("forest-mcts", "puzzle-mcts"):
        if load_target(name).symmetric:
            samples = share_outranked(scores(name, EFFORTS, SeedStream("compare", 0).take(GAMES)), 0)
        else:
            first, second = scores(name, EFFORTS, seeds), scores(name, EFFORTS[::-1], seeds)
            samples = (share_outranked(first, 0) + share_outranked(second, 1)) / 2
        match = judged(Tally.of(samples, GAMES), solo=False)
        print(f"{name}, {EFFORTS[0]} against {EFFORTS[1]}: {interval(match)} over {GAMES} games", flush=True)


if __name__ == "__main__":
    main()
