"""Runs a study against its store: progress, heartbeats, trials for the dashboard, and a clean end however it ends."""

import contextlib
import time
from datetime import datetime, timedelta
from typing import Any

from optuna.trial import TrialState, create_trial

from params.errors import RunError
from sim.contract import Player, Target
from tuning.cli.progress import Progress
from tuning.judge.statistics import Tally, elo
from tuning.play.arena import Arena
from tuning.play.faults import START, FaultLog
from tuning.play.workers import Workers
from tuning.report import dashboard
from tuning.search.space import distributions_of
from tuning.store.database import Store
from tuning.store.ownership import Claim
from tuning.store.trials import STAGE_MARK, TrialWriter
from tuning.study.journal import Journal
from tuning.study.procedure import Observer, run_attempts
from tuning.study.rounds import Round, named
from tuning.study.settings import Settings
from tuning.study.stage import Standing

HEARTBEAT_SECONDS = 0.5
ESTIMATE_ROUNDS = 8


class StopRequested(Exception):
    pass


def optuna_name(settings: Settings, stage: int) -> str:
    """The last effort has the plain name. Extensions stay at that effort, so their trials join it."""
    effort = settings.rungs[stage].effort
    return settings.name if effort == settings.rungs[-1].effort else f"{settings.name}{STAGE_MARK}{effort}"


class Runner(Observer):
    def __init__(
        self, settings: Settings, target: Target, store: Store, claim: Claim, workers: Workers, known: dict[str, Any]
    ) -> None:
        """`known` is the progress that an earlier run published."""
        self._settings, self._store, self._claim, self._known = settings, store, claim, known
        self._progress, self._beaten = Progress(), 0.0
        rivals = [(f"the opponent {rival.name}", rival.player) for rival in settings.rivals]
        faults = FaultLog(target, [(START, Player(settings.start)), *rivals])
        faults.entries = {entry["who"]: entry for entry in known.get("faults", [])}
        self._arena = Arena(target, workers, faults, self._tick)
        self._journal = Journal(claim, self._arena)
        self._distributions = distributions_of(settings.searched_knobs)

    def run(self) -> None:
        state = "failed"
        try:
            with contextlib.closing(TrialWriter(self._store, self._settings.minimise)) as self._writer:
                dashboard.announce(self._writer.study(self._settings.name), self._store)
                self._progress.begin(self._arena.target.preparation)
                self._arena.prepare()
                run_attempts(self._settings, self._arena, self._journal, self)
                dashboard.publish(self._writer, self._store, self._settings)
            state = "finished"
        except StopRequested:
            state = "stopped"
        except KeyboardInterrupt:
            state = "stopped"
            raise
        finally:
            self._progress.clear()
            # If the store is what failed, that first error is the one to report.
            with contextlib.suppress(*[RunError] * (state == "failed")):
                self._claim.release(state, self._published() | {"line": ""})

    def _published(self) -> dict[str, Any]:
        return self._known | {"faults": list(self._arena.faults.entries.values()), "line": self._progress.line()}

    def _tick(self, games: int) -> None:
        self._progress.skip(self._journal.replayed_games)
        self._journal.replayed_games = 0
        self._progress.tick(games)
        if time.monotonic() - self._beaten > HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            if self._claim.beat(self._published()):
                raise StopRequested

    def _note(self, standing: Standing) -> None:
        self._known |= {"games": standing.games, "trials": standing.trials, "params": standing.params}

    def stage_begins(self, index: int, standing: Standing) -> None:
        settings, rungs = self._settings, self._settings.rungs
        self._stage_name, self._rung = optuna_name(settings, index), rungs[index]
        dashboard.announce(self._writer.study(self._stage_name), self._store)
        elsewhere = [each for each in range(index) if optuna_name(settings, each) != self._stage_name]
        self._trials_elsewhere = self._claim.read(f"stage/{elsewhere[-1]}")["trials"] if elsewhere else 0
        self._cpu_marks = time.process_time(), self._arena.cpu_seconds
        self._journal.replayed_games = 0
        attempt = f", attempt {len(settings.attempts)}" if len(settings.attempts) > 1 else ""
        later = sum(rung.seconds or 0 for rung in rungs[index + 1 :])
        phase = f"Stage {index + 1}/{len(rungs)} at {self._rung.effort}{attempt}"
        self._progress.begin(phase, self._rung.games, self._rung.seconds, later)

    def round_ends(self, played: Round, tallies: list[Tally], standing: Standing) -> None:
        settings, sign = self._settings, -1 if self._settings.minimise else 1
        trials = []
        for values, value, tally in zip(
            played.trials, played.trial_values(tallies), played.trial_tallies(tallies), strict=True
        ):
            full = settings.full(named(settings, values))
            trial = create_trial(
                state=TrialState.FAIL if value is None else TrialState.COMPLETE,
                value=None if value is None else sign * value,
                params={name: full[name] for name in settings.searched},
                distributions=self._distributions,
                user_attrs={"games": tally.games, "effort": self._rung.effort},
            )
            trial.datetime_start = datetime.now() - timedelta(seconds=self._journal.seconds)
            trial.datetime_complete = datetime.now()
            trials.append(trial)
        self._writer.add(self._stage_name, standing.trials - len(trials) - self._trials_elsewhere, trials)
        self._note(standing)
        self._progress.began = time.monotonic() - played.seconds_before - self._journal.seconds
        if recent := standing.path[-ESTIMATE_ROUNDS:]:
            score = sum(point["score"] * point["samples"] for point in recent) / sum(
                point["samples"] for point in recent
            )
            self._progress.detail = (
                f"score about {sign * score:.4g}" if settings.solo else f"about {elo(score):+.0f} Elo on the pool"
            )
        self._tick(0)

    def stage_ends(self) -> None:
        self._writer.wait()
        spent = self._known.setdefault("cpu_seconds", {"search": 0.0, "search_games": 0.0})
        spent["search"] += time.process_time() - self._cpu_marks[0]
        spent["search_games"] += self._arena.cpu_seconds - self._cpu_marks[1]

    def verdict_begins(self, effort: str, games: int, standing: Standing) -> None:
        self._note(standing)
        self._journal.replayed_games = 0
        self._progress.begin(f"Verdict at {effort}", games)
