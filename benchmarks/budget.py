"""Is more search stronger? Each tree-search bot plays itself with four times the budget.

python -m benchmarks.budget
"""

import numpy as np

from sim.contract import Player
from sim.forest import kernels as forest_kernels
from sim.forest import records as forest
from sim.forest.board import DAYS
from sim.machine.records import Array
from sim.puzzle import kernels as puzzle_kernels
from sim.puzzle import records as puzzle
from sim.registry import load_target
from tuning.display.text import interval
from tuning.judge.matches import judged
from tuning.playing.matches import Played
from tuning.playing.seeds import SeedStream

GAMES = 400
EFFORTS = ("quick", "tiny")  # the first has four times the budget of the second


def scores(name: str, efforts: tuple[str, ...], seeds: Array) -> Array:
    """A target plays both seats at one effort, so this goes to the kernels."""
    player, found = Player(load_target(name).schema.defaults(), bot="mcts"), np.zeros((len(seeds), 2))
    game = forest if name == "forest-mcts" else puzzle
    bots = np.hstack([game.bot_records([player], effort, len(seeds)) for effort in efforts]).astype(game.BOT)
    if game is forest:
        forest_kernels.play_games(bots, seeds, DAYS, *forest.new_memory(), found)
    else:
        puzzle_kernels.play_games(bots, seeds, puzzle.new_memory(), found)
    return found


def main() -> None:
    for name in ("forest-mcts", "puzzle-mcts"):
        orders = [EFFORTS] if (target := load_target(name)).symmetric else [EFFORTS, EFFORTS[::-1]]
        seeds = SeedStream("compare", 0).take(GAMES // len(orders))
        match = judged(
            target, Played(seeds, np.array([scores(name, each, seeds) for each in orders]), apart=False), EFFORTS[0]
        )
        print(f"{name}, {EFFORTS[0]} against {EFFORTS[1]}: {interval(match)} over {GAMES} games", flush=True)


if __name__ == "__main__":
    main()
