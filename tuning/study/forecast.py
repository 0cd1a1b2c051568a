"""A few timed games before a study, and the plan from them: its stages, and what its verdict will be able to tell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sim.contract import Floats, Player, Target
from tuning.judge.comparison import samples_in
from tuning.judge.statistics import LOOKS, Z_95, cautious_deviation, elo_of_lead, error_allowed, errors_at_look
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.settings import Attempt, Settings, StagePlan
from tuning.study.budget import FEW_GAMES, SLOWER, Prices, needed_speeds, timed_stages
from tuning.study.judging import MOST_GAMES, main_games, matches_in_verdict

TIMING_SHARE, MOST_TIMING_SECONDS = 0.01, 10.0  # of the budget, for each effort, beyond its first few games
THINKING = 1.5  # times the length of a game with no time to think: the least that shows a bot to be thinking
SAMPLES_TO_DIFFER, MOST_TIMED_SAMPLES = 16, 1000
FEW_VERDICT_GAMES = 100  # a verdict with fewer can show only a large gain
VERDICT_SHARE = 0.85  # of the search's time, where games are dear. A few games give only a rough price.
FEWEST_VERDICT_SAMPLES = 8
RESULTS_MOVE = 1 / 4  # of the way to far values. A nudge leaves most scores as they were, and so hides their noise.


class Timing:
    """What each effort costs, and how fast the bot's clock can run while it still thinks."""

    def __init__(self, arena: Arena, settings: Settings, budget_seconds: float) -> None:
        self._arena = arena
        self._target = arena.target
        self._settings = settings
        self._unit = games_per_sample(self._target)
        self._allowance = min(TIMING_SHARE * budget_seconds, MOST_TIMING_SECONDS)
        self._first_samples = max(2, arena.workers.slots() // self._unit)
        self._start = Player(settings.start, searching=True)
        self._nudged = Player(settings.knob_schema.nudged(settings.start, settings.searched_knobs), searching=True)
        programs = [each.player for each in settings.opponents if not (each.player.is_a_set or each.held_out)]
        self._rival = programs[0] if programs else self._start
        self._finishes: dict[str, bool] = {}  # by effort: whether the start finished most of its first games
        self.has_idle_clock = False

    def _played(self, first: Player, second: Player, effort: str, samples: int, skipped: int = 0) -> Played:
        """Every effort is timed on the same seeds, since games differ in length."""
        seeds = SeedStream("search", self._settings.choices.seed, skipped, self._target.starts).take(samples)
        return self._arena.play([Match(first, second, effort, seeds)])[0]

    def _timed(self, effort: str) -> float:
        if effort not in self._finishes:
            played = self._played(self._start, self._rival, effort, self._first_samples)
            self._finishes[effort] = 2 * (played.failed_games()[0] + played.void_games) < played.games
        return self._arena.game_seconds(effort) or 0.0

    def _seconds_for(self, samples: int, game_seconds: float) -> float:
        return samples * self._unit * game_seconds / self._arena.workers.slots()

    def _further_samples(self, effort: str) -> Iterator[int]:
        """Twice as many each time, for as long as they can be afforded. As many again have been played before."""
        samples = self._first_samples
        while self._seconds_for(2 * samples, self._timed(effort)) < self._allowance and samples < MOST_TIMED_SAMPLES:
            yield samples
            samples *= 2

    def _knobs_matter(self, effort: str) -> bool:
        """A bot that has stopped thinking plays the same games whatever its knobs are."""
        if _differ(self._played(self._nudged, self._start, effort, self._first_samples)):
            return True
        return any(
            _differ(self._played(self._nudged, self._start, effort, samples, skipped=samples))
            for samples in self._further_samples(effort)
            if samples < SAMPLES_TO_DIFFER
        )

    def leads(self, effort: str) -> Floats:
        """Of other values over the starting ones. They show how noisy a score is, which a failure does not."""
        settings = self._settings
        moved = settings.knob_schema.nudged(settings.start, settings.searched_knobs, RESULTS_MOVE)
        affordable = self._allowance / self._seconds_for(1, self._timed(effort))
        needed = min(SAMPLES_TO_DIFFER, SLOWER * affordable)
        samples = int(np.clip(max(affordable, needed), self._first_samples, MOST_TIMED_SAMPLES))
        played = self._played(Player(moved, searching=True), self._start, effort, samples)
        finished = ~played.failures().any(axis=0)
        return played.leads()[finished] if np.count_nonzero(finished) > 1 else played.leads()

    def speeds(self, real: str) -> list[str]:
        """The efforts like `real` that a search may use, the fastest first. No game is played at real speed."""
        speed = self._fastest_speed(real)
        speeds = []
        while speed > 1:
            speeds.append(speed)
            speed = round(speed / SLOWER)
        return [self._target.efforts.at_speed(real, each) for each in (*speeds, 1)]

    def _fastest_speed(self, real: str) -> int:
        top = int(self._target.efforts.top_speed)
        candidates = [SLOWER * top, *(top >> halvings for halvings in range(top.bit_length() - 1))]
        thinking = []
        hurried = 0.0  # seconds of a game with no time to think
        for speed in candidates:
            effort = self._target.efforts.at_speed(real, speed)
            seconds = self._timed(effort)
            if not self._finishes[effort]:
                continue
            if not hurried:
                hurried = seconds
            elif seconds >= THINKING * hurried:
                if self._knobs_matter(effort):
                    return speed
                thinking.append(speed)
        self.has_idle_clock = all(self._finishes.values()) and not thinking
        # Knobs that matter at no speed say nothing of any.
        return thinking[-1] if thinking else 1

    def game_seconds(self, efforts: Sequence[str]) -> dict[str, float]:
        """Cheapest first. Real speed, and any other that is too dear to time, is reckoned from faster ones."""
        found: dict[str, float] = {}
        for effort in dict.fromkeys(efforts):
            reckoned = self._reckoned(effort) if found else None
            is_dear = reckoned and self._seconds_for(self._first_samples, reckoned) > SLOWER * self._allowance
            if reckoned and (is_dear or self._target.efforts.speed_of(effort) == 1):
                found[effort] = reckoned
                continue
            for samples in self._further_samples(effort):
                self._played(self._start, self._rival, effort, samples, skipped=samples)
            found[effort] = self._timed(effort)
        return found

    def _reckoned(self, effort: str) -> float | None:
        """A game has fixed costs, and thinking that the speed divides. Its two slowest timings tell which is which."""
        speed = self._target.efforts.speed_of(effort)
        timings = [
            (1 / self._target.efforts.speed_of(other), self._timed(other))
            for other, finishes in self._finishes.items()
            if finishes and self._target.efforts.at_speed(other, speed) == effort
        ]
        if not timings:
            return None
        (faster, shorter), (slower, longer) = sorted([(0.0, 0.0), *timings])[-2:]
        thinking = np.clip((longer - shorter) / (slower - faster), 0, longer / slower)
        return longer + float(thinking) * (1 / speed - slower)


def _differ(played: Played) -> bool:
    """Whether it mattered which side was which."""
    if played.apart or len(played.scores) == 1:
        return bool(np.any(played.leads()))
    return not all(np.array_equal(scores, played.scores[0], equal_nan=True) for scores in played.scores)


@dataclass(frozen=True)
class Forecast:
    attempt: Attempt  # with the games and seconds that are expected
    verdict_games: int  # of its main match
    resolution: float  # half the width of its interval, in Elo or in the score
    shortfall: float  # how many times as large a budget would have enough games
    has_idle_clock: bool  # one is marked, and does not shorten the games
    at_real_speed: Sequence[str]  # opponents that keep the search from a faster clock


def needs_timing(target: Target, settings: Settings) -> bool:
    return target.efforts.top_speed > 1 or bool(settings.stages[-1].seconds)


def _out_of_the_clocks_reach(target: Target, settings: Settings) -> list[str]:
    """Opponents. Both sides always play at one speed."""
    if target.efforts.top_speed == 1:
        return []
    faster = target.efforts.at_speed(target.efforts.names[0], target.efforts.top_speed)
    return [
        each.name for each in settings.opponents if not each.held_out and target.rivals.ignored_by(each.player, faster)
    ]


def forecast(arena: Arena, settings: Settings, jobs: int) -> Forecast:
    """For the last attempt, on so many jobs. An extension keeps its effort."""
    target, attempt = arena.target, settings.attempts[-1]
    timing = Timing(arena, settings, attempt.seconds or target.plan.seconds)
    efforts = [stage.effort for stage in attempt.stages]
    at_real_speed = _out_of_the_clocks_reach(target, settings)
    is_free = not (settings.choices.effort or target.efforts.are_written or len(settings.attempts) > 1)
    picks_speeds = is_free and target.efforts.top_speed > 1 and not at_real_speed
    if picks_speeds:
        efforts = timing.speeds(efforts[0])
    arena.wait_for(lambda: target.builds.prepare_search(settings.searched_knobs, settings.start, efforts[0]))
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
    is_dear = target.efforts.top_speed > 1 or (attempt.seconds and search_games < FEW_GAMES)
    if is_dear and not attempt.verdict_games:
        attempt, affordable = _with_timed_verdict(attempt, prices, matches_in_verdict(settings, target))
        shortfall = max(shortfall, FEW_VERDICT_GAMES / affordable)

    samples = samples_in(target, main_games(attempt, search_games), SeedStream("verdict", 0, starts=target.starts))
    verdict_games = samples * games_per_sample(target)
    errors = errors_at_look(error_allowed(len(settings.attempts)), LOOKS) if attempt.verdict_seconds else Z_95
    if settings.solo:
        resolution = errors * cautious_deviation(timing.leads(efforts[0])) / math.sqrt(samples)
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
    samples = max(FEWEST_VERDICT_SAMPLES, int(min(affordable, MOST_GAMES)) // prices.games_per_duel)
    verdict = {"verdict_seconds": seconds, "verdict_games": samples * prices.games_per_duel}
    return attempt.model_copy(update=verdict), affordable
