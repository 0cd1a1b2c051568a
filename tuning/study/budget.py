"""From a budget in games or time to the stages of a search."""

from dataclasses import dataclass, replace
from functools import partial

from params.errors import InputError
from sim.contract import Target
from tuning.playing.matches import games_per_sample, rotations
from tuning.records.settings import Attempt, StagePlan

MIN_STAGE_SAMPLES = 100
MIN_STAGE_SECONDS = 1.0
MIN_SAMPLES = 10


@dataclass(frozen=True)
class Budget:
    games: int | None = None
    seconds: float | None = None
    verdict_games: int | None = None
    verdict_effort: str | None = None

    def as_much_as(self, attempt: Attempt) -> "Budget":
        """As much time as that attempt had, or as many games as its last stage."""
        return replace(
            self, games=attempt.stages[-1].games, seconds=sum(stage.seconds or 0 for stage in attempt.stages) or None
        )

    def arguments(self) -> list[str]:
        seconds = self.seconds and f"{self.seconds:g}s"
        options = {"--games": self.games, "--time": seconds, "--confirm-games": self.verdict_games}
        options["--confirm-effort"] = self.verdict_effort
        return [word for flag, value in options.items() if value for word in (flag, str(value))]


def planned_attempt(target: Target, effort: str | None, budget: Budget, previous: Attempt | None = None) -> Attempt:
    """An extension goes on at the last effort, and is judged as the attempt before it was."""
    if budget.games and budget.seconds:
        raise InputError("--games and --time both set the search's budget. Give one of them.")
    if budget.games and budget.games < (fewest := MIN_SAMPLES * rotations(target)):
        raise InputError(f"--games {budget.games} is too few for one round of search. Give at least {fewest}.")
    effort = previous.stages[-1].effort if previous else effort
    ladder = [(target.checked_effort(effort), 1.0)] if effort else list(target.plan.ladder)
    cost = partial(target.cost_ratio, other=target.efforts[0])
    verdict_effort = budget.verdict_effort or (previous and previous.verdict_effort)
    verdict_effort = verdict_effort or max(target.plan.verdict_effort, ladder[-1][0], key=cost)
    return Attempt(
        stages=_stages(ladder, budget.games, budget.seconds or target.plan.seconds, games_per_sample(target)),
        verdict_effort=target.checked_effort(verdict_effort),
        verdict_games=budget.verdict_games or (previous.verdict_games if previous else target.plan.verdict_games),
        verdict_seconds=previous.verdict_seconds if previous and not budget.verdict_games else None,
        arguments=budget.arguments(),
    )


def _stages(ladder: list[tuple[str, float]], games: int | None, seconds: float, unit: int) -> list[StagePlan]:
    """A budget too small for the whole ladder drops its cheapest stages."""
    if games:
        while len(ladder) > 1 and games // unit < MIN_STAGE_SAMPLES * (2 ** len(ladder) - 1):
            ladder = ladder[1:]
        # Each stage has half the games of the one before it.
        counts = [games // unit * 2**step // (2 ** len(ladder) - 1) * unit for step in range(len(ladder))][::-1]
        counts[0] += games - sum(counts)
        return [StagePlan(effort=effort, games=count) for (effort, _), count in zip(ladder, counts, strict=True)]
    while len(ladder) > 1 and seconds * ladder[0][1] < MIN_STAGE_SECONDS:
        ladder = ladder[1:]
    return [StagePlan(effort=effort, seconds=seconds * share / sum(dict(ladder).values())) for effort, share in ladder]
