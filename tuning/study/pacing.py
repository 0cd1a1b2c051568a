"""A plan for games that are dear: at which speeds to search, and how long the verdict may take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from sim.contract import Player, Target
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.settings import Attempt, Settings, StagePlan
from tuning.study.judging import matches_in_verdict

FEW_GAMES = 1000  # a search with fewer is worth a warning
# Enough games for a search. More speed would buy little, and play less like the real bot.
ENOUGH_GAMES, ENOUGH_GAMES_PER_KNOB = 10_000, 1000
# A slower stage with fewer could put nothing right. A score says more than a win does.
FEWEST_STAGE_GAMES, FEWEST_SOLO_STAGE_GAMES = 150, 50
SLOWER = 4  # each stage than the one before, which has twice its time
LEAST_SAVING = 0.25  # of a game's time, that a working clock saves at its top speed
VERDICT_SHARE = 0.85  # of the search's time. A few games give only a rough price.
FEWEST_VERDICT_SAMPLES, MOST_VERDICT_GAMES = 8, 4000


@dataclass(frozen=True)
class Pace:
    """The seconds of one game: a part that a faster clock shortens, and one that it does not."""

    thinking: float
    fixed: float

    def seconds(self, speed: float) -> float:
        return self.fixed + self.thinking / speed


@dataclass(frozen=True)
class Paced:
    attempt: Attempt
    real_seconds: float  # of a game of the verdict
    has_few_games: bool
    has_idle_clock: bool = False  # one is marked, and does not shorten the games
    at_real_speed: Sequence[str] = ()  # opponents that keep the search from a faster clock


def may_be_dear(target: Target, attempt: Attempt) -> bool:
    is_timed = bool(attempt.stages[0].seconds)
    return target.top_speed > 1 or (target.seats_programs and not target.deterministic and is_timed)


def ladder(pace: Pace, top_speed: float, seconds: float, wanted_games: float, solo: bool = False) -> dict[int, float]:
    """Each stage's share of the time, by its speed. `seconds` are those of all the jobs together."""
    repaid = pace.thinking / max(pace.fixed, 1e-9)  # past it, most of a game is its fixed costs
    needed = pace.thinking / max(seconds / wanted_games - pace.fixed, 1e-9)
    speeds = [max(1, int(min(top_speed, repaid, needed + 1)))]

    def shares(speeds: list[int]) -> dict[int, float]:
        return {speed: 2 ** (len(speeds) - place - 1) / (2 ** len(speeds) - 1) for place, speed in enumerate(speeds)}

    fewest = FEWEST_SOLO_STAGE_GAMES if solo else FEWEST_STAGE_GAMES
    while speeds[-1] > 1:
        slower = max(1, round(speeds[-1] / SLOWER))
        if seconds * shares([*speeds, slower])[slower] / pace.seconds(slower) < fewest:
            break
        speeds.append(slower)
    return shares(speeds)


