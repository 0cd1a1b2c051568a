"""Progress on stderr: a live view on a terminal, and a plain line now and then elsewhere."""

import contextlib
import sys
import threading
import uuid
from collections import deque

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from params.errors import printable
from sim.build.running import BuildWatcher
from sim.contract import Target
from sim.process import clock
from tuning.display import text
from tuning.display.measurements import standing
from tuning.display.studies import by_size, knob_rows, strength_lines
from tuning.playing.arena import Arena
from tuning.records.estimate import Strength, strength, strength_curve
from tuning.records.settings import Settings
from tuning.records.summary import knob_changes
from tuning.study.judging import verdict_games
from tuning.study.watcher import Phase, Watcher

DRAW_SECONDS, PLAIN_SECONDS, ESTIMATE_SECONDS = 0.5, 10.0, 2.0
QUIET_SECONDS = 1.5  # a phase shorter than this is not worth announcing
KNOBS_SHOWN = 5


def warn(message: str) -> None:
    with contextlib.suppress(OSError):  # losing the terminal is no reason to lose the study
        print(printable(message), file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(max(0.0, seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


class NotebookCell:
    """One display that updates, so that a notebook saves no frames."""

    def __init__(self) -> None:
        self._name: str | None = None

    def show(self, words: str) -> None:
        from IPython.display import display

        is_shown, self._name = bool(self._name), self._name or uuid.uuid4().hex
        display({"text/plain": words}, raw=True, display_id=self._name, update=is_shown)

    def clear(self) -> None:
        if self._name:
            self.show("")


class Progress(Watcher):
    def __init__(self, quiet: bool = False) -> None:
        """`quiet` leaves only the warnings."""
        self._quiet = quiet
        self._console = Console(stderr=True, force_jupyter=False)
        self._live: Live | None = None
        self._cell = NotebookCell() if Console().is_jupyter else None
        self._study: tuple[Settings, Target] | None = None
        self._arena: Arena | None = None
        self.begins(Phase(""))

    def follow(self, settings: Settings, target: Target) -> None:
        self._study = settings, target

    def begins(self, phase: Phase) -> None:
        self._phase, self._began = phase, clock.now()
        self._standing_text, self._judging_due = "", 0.0
        self._strength: Strength | None = None
        self._estimated = -ESTIMATE_SECONDS
        self._history = deque([(self._began, 0)], maxlen=40)
        self._games, self._due = 0, self._began + (0 if self._live else QUIET_SECONDS)

    def warn(self, message: str) -> None:
        self.close()
        warn(message)

    def tick(self, games: int, arena: Arena | None) -> None:
        now, self._arena, self._games = clock.now(), arena, self._games + games
        if now - self._history[-1][0] > DRAW_SECONDS:
            self._history.append((now, self._games))
        if self._quiet or now < self._due or not self._phase.name:
            return
        self._due = now + (DRAW_SECONDS if self._cell or self._console.is_interactive else PLAIN_SECONDS)
        if self._cell:
            return self._cell.show(printable("\n".join([self._pace(), *self._details()])))
        if not self._console.is_interactive:
            return warn(self.line(self._figure()))
        with contextlib.suppress(OSError):
            if not self._live:
                self._live = Live(
                    console=self._console,
                    auto_refresh=False,
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._live.start()
            self._live.update(self._view(), refresh=True)

    def close(self) -> None:
        if self._cell:
            self._cell.clear()
        live, self._live = self._live, None
        with contextlib.suppress(OSError):
            if live:
                live.stop()

    @property
    def _played(self) -> int:
        return self._phase.played if self._phase.stages else self._games

    @property
    def _is_searching(self) -> bool:
        return bool(self._phase.stages) and not self._phase.judging

    def _rate(self) -> float:
        then, before = self._history[0]
        return (self._games - before) / max(clock.now() - then, 1e-6)

    def _seconds_left(self) -> float | None:
        """With the later stages and the verdict. It goes by the whole phase so far, since builds come in bursts."""
        phase = self._phase
        rate = self._games / max(clock.now() - self._began, 1e-6)
        if not rate or not (phase.games or phase.seconds):
            return None
        if phase.seconds:
            seconds = max(0.0, phase.seconds - phase.spent)
        else:
            seconds = max(0, (phase.games or 0) - self._played) / rate
        if self._study and self._is_searching:
            seconds += self._seconds_after_stage(*self._study, rate)
        return seconds

    def _seconds_after_stage(self, settings: Settings, target: Target, rate: float) -> float:
        """By the plan if its games were timed, or else by this stage's rate and how the target's efforts compare."""
        attempt = settings.attempts[-1]
        effort = self._phase.stages[-1].effort

        def rate_at(other: str) -> float:
            return rate / target.efforts.cost_ratio(other, effort)

        seconds = sum(
            plan.seconds or plan.expected_seconds or (plan.games or 0) / rate_at(plan.effort)
            for plan in settings.stages[len(self._phase.stages) :]
        )
        search_games = sum(
            plan.games or plan.expected_games or int((plan.seconds or 0) * rate_at(plan.effort))
            for plan in attempt.stages
        )
        verdict_pace = attempt.verdict_pace or rate_at(attempt.verdict_effort)
        judging = verdict_games(settings, target, search_games) / verdict_pace
        return seconds + min(judging, attempt.verdict_seconds or judging)

    def _pace(self) -> str:
        if not self._phase.games and not self._phase.seconds and not self._phase.so_far:
            return f"{self._phase.name}... {duration(clock.now() - self._began)}"
        rate, left = self._rate(), self._seconds_left()
        parts = [f"{self._played:,} games", f"{rate:,.{0 if rate > 20 else 1}f} games/s"]
        if left is not None:
            parts.append(f"{duration(left)} left" + (" with the verdict" if self._is_searching else ""))
        return f"{self._phase.name}: {', '.join(parts)}"

    def _estimate(self) -> Strength | None:
        if self._study and self._is_searching and clock.now() - self._estimated > ESTIMATE_SECONDS:
            settings = self._study[0]
            stages = self._phase.stages
            self._strength = strength(settings, stages, strength_curve(settings, stages, only_now=True))
            self._estimated = clock.now()
        return self._strength

    def _standing(self) -> str:
        """Judging a long match takes a while, so it is done at most a tenth of the time."""
        if self._phase.so_far and clock.now() >= self._judging_due:
            began = clock.now()
            self._standing_text = standing(self._phase.so_far())
            self._judging_due = clock.now() + 10 * (clock.now() - began)
        return self._standing_text

    def _faults(self) -> str:
        counts = self._arena.faults.counts.values() if self._arena else ()
        return ", ".join(f"{each.count:,} by {each.who}" for each in counts)

    def line(self, figure: str = "") -> str:
        """The store's has no figure. Its readers work out the running estimate, so that they show only one."""
        faults = self._faults()
        return ", ".join(filter(None, [self._pace(), figure, faults and f"faults in all: {faults}"]))

    def _figure(self) -> str:
        estimate = self._estimate()
        return f"running estimate: {text.interval(estimate, brief=True)}" if estimate else self._standing()

    def _view(self) -> Group:
        phase = self._phase
        done = phase.spent / phase.seconds if phase.seconds else self._played / phase.games if phase.games else None
        bar = [Group(ProgressBar(1, done, width=40), Text())] if done is not None else []
        return Group(Text(self._pace(), style="bold"), *bar, *(Text(printable(line)) for line in self._details()))

    def _details(self) -> list[str]:
        phase = self._phase
        lines: list[str] = []
        if self._study and self._is_searching:
            settings = self._study[0]
            lines = strength_lines(self._estimate()) or ["Running estimate: too few games yet."]
            moved = by_size(knob_changes(settings, phase.stages[-1], phase.stages[-1].params, {}), settings.knob_schema)
            rows = [[name, start, "->", value] for name, start, value in knob_rows(moved[:KNOBS_SHOWN])]
            lines += ["Moved most:", *text.indented(rows)] if rows else []
        if phase.so_far:
            lines.append(self._standing())
        if phase.games or phase.seconds or phase.so_far:
            lines.append(f"Faults in all: {self._faults() or 'none'}")
        return lines


class BuildProgress(BuildWatcher):
    """For the builds that a command waits for before its games. Later ones are part of a phase that shows itself."""

    def __init__(self, quiet: bool) -> None:
        self._progress = Progress(quiet)
        self._thread = threading.current_thread()
        self._builds = 0
        self._phase = Phase("")
        self._progress.begins(self._phase)

    def building(self) -> None:
        if threading.current_thread() is self._thread:
            self._phase.name = f"Building the bot (build {self._builds + 1})"
            self._progress.tick(0, None)

    def built(self) -> None:
        if threading.current_thread() is self._thread:
            self._builds += 1
            self._progress.close()
