"""The default sampler and its rivals, each as a function from a budget in games to a recommendation.

Rivals spend every game on their own search, against the very opponent they are judged on. The default sampler runs as
`tune start` runs it, pool and dashboard trials included.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import optuna

from benchmarks.running import quiet_arena
from params.schema import Values
from sim.contract import Player, Target
from tuning.play.arena import Arena
from tuning.play.matches import Match, play_match
from tuning.play.seeds import SeedStream
from tuning.play.workers import Threads
from tuning.search.cma import Cma
from tuning.search.method import Couples, Results
from tuning.search.space import Params, Space, distributions_of
from tuning.search.spsa import Schedule, Spsa
from tuning.store.database import Store
from tuning.study.journal import InMemory, Journal
from tuning.study.procedure import Observer, run_stage
from tuning.study.sets import SetResolver
from tuning.study.settings import Settings
from tuning.study.setup import Budget, drawn_up, planned_attempt
from tuning.study.stage import Standing

SPSA_PAIRS_PER_STEP = 5
WILCOXON_STEPS = 10


class Problem:
    def __init__(self, target: Target, effort: str, games: int, seed: int) -> None:
        self.target, self.effort, self.games, self.seed = target, effort, games, seed
        self.settings: Settings = drawn_up(
            "bench", target, {"seed": seed}, SetResolver(target, Store("unused.db")), None
        )
        self.settings.attempts = [planned_attempt(target, effort, Budget(games))]
        self.space = Space(distributions_of(self.settings.searched_knobs), self.settings.start)
        self.seeds, self.rng = SeedStream("search", seed), np.random.default_rng(seed)

    def score(self, params: Params, seeds: np.ndarray, rival: Params | None = None) -> float:
        players = Player(self.settings.full(params)), Player(self.settings.full(rival or {}))
        return float(play_match(self.target, Match(*players, self.effort, seeds))[0].mean())

    def arena(self) -> Arena:
        return quiet_arena(self.target, Threads(self.target, 1))


def mirrored(problem: Problem) -> Values:
    arena, settings = problem.arena(), problem.settings
    return run_stage(settings, 0, arena, Journal(InMemory(), arena), Observer(), Standing(settings.start)).params


def _study(problem: Problem, sampler: type, pruner: optuna.pruners.BasePruner | None = None) -> optuna.Study:
    study = optuna.create_study(direction="maximize", sampler=sampler(seed=problem.seed), pruner=pruner)
    study.enqueue_trial(problem.space.start_params)
    return study


def best_trial(sampler: type, trials: int, problem: Problem) -> Values:
    study = _study(problem, sampler)
    for _ in range(trials):
        trial = study.ask(problem.space.distributions)
        study.tell(trial, problem.score(trial.params, problem.seeds.take(problem.games // trials)))
    return study.best_params


def tpe_wilcoxon(full_trials: int, problem: Problem) -> Values:
    """Every trial meets the same blocks of seeds, as the pruner needs, and the games it saves buy more trials."""
    study = _study(problem, optuna.samplers.TPESampler, optuna.pruners.WilcoxonPruner(p_threshold=0.1))
    size, left = problem.games // full_trials // WILCOXON_STEPS, problem.games
    blocks = [problem.seeds.take(size) for _ in range(WILCOXON_STEPS)]
    while left >= size * WILCOXON_STEPS:
        trial, scores = study.ask(problem.space.distributions), []
        for step in problem.rng.permutation(WILCOXON_STEPS).tolist():
            scores.append(problem.score(trial.params, blocks[step]))
            # Ties are broken at random, because on ties scipy falls back to a very slow permutation test.
            trial.report(scores[-1] + 1e-9 * problem.rng.random(), step)
            if trial.should_prune():
                break
        left -= size * len(scores)
        # Optuna's documentation advises telling a pruned trial's partial mean, so that TPE learns from it.
        trial.set_user_attr("whole", len(scores) == WILCOXON_STEPS)
        study.tell(trial, float(np.mean(scores)))
    return max(
        (trial for trial in study.trials if trial.user_attrs["whole"]), key=lambda trial: trial.value or 0
    ).params


def cma_mean(sigma: float, generations: int, problem: Problem) -> Values:
    space, method = problem.space, Cma(problem.space.start, sigma)
    games = max(1, problem.games // generations // (method.trials_per_round - 1))
    for _ in range(problem.games // games // (method.trials_per_round - 1)):
        points, luck = method.trials(problem.rng)
        seeds = problem.seeds.take(games)
        values = [np.nan, *(problem.score(params, seeds) for params in space.decode(points, luck)[1:])]
        method.learn(Results(points, np.array(values), games, True, Couples.of(space, [])))
    return space.decode(method.best()[None])[0]


def spsa(c_end: float, r_end: float, problem: Problem) -> Values:
    """Fishtest also plays a few pairs, one probe, for each update."""
    space, pairs = problem.space, problem.games // 2
    steps = pairs // SPSA_PAIRS_PER_STEP
    method = Spsa(space.start, space.cells, steps, Schedule(pairs, c_end, r_end))
    probes = SPSA_PAIRS_PER_STEP if problem.games <= 4000 else 1  # a probe per pair where that is affordable
    games = 2 * SPSA_PAIRS_PER_STEP // probes
    for _ in range(steps):
        sets = space.decode(*method.couples(problem.rng, probes))
        duels = [
            (plus, minus, 4 * (problem.score(plus, problem.seeds.take(games), minus) - 0.5), games / 4)
            for plus, minus in zip(sets[::2], sets[1::2], strict=True)
        ]
        method.learn(Results(space.start[None], np.zeros(1), 1, True, Couples.of(space, duels)))
    return space.decode(method.best()[None])[0]


# By family, then by setting.
CONTENDERS: dict[str, dict[str, Callable[[Problem], Values]]] = {
    "mirrored": {"default": mirrored},
    "SPSA": {
        "stock": partial(spsa, 0.05, 0.002),
        "middle": partial(spsa, 0.08, 0.01),
        "wide": partial(spsa, 0.15, 0.01),
    },
    "CMA-ES": {
        "sigma 0.2, 20 generations": partial(cma_mean, 0.2, 20),
        "sigma 0.08, 20 generations": partial(cma_mean, 0.08, 20),
    },
    "TPE": {f"{trials} trials": partial(best_trial, optuna.samplers.TPESampler, trials) for trials in (50, 125)},
    "TPE+Wilcoxon": {f"{trials} full trials": partial(tpe_wilcoxon, trials) for trials in (20, 40)},
    "random": {f"{trials} trials": partial(best_trial, optuna.samplers.RandomSampler, trials) for trials in (25, 100)},
}