class Pacing:
    def __init__(self, arena: Arena, settings: Settings) -> None:
        self._arena = arena
        self._target = arena.target
        self._settings = settings
        self._unit = games_per_sample(self._target)
        self._jobs = arena.workers.slots()

    @cached_property
    def _rival(self) -> Player:
        programs = [each.player for each in self._settings.opponents if not (each.player.is_a_set or each.held_out)]
        return programs[0] if programs else Player(self._settings.start)

    @cached_property
    def _at_real_speed(self) -> list[str]:
        """The opponents that no faster clock can reach. Both sides always play at one speed."""
        faster = self._target.at_speed(self._target.efforts[0], self._target.top_speed)
        searched = (each for each in self._settings.opponents if not each.held_out)
        return [each.name for each in searched if self._target.ignored_by(each.player, faster)]

    def _timed(self, effort: str) -> float:
        """The seconds of a game. Every effort is timed on the same seeds, since games differ in length."""
        if self._arena.game_seconds(effort) is None:
            stream = SeedStream("search", self._settings.choices.seed, starts=self._target.starts)
            seeds = stream.take(max(2, self._jobs // self._unit))
            self._arena.play([Match(Player(self._settings.start), self._rival, effort, seeds)])
        return self._arena.game_seconds(effort) or 0.0

    def _pace(self, real: str) -> tuple[Pace, int]:
        """With the top speed at which the bot still finishes its games."""
        real_seconds = self._timed(real)
        usual_faults = self._arena.faults.total
        speed = 1 if self._at_real_speed else int(self._target.top_speed)
        while speed > 1:
            faults = self._arena.faults.total
            saved = max(0.0, real_seconds - self._timed(self._target.at_speed(real, speed)))
            if self._arena.faults.total - faults <= usual_faults:
                thinking = min(real_seconds, saved / (1 - 1 / speed))
                return Pace(thinking, real_seconds - thinking), speed
            speed //= 2
        return Pace(0, real_seconds), 1

    def run(self) -> Paced | None:
        """None if games are cheap enough for the usual plan."""
        attempt = self._settings.attempts[0]
        has_clock = self._target.top_speed > 1
        stages, has_idle_clock = attempt.stages, False
        price: Callable[[str], float] = self._timed
        if has_clock and not self._settings.choices.effort and not self._target.has_written_efforts:
            stages, price, has_idle_clock = self._own_stages(stages[0])
        stages = [self._with_expected_games(stage, price(stage.effort)) for stage in stages]
        has_few_games = sum(stage.expected_games or 0 for stage in stages) < FEW_GAMES
        if not has_clock and not has_few_games:
            return None
        real_seconds = self._timed(attempt.verdict_effort)
        update: dict[str, object] = {"stages": stages}
        if not attempt.verdict_games:
            seconds = sum(stage.seconds or (stage.games or 0) * price(stage.effort) / self._jobs for stage in stages)
            update |= {"verdict_seconds": seconds, "verdict_games": self._verdict_games(seconds, real_seconds)}
        slow = self._at_real_speed if has_clock else []
        return Paced(attempt.model_copy(update=update), real_seconds, has_few_games, has_idle_clock, slow)

    def _own_stages(self, whole: StagePlan) -> tuple[list[StagePlan], Callable[[str], float], bool]:
        """With the seconds of a game at any of their efforts, and whether the clock is idle."""
        target = self._target
        pace, top_speed = self._pace(whole.effort)
        has_idle_clock = pace.thinking < LEAST_SAVING * pace.seconds(1) and not self._at_real_speed
        seconds = whole.seconds or target.plan.seconds
        enough = min(ENOUGH_GAMES, ENOUGH_GAMES_PER_KNOB * len(self._settings.searched))
        shares = ladder(pace, top_speed, seconds * self._jobs, whole.games or enough, self._settings.solo)
        rates = {speed: share / pace.seconds(speed) for speed, share in shares.items()}
        stages = []
        for speed, share in shares.items():
            effort = target.at_speed(whole.effort, speed)
            if whole.games:
                samples = round(whole.games / self._unit * rates[speed] / sum(rates.values()))
                stages += [StagePlan(effort=effort, games=samples * self._unit)] if samples else []
            else:
                stages.append(StagePlan(effort=effort, seconds=seconds * share))
        return stages, lambda effort: pace.seconds(target.speed_of(effort)), has_idle_clock

    def _with_expected_games(self, stage: StagePlan, game_seconds: float) -> StagePlan:
        games = stage.games or int((stage.seconds or 0) * self._jobs / game_seconds)
        return stage.model_copy(update={"expected_games": games})

    def _verdict_games(self, seconds: float, game_seconds: float) -> int:
        games = VERDICT_SHARE * seconds * self._jobs / game_seconds / matches_in_verdict(self._settings, self._target)
        return max(FEWEST_VERDICT_SAMPLES, int(min(games, MOST_VERDICT_GAMES)) // self._unit) * self._unit
