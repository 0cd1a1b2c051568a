"""The contract that every target meets, as a test for those who write one."""

import numpy as np

from params.errors import InputError
from sim.contract import Floats, Player, Probes, Seeds, Target
from tuning.api.arguments import PathLike, opened_target
from tuning.playing.seeds import SeedStream


def check_target(target: PathLike, *, games: int = 16) -> None:
    """Raise InputError, with the cause, unless the target keeps the promises that a study relies on.

    Its default values finish their games; seeds give different games; a game depends on its values and seed alone, and
    not on the batch that it is in; each game can have values of its own; and a target that says its seats are
    symmetric is so.
    """
    with opened_target(target, None, {}, quiet=True) as loaded:
        if problem := _broken_promise(loaded, SeedStream("compare", 0, starts=loaded.starts).take(games)):
            raise InputError(f"{target}: {problem}.")


def _broken_promise(target: Target, seeds: Seeds) -> str | None:
    defaults = target.schema.defaults()
    knobs = tuple(knob for knob in target.schema if not knob.held)

    def scores(first: Player, seeds: Seeds, last: bool = False) -> Floats:
        players = [first, *[Player(defaults)] * (target.seats - 1)]
        return target.play(players[::-1] if last else players, target.efforts[0], seeds).scores

    if faults := target.play([Player(defaults)] * target.seats, target.efforts[0], seeds).faults:
        return f"a game with the default values failed. {faults[0].told()}"
    sets = [
        target.schema.repaired(
            defaults | {knob.name: knob.far_values(knob.default)[row % 2] for knob in knobs[row % 3 :: 3]},
            frozenset(defaults),
        )
        for row in range(len(seeds))
    ]
    varied = Player(
        defaults, probes=Probes(knobs, np.array([[knob.code(each[knob.name]) for knob in knobs] for each in sets]))
    )
    together = scores(varied, seeds)
    apart = [scores(Player(sets[row]), seeds[[row]])[0] for row in reversed(range(len(seeds)))][::-1]
    if target.deterministic and not np.array_equal(together, apart, equal_nan=True):
        return "games in a batch differ from the same games played singly. Take all chance from each game's own seed"
    if (
        target.deterministic
        and target.symmetric
        and not np.array_equal(together, scores(varied, seeds, True)[:, ::-1], equal_nan=True)
    ):
        return "it says symmetric, but swapping the seats changes the game. Leave that out"
    if all(len(np.unique(scores(Player(values), seeds), axis=0)) == 1 for values in (defaults, *sets[:3])):
        return "every seed gives the same scores. Let the seed choose the game"
    if np.array_equal(together, scores(Player(defaults), seeds)):
        return "far other values change no score. Read the knobs from the seats"
    return None
