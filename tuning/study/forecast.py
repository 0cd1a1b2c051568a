"""A plan from timed games: its stages, how long its verdict may take, and what that will be able to tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sim.contract import Target
from tuning.judge.comparison import samples_in
from tuning.judge.statistics import LOOKS, Z_95, elo_of_lead, error_allowed, errors_at_look
from tuning.playing.arena import Arena
from tuning.playing.matches import games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.settings import Attempt, Settings, StagePlan
from tuning.stages.prices import Prices
from tuning.study.budget import FEW_GAMES, needed_speeds, timed_stages
from tuning.study.judging import main_games, matches_in_verdict
from tuning.study.timing import Timing

FEW_VERDICT_GAMES = 100  # a verdict with fewer can show only a large gain
VERDICT_SHARE = 0.85  # of the search's time, where games are dear. A few games give only a rough price.
FEWEST_VERDICT_SAMPLES, MOST_VERDICT_GAMES = 8, 4000


@dataclass(frozen=True)
class Forecast:
    attempt: Attempt  # with the games and seconds that are expected
    verdict_games: int  # of its main match
    resolution: float  # half the width of its interval, in Elo or in the score
    shortfall: float  # how many times as large a budget would have enough games
    has_idle_clock: bool  # one is marked, and does not shorten the games
    at_real_speed: Sequence[str]  # opponents that keep the search from a faster clock


def needs_timing(target: Target, settings: Settings) -> bool:
    return target.top_speed > 1 or bool(settings.stages[-1].seconds)


def _out_of_the_clocks_reach(target: Target, settings: Settings) -> list[str]:
    """Opponents. Both sides always play at one speed."""
    if target.top_speed == 1:
        return []
    faster = target.at_speed(target.efforts[0], target.top_speed)
    return [each.name for each in settings.opponents if not each.held_out and target.ignored_by(each.player, faster)]


def forecast(arena: Arena, settings: Settings, jobs: int) -> Forecast:
    """For the last attempt, on so many jobs. An extension keeps its effort."""
    target, attempt = arena.target, settings.attempts[-1]
    timing = Timing(arena, settings, attempt.seconds or target.plan.seconds)
    efforts = [stage.effort for stage in attempt.stages]
    at_real_speed = _out_of_the_clocks_reach(target, settings)
    is_free = not (settings.choices.effort or target.has_written_efforts or len(settings.attempts) > 1)
    picks_speeds = is_free and target.top_speed > 1 and not at_real_speed
    if picks_speeds:
        efforts = timing.speeds(efforts[0])
    arena.wait_for(lambda: target.prepare_search(settings.searched_knobs, settings.start, efforts[0]))
    game_seconds = timing.game_seconds([*efforts, attempt.verdict_effort])
    prices = Prices.of(target, settings.searched, game_seconds, jobs)
    if picks_speeds:
        stages = timed_stages(needed_speeds(efforts, attempt, prices, len(settings.searched)), attempt, prices)
    else:
        stages = timed_stages(efforts, attempt, prices) if attempt.seconds else attempt.stages
    attempt = _with_expectations(attempt, stages, prices)

    search_games = sum(map(prices.games, stages))
    # The plan may spend its time on fewer, slower games than it could have.
    most_games = (
        prices.games(StagePlan(effort=efforts[0], seconds=attempt.seconds)) if attempt.seconds else search_games
    )
    shortfall = FEW_GAMES / max(1, most_games)
    is_dear = target.top_speed > 1 or (attempt.seconds and search_games < FEW_GAMES)
    if is_dear and not attempt.verdict_games:
        attempt, affordable = _with_timed_verdict(attempt, prices, matches_in_verdict(settings, target))
        shortfall = max(shortfall, FEW_VERDICT_GAMES / affordable)

    samples = samples_in(target, main_games(attempt, search_games), SeedStream("verdict", 0, starts=target.starts))
    verdict_games = samples * games_per_sample(target)
    errors = errors_at_look(error_allowed(len(settings.attempts)), LOOKS) if attempt.verdict_seconds else Z_95
    if settings.solo:
        resolution = errors * float(np.std(timing.leads(efforts[0]), ddof=1)) / math.sqrt(samples)
    else:  # as if each game were the toss of a coin
        resolution = elo_of_lead(errors / math.sqrt(verdict_games))
    return Forecast(attempt, verdict_games, resolution, shortfall, timing.has_idle_clock, at_real_speed)


def _with_expectations(attempt: Attempt, stages: Sequence[StagePlan], prices: Prices) -> Attempt:
    expected = [
        stage.model_copy(update={"expected_games": prices.games(stage), "expected_seconds": prices.seconds(stage)})
        for stage in stages
    ]
    verdict_pace = prices.jobs / prices.game_seconds[attempt.verdict_effort]
    return attempt.model_copy(update={"stages": expected, "verdict_pace": verdict_pace})


def _with_timed_verdict(attempt: Attempt, prices: Prices, matches: float) -> tuple[Attempt, float]:
    """It may take as long as the search. With the games that this buys for its main match."""
    seconds = sum(map(prices.seconds, attempt.stages))
    affordable = VERDICT_SHARE * seconds * prices.jobs / prices.game_seconds[attempt.verdict_effort] / matches
    samples = max(FEWEST_VERDICT_SAMPLES, int(min(affordable, MOST_VERDICT_GAMES)) // prices.games_per_duel)
    verdict = {"verdict_seconds": seconds, "verdict_games": samples * prices.games_per_duel}
    return attempt.model_copy(update=verdict), affordable
