"""After an edit: a study that is `--after` the last one, against a fresh study with twice the games.

python -m benchmarks.edits [--seeds 12]
"""

import argparse
import math
from dataclasses import replace

import numpy as np

from benchmarks.landscapes import Landscape
from benchmarks.running import searched, study_in_memory
from params.schema import number
from sim.contract import Floats
from tuning.records.log import EARLIER, Earlier, round_key
from tuning.study.budget import Budget
from tuning.study.edits import earlier_duels

GAMES = 1000  # of the earlier study, and of the fresh one
START = np.full(10, 10.0)
TOPS = START + np.tile([4, 4, -4, -4], 3)[:10]
WEIGHTS = np.geomspace(2, 0.2, 10)
EDITS = {  # where the tops are afterwards
    "every top moves a little": TOPS + np.tile([1, -1], 5),
    "one top moves far": TOPS + 6 * (np.arange(10) == 2),
    "the main knob is reversed": np.where(np.arange(10) == 0, 2 * START - TOPS, TOPS),
}


def bot(start: Floats, tops: Floats) -> Landscape:
    knobs = [number(f"x{place}", value, -math.inf, math.inf) for place, value in enumerate(start.tolist())]
    return Landscape("edited", knobs, lambda table: (table - tops) ** 2 @ WEIGHTS)


def gains(tops: Floats, is_exported: bool, seed: int) -> tuple[float, float, float]:
    """Of a fresh study, and of studies `--after` with half its games and with all."""
    monday = study_in_memory(first := bot(START, TOPS), [Budget(GAMES)], seed)
    record = searched(monday)
    edited = bot(first.row(record.params) if is_exported else START, tops)

    def gain(games: int, is_after: bool) -> float:
        context = study_in_memory(edited, [Budget(games)], seed + 1000)
        if is_after:
            rounds = filter(None, (monday.journal.read(round_key(each)) for each in range(record.rounds_learnt)))
            context.journal.write(EARLIER, earlier_duels(monday.settings, Earlier(), rounds, context.settings))
            choices = context.settings.choices.model_copy(update={"after": "monday"})
            context = replace(context, settings=context.settings.model_copy(update={"choices": choices}))
        return edited.elo(searched(context).params)

    return gain(GAMES, False), gain(GAMES // 2, True), gain(GAMES, True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12)
    seeds = parser.parse_args().seeds
    print("| Edit | Exported | Fresh | After, half the games | After |\n|---|---|---|---|---|")
    for name, tops in EDITS.items():
        for is_exported in (False, True):
            found = np.array([gains(tops, is_exported, seed) for seed in range(seeds)]).T
            cells = (f"{each.mean():z.0f} ±{1.96 * each.std(ddof=1) / math.sqrt(seeds):.0f}" for each in found)
            print(f"| {name} | {'yes' if is_exported else 'no'} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
