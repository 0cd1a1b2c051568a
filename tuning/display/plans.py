"""A plan, in words and as JSON."""

import math
from typing import TypedDict

from params.marks.comments import CLOCK
from sim.contract import Target
from tuning.display.progress import duration
from tuning.records.settings import StagePlan
from tuning.study.forecast import Forecast

CLOCKS_SHOWN = 12


class StageJson(TypedDict):
    speed: float
    effort: str
    games: int
    seconds: float


class PlanJson(TypedDict):
    stages: list[StageJson]
    verdict_effort: str
    verdict_games: int
    verdict_seconds: float
    resolution: float
    warnings: list[str]


class DryRun:
    """What a study would play. `summary` is the JSON of `tune start --dry-run`."""

    def __init__(self, forecast: Forecast, target: Target) -> None:
        attempt = forecast.attempt
        self._lines = plan_lines(forecast, target)
        self.summary = PlanJson(
            stages=[
                StageJson(
                    speed=target.efforts.speed_of(stage.effort),
                    effort=stage.effort,
                    games=stage.expected_games or 0,
                    seconds=stage.expected_seconds or 0.0,
                )
                for stage in attempt.stages
            ],
            verdict_effort=attempt.verdict_effort,
            verdict_games=forecast.verdict_games,
            verdict_seconds=_verdict_seconds(forecast),
            resolution=forecast.resolution,
            warnings=plan_warnings(forecast, target),
        )

    def __repr__(self) -> str:
        return "\n".join(self._lines)


def _verdict_seconds(forecast: Forecast) -> float:
    return forecast.verdict_games / (forecast.attempt.verdict_pace or math.inf)


def _at(target: Target, effort: str) -> str:
    if target.efforts.are_written:
        return f" at effort {effort}"
    speed = target.efforts.speed_of(effort)
    if speed != 1:
        return f" at speed {speed:g}"
    return " at real speed" if target.efforts.top_speed > 1 else ""


def _roughly(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def _stage(target: Target, stage: StagePlan) -> str:
    time = duration(stage.expected_seconds or 0)
    if stage.games:
        return f"{stage.games:,} games{_at(target, stage.effort)} in about {time}"
    return f"about {_roughly(stage.expected_games or 0)} games{_at(target, stage.effort)} in {time}"


def _resolution(forecast: Forecast, target: Target) -> str:
    if target.seats > 1:
        return f"{forecast.resolution:.0f} Elo"
    return f"{100 * forecast.resolution:.2g}%" if target.relative else f"{forecast.resolution:.2g} in the score"


def plan_lines(forecast: Forecast, target: Target) -> list[str]:
    attempt = forecast.attempt
    verdict = f"{forecast.verdict_games:,} games{_at(target, attempt.verdict_effort)}"
    early = ", or until it is decided" if attempt.verdict_seconds else ""
    return [
        f"Search: {', then '.join(_stage(target, stage) for stage in attempt.stages)}.",
        f"Verdict: {verdict} in about {duration(_verdict_seconds(forecast))}{early}. "
        f"Its interval will be about ±{_resolution(forecast, target)}.",
    ]


def plan_warnings(forecast: Forecast, target: Target) -> list[str]:
    found = []
    if forecast.at_real_speed:
        found.append(
            f"The search is at real speed, because no faster clock reaches {', '.join(forecast.at_real_speed)}."
        )
    if forecast.has_idle_clock:
        found.append(
            f"Warning: a faster clock does not shorten these games. Check that {CLOCK} marks the limit that the bot "
            "goes by in every turn."
        )
    if forecast.shortfall > 1:
        found.append(_too_small(forecast, target))
    return found


def _too_small(forecast: Forecast, target: Target) -> str:
    stages = forecast.attempt.stages
    games = sum(stage.expected_games or 0 for stage in stages)
    if stages[0].games:
        enough = f"--games {math.ceil(games * forecast.shortfall / 100) * 100}"
    else:
        seconds = forecast.attempt.seconds * forecast.shortfall
        enough = f"--time {math.ceil(seconds / 60)}m" if seconds > 60 else f"--time {math.ceil(seconds)}s"
    warning = (
        f"Warning: this budget buys only about {_roughly(games)} games and a verdict of {forecast.verdict_games:,}, "
        f"which can show only a large gain. For a moderate one, give it {enough}."
    )
    if target.efforts.top_speed > 1 or not target.identity.sources:
        return warning
    likely = [f"  {line}" for line in target.efforts.likely_clocks()[:CLOCKS_SHOWN]]
    advice = f"If the bot thinks by the clock, put the comment '{CLOCK}' after its time limit, for a faster search."
    return "\n".join([f"{warning} {advice}", *(["These look like time limits:"] if likely else []), *likely])
