"""Other tuners, each as a function from a budget in games to a recommendation.

They spend every game on their own search, and all but SPSA against the very opponent that they are judged on.
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from params.schema import Values
from sim.contract import Floats, Player, Probes, Seeds, Target
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.search.method import Duels
from tuning.search.other_methods import Cma, Schedule, Spsa, Tpe
from tuning.search.space import Space

SPSA_STEPS = 100


def leads(target: Target, first: Player, second: Player, seeds: Seeds) -> Floats:
    match = Match(first, second, target.efforts.names[0], seeds)
    scores = [target.play(players, match.effort, seeds).scores for players in match.lineups(target)]
    return Played(seeds, np.array(scores), match.is_apart(target), target.relative).leads()


class Problem:
    def __init__(self, target: Target, games: int, seed: int) -> None:
        self.target, self.start, self.samples = target, target.schema.defaults(), games // games_per_sample(target)
        self.space = Space([knob for knob in target.schema if not knob.held], self.start)
        self.seeds, self.rng = SeedStream("search", seed), np.random.default_rng(seed)

    def new_seed(self) -> int:
        return int(self.rng.integers(2**31))

    def player(self, rows: Floats) -> Player:
        return Player(self.start, probes=Probes(self.space.knobs, rows))

    def scores(self, rows: Floats, samples: int) -> Floats:
        """Each row against the start, all on the same seeds."""
        seeds, first = np.tile(self.seeds.take(samples), len(rows)), self.player(np.repeat(rows, samples, axis=0))
        return leads(self.target, first, Player(self.start), seeds).reshape(len(rows), samples).mean(axis=1)

    def values(self, row: Floats) -> Values:
        return self.start | self.space.values(row)


def spsa(c_end: float, r_end: float, problem: Problem, steps: int = SPSA_STEPS) -> Values:
    method, count = (
        Spsa(problem.space, problem.samples, Schedule(problem.samples, c_end, r_end)),
        max(1, problem.samples // steps),
    )
    for _ in range(problem.samples // count):
        first, second = method.ask(count, problem.new_seed())
        found = leads(problem.target, problem.player(first), problem.player(second), problem.seeds.take(count))
        nobody = np.zeros((2, count), bool)
        method.tell(Duels(first, second, found, failed=nobody, hung=nobody))
    return problem.values(method.recommend())


def _by_trials(method: Cma | Tpe, trials: int, problem: Problem) -> Values:
    trials = min(trials, problem.samples)
    rounds = trials // method.per_round
    for _ in range(rounds):
        rows = method.ask(problem.new_seed())
        method.tell(rows, problem.scores(rows, problem.samples // rounds // method.per_round))
    if isinstance(method, Cma):
        return problem.values(method.recommend())
    # With so few games a trial, the mean of the best tenth does far better than the best one.
    best = method.rows[np.argsort(-method.scores, kind="stable")[: trials // 10]]
    return problem.values(problem.space.from_cube(np.mean([problem.space.to_cube(row) for row in best], axis=0)))


def cma(sigma: float, trials: int, problem: Problem) -> Values:
    return _by_trials(Cma(problem.space, problem.samples, sigma), trials, problem)


def tpe(trials: int, problem: Problem) -> Values:
    return _by_trials(Tpe(problem.space, problem.samples), trials, problem)


def tbpsa(sigma: float, problem: Problem, trials: int = 1000) -> Values:
    """Nevergrad's optimiser for noisy objectives, which grows its population when it stops making progress."""
    import nevergrad

    space = problem.space
    cube = nevergrad.p.Array(init=space.to_cube(space.start)).set_mutation(sigma=sigma)
    cube.random_state.seed(problem.new_seed())
    optimiser = nevergrad.optimizers.TBPSA(cube, budget=trials)
    with warnings.catch_warnings(action="ignore"):
        for _ in range(trials):
            candidate = optimiser.ask()
            row = space.from_cube(np.clip(candidate.value, 0, 1))
            optimiser.tell(candidate, -problem.scores(row[None], problem.samples // trials)[0])
    return problem.values(space.from_cube(np.clip(optimiser.recommend().value, 0, 1)))


# By family, then by setting. Widths are shares of the range.
RIVALS: dict[str, dict[str, Callable[[Problem], Values]]] = {
    "SPSA": {
        f"c {c_end}, r {r_end}": partial(spsa, c_end, r_end)
        for c_end in (0.002, 0.006, 0.015, 0.05, 0.15, 0.3)
        for r_end in (0.003, 0.015, 0.06)
    },
    "CMA-ES": {f"sigma {sigma}, 1000 trials": partial(cma, sigma, 1000) for sigma in (0.005, 0.03, 0.15)},
    "TPE": {f"{trials} trials": partial(tpe, trials) for trials in (48, 200)},
    "TBPSA": {f"sigma {sigma}": partial(tbpsa, sigma) for sigma in (0.005, 0.03, 0.15)},
}
