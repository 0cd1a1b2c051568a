"""Does the verdict hold up? Whole studies, run as `tune start` runs them, on games whose truth is known.

python -m benchmarks.calibration
"""

from typing import Any

import numpy as np
from tuning.study.journal import InMemory, Journal

from benchmarks.contenders import Problem
from benchmarks.landscapes import LANDSCAPES, Landscape, flat
from tuning.study.procedure import Observer, run_attempts
from tuning.study.setup import Budget, planned_attempt

STUDIES, EXTENSIONS = 200, 10
BUDGET = Budget(games=48, verdict_games=400)  # the verdict is what is on trial, so the searches are short


def attempts(landscape: Landscape, seed: int, extensions: int) -> list[dict[str, Any]]:
    problem = Problem(landscape, "only", BUDGET.games or 0, seed)
    problem.settings.attempts = [planned_attempt(landscape, None, BUDGET)] * (1 + extensions)
    arena, documents = problem.arena(), InMemory()
    run_attempts(problem.settings, arena, Journal(documents, arena), Observer())
    return [documents[f"verdict/{number + 1}"] for number in range(1 + extensions)]


def main() -> None:
    calls = np.array(
        [
            [each["verdict"]["result"] == "better" for each in attempts(flat(), seed, EXTENSIONS)]
            for seed in range(STUDIES)
        ]
    )
    print(f"Nothing matters: 'better' in {calls[:, 0].mean():.1%} of {STUDIES} studies,")
    print(f"  and at any time in {calls.any(axis=1).mean():.1%} when each is extended {EXTENSIONS} times.")
    landscape = LANDSCAPES["bowl-5"]
    results = [attempts(landscape, seed, 0)[0] for seed in range(5 * STUDIES)]
    covered = [
        each["verdict"]["elo_low"] <= landscape.elo(each["params"]) <= each["verdict"]["elo_high"] for each in results
    ]
    print(f"The 95% interval covers the true gain in {np.mean(covered):.1%} of {len(results)} studies.")


if __name__ == "__main__":
    main()
