"""What starting a study does before any game: check everything, then make, resume or extend it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from params.errors import InputError, RunError
from params.files import file_stem
from sim.contract import Target
from tuning.judge.matches import refuse_too_few_starts
from tuning.play.workers import new_workers
from tuning.search.method import SEARCH_VERSION
from tuning.store.database import Store
from tuning.store.ownership import Claim, live_owner, patiently, refuse_if_running
from tuning.store.trials import optuna_names, optuna_storage
from tuning.study.budget import Budget, planned_attempt
from tuning.study.differences import refuse_if_different
from tuning.study.mirror import Publish
from tuning.study.procedure import method_state
from tuning.study.records import INHERITANCE, Inheritance
from tuning.study.runner import Runner
from tuning.study.sets import SetResolver
from tuning.study.settings import Attempt, Settings
from tuning.study.setup import settings_for
from tuning.study.summary import StoredStudy
from tuning.study.watcher import Watcher


class Launcher:
    def __init__(
        self,
        store: Store,
        target: Target,
        name: str | None,
        given: Mapping[str, object],
        budget: Budget,
        extend: bool,
        watcher: Watcher,
    ) -> None:
        """Raises for any mistake in the input, and changes nothing in the store. `given` are `Choices`."""
        self._store, self.target, self._watcher = store, target, watcher
        name = target.name if name is None else name
        self._row = store.row(name) if extend or name in store.names() else None
        old = Settings.model_validate_json(self._row.settings) if self._row else None
        if self._row:
            refuse_if_running(self._row)
        refuse_too_few_starts(target)
        for note in target.notes:
            watcher.warn(f"Warning: {note}")
        self._sets = SetResolver(target, store, watcher.warn)
        settings = settings_for(name, target, given, self._sets, old, watcher.warn)
        attempts = [planned_attempt(target, settings.choices.effort, budget)]
        self._finished = bool(self._row and self._row.state == "finished")
        if old:
            refuse_if_different(StoredStudy.read(store, name), settings, budget, store)
            attempts = self._attempts_after(old, attempts[0], budget, extend)
        self.settings = settings.model_copy(update={"attempts": attempts})
        self.has_work = extend or not self._finished
        for rival in self.settings.rivals if self.has_work else ():
            target.pin(rival.player)
        if not old:
            target.check_knobs(settings.searched_knobs, settings.start)

    def _attempts_after(self, old: Settings, asked: Attempt, budget: Budget, extend: bool) -> list[Attempt]:
        if extend and self._finished:
            budget = budget if budget.games or budget.seconds else budget.as_much_as(old.attempts[-1])
            return [*old.attempts, planned_attempt(self.target, None, budget, old.attempts[-1])]
        if extend and len(old.attempts) == 1:
            self._watcher.warn(f"The study '{old.name}' is not finished, so it resumes. Extend it afterwards.")
        elif asked.arguments and all(asked.arguments != each.arguments for each in old.attempts):
            self._watcher.warn(
                f"The study '{old.name}' keeps the budget it was started with. Only --extend adds to it."
            )
        return old.attempts

    def _inheritance(self) -> dict[str, str]:
        origin = self.settings.choices.origin
        if self._row or not origin or not self._sets.is_study(origin):
            return {}
        parent = StoredStudy.read(self._store, origin)
        stage, old, new = parent.stages[-1] if parent.stages else None, parent.settings, self.settings
        if not stage or stage.search_version != SEARCH_VERSION or old.choices.sampler != new.choices.sampler:
            return {}
        inheritance = Inheritance(
            knobs=[knob.described() for knob in old.searched_knobs],
            start=old.start,
            state=method_state(stage.state),
            same_games=(old.fingerprint, stage.effort, old.choices.against, old.choices.held)
            == (new.fingerprint, new.stages[0].effort, new.choices.against, new.choices.held),
        )
        return {INHERITANCE.name: inheritance.model_dump_json()}

    def _claim(self) -> Claim:
        self._store.create()
        if not self._row:
            storage = optuna_storage(self._store)
            with self._store.explaining():
                taken = optuna_names(storage, self.settings.name)
            storage.engine.dispose()
            if taken and self.settings.name not in self._store.names():
                raise InputError(
                    f"{self._store.label} holds someone else's Optuna study '{taken[0]}'. Choose another --name."
                )
        return Claim(self._store, self.settings.name, self.settings.model_dump_json(), self._row, self._inheritance())

    def run(self, jobs: int | None, scheduler: str | None, publish: Publish) -> None:
        players, warn = [rival.player for rival in self.settings.rivals], self._watcher.warn
        self.target.prepare_search(self.settings.searched_knobs, self.settings.start)
        with closing(new_workers(self.target, players, jobs, scheduler, warn)) as workers:
            if self._row and not self._finished:
                warn(f"Resuming the study '{self.settings.name}'.")
            self._watcher.follow(self.settings, self.target)
            claim = patiently(self._store, self._claim, warn)
            Runner(self.settings, self.target, claim, workers, self._watcher).run(publish)

    def detach(self, jobs: int | None, scheduler: str | None) -> Path:
        """Store the study, and have another process resume it. Returns that process's log."""
        name, claim = self.settings.name, patiently(self._store, self._claim, self._watcher.warn)
        claim.write({}, claim.row.progress, "stopped")
        log = (self._store.path or Path("studies")).with_name(f"{file_stem(name)}.log")
        options = [
            f"--{flag}={value}" for flag, value in {"name": name, "jobs": jobs, "scheduler": scheduler}.items() if value
        ]
        # The URL goes by environment, where other users cannot read its password.
        environment = os.environ | {
            "TUNE_STORAGE": str(self._store.path or self._store.url.render_as_string(hide_password=False))
        }
        with log.open("ab") as output:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "tuning", "start", self.settings.target, *self.target.options, *options],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, start_new_session=True,
            )  # fmt: skip
        while child.poll() is None and not live_owner(self._store.row(name)):
            time.sleep(0.05)
        if child.returncode:
            raise RunError(f"The background run failed:\n{log.read_text(errors='replace')[-1000:]}")
        return log
