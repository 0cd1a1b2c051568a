"""What `tune start` does before any game: check everything, then make, resume or extend the study."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from params.errors import InputError, RunError
from params.files import file_stem
from sim.registry import load_target
from tuning.cli.progress import warn
from tuning.play.workers import Workers
from tuning.store.database import Store
from tuning.store.ownership import Claim, live_owner, refuse_if_running
from tuning.study.sets import SetResolver
from tuning.study.settings import Settings
from tuning.study.setup import Budget, drawn_up, planned_attempt, refuse_if_different


class Launcher:
    def __init__(
        self, store: Store, reference: str, name: str | None, given: dict[str, Any], budget: Budget, extend: bool
    ) -> None:
        """Raises for any mistake in the input, and changes nothing in the store."""
        self._store, self.target = store, load_target(reference, build=False)
        name = self.target.name if name is None else name
        self._row = store.row(name) if name in store.names() else None
        old = self._row and Settings.model_validate_json(self._row.settings)
        if self._row:
            refuse_if_running(self._row)  # before the build, which would replace the bot under it
        elif extend:
            store.row(name)
        self.target.build()
        self.settings = drawn_up(name, self.target, given, SetResolver(self.target, store), old)
        attempt = planned_attempt(self.target, self.settings.choices.effort, budget)
        finished = bool(self._row and self._row.state == "finished")
        if not old:
            self.settings.attempts = [attempt]
        else:
            refuse_if_different(old, self.settings, store.names())
            if extend and finished:
                if not budget.games and not budget.seconds:
                    budget = budget.as_much_as(old.attempts[-1])
                self.settings.attempts = [*old.attempts, planned_attempt(self.target, None, budget, old.attempts[-1])]
            elif extend and len(old.attempts) == 1:
                warn(f"The study '{name}' is not finished, so it resumes. Extend it afterwards.")
            elif attempt.arguments and all(attempt.arguments != each.arguments for each in old.attempts):
                warn(f"The study '{name}' keeps the budget it was started with. Only --extend adds to it.")
        self.has_work = extend or not finished

    def _claim(self) -> Claim:
        from tuning.store.trials import optuna_storage, stages_of

        self._store.create()
        if not self._row:
            storage = optuna_storage(self._store)
            with self._store.explaining():
                taken = stages_of(storage, self.settings.name)
            storage.engine.dispose()
            if taken and self.settings.name not in self._store.names():
                raise InputError(
                    f"{self._store.label} holds someone else's Optuna study '{taken[0]}'. Choose another --name."
                )
        return Claim(self._store, self.settings.name, self.settings.model_dump_json(), self._row)

    def _progress(self) -> dict[str, Any]:
        return json.loads(self._row.progress) if self._row else {}

    def run(self, workers: Workers) -> None:
        from tuning.study.runner import Runner

        with closing(workers):
            if self._row and self._row.state != "finished":
                warn(f"Resuming the study '{self.settings.name}'.")
            Runner(self.settings, self.target, self._store, self._claim(), workers, self._progress()).run()

    def detach(self, jobs: int | None, scheduler: str | None) -> Path:
        """Store the study, and have another process resume it. Returns that process's log."""
        name = self.settings.name
        self._claim().release("stopped", self._progress())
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
                [sys.executable, "-P", "-m", "tuning", "start", self.settings.target, *options],
                stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, start_new_session=True,
            )  # fmt: skip
        while child.poll() is None and not live_owner(self._store.row(name)):
            time.sleep(0.05)
        if child.returncode:
            raise RunError(f"The background run failed:\n{log.read_text(errors='replace')[-1000:]}")
        return log
