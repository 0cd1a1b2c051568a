"""A few games before a study: what each effort costs, and how fast the bot's clock can run while it still thinks."""

from collections.abc import Iterator, Sequence

import numpy as np

from sim.contract import Floats, Player
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.settings import Settings
from tuning.study.budget import SLOWER

TIMING_SHARE, MOST_TIMING_SECONDS = 0.01, 10.0  # of the budget, for each effort, beyond its first few games
THINKING = 1.5  # times the length of a game with no time to think: the least that shows a bot to be thinking
SAMPLES_TO_DIFFER = 16


class Timing:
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
        while self._seconds_for(2 * samples, self._timed(effort)) < self._allowance and samples < 1000:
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
        """Of other values over the start. They show how noisy a score is."""
        samples = max(self._further_samples(effort), default=self._first_samples)
        return self._played(self._nudged, self._start, effort, samples).leads()

    def speeds(self, real: str) -> list[str]:
        """The efforts like `real` that a search may use, the fastest first. No game is played at real speed."""
        speed = self._fastest_speed(real)
        speeds = []
        while speed > 1:
            speeds.append(speed)
            speed = round(speed / SLOWER)
        return [self._target.at_speed(real, each) for each in (*speeds, 1)]

    def _fastest_speed(self, real: str) -> int:
        top = int(self._target.top_speed)
        candidates = [SLOWER * top, *(top >> halvings for halvings in range(top.bit_length() - 1))]
        thinking = []
        hurried = 0.0  # seconds of a game with no time to think
        for speed in candidates:
            effort = self._target.at_speed(real, speed)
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
            if reckoned and (is_dear or self._target.speed_of(effort) == 1):
                found[effort] = reckoned
                continue
            for samples in self._further_samples(effort):
                self._played(self._start, self._rival, effort, samples, skipped=samples)
            found[effort] = self._timed(effort)
        return found

    def _reckoned(self, effort: str) -> float | None:
        """A game has fixed costs, and thinking that the speed divides. Its two slowest timings tell which is which."""
        speed = self._target.speed_of(effort)
        timings = [
            (1 / self._target.speed_of(other), self._timed(other))
            for other, finishes in self._finishes.items()
            if finishes and self._target.at_speed(other, speed) == effort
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
