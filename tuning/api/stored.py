"""Stored studies as Python users hold them: reading, stopping, renaming and deleting."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from params.errors import InputError, RunError
from params.files import write_atomically
from params.schema import Values
from tuning.api.arguments import PathLike, check_output, check_table, opened_store
from tuning.display.progress import warn
from tuning.display.spreadsheet import game_table, input_table, is_game_table
from tuning.display.studies import next_steps, study_lines
from tuning.judge.results import Verdict
from tuning.records.journal import WAITING, input_rows_key
from tuning.records.log import round_key
from tuning.records.summary import StoredStudy, Summary
from tuning.store.database import Store
from tuning.store.ownership import live_owner, refuse_if_running, request_stop
from tuning.study.queue import serve, serve_in_background, waiting
from tuning.study.setup import checked_name

if TYPE_CHECKING:
    from optuna import Study

STOP_SECONDS = 30


class Result:
    """A study as it stood when it was read."""

    def __init__(self, store: Store, name: str) -> None:
        self.stored = StoredStudy.read(store, name)
        self._store = store

    @property
    def next_steps(self) -> list[str]:
        """Commands, as `tune start` suggests them."""
        return next_steps(self.stored, self._store)

    @property
    def state(self) -> str:
        return self.stored.state

    @property
    def summary(self) -> Summary:
        """Everything that `tune status --json` prints."""
        return self.stored.summary

    @property
    def name(self) -> str:
        return self.stored.settings.name

    @property
    def params(self) -> Values:
        """The recommended values, held knobs included."""
        return dict(self.stored.params)

    @property
    def verdict(self) -> Verdict | None:
        """None until the study has been judged."""
        return self.stored.verdict

    @property
    def study(self) -> "Study":
        """Its view in Optuna. That is made anew as the study goes on, so ask again after it has."""
        import optuna

        from tuning.display.optuna_view import sync_if_behind
        from tuning.store.optuna_studies import optuna_storage

        store = Store(self._store.location)
        sync_if_behind(store, self.name, leaves_earlier=True)
        return optuna.load_study(study_name=self.name, storage=optuna_storage(store))

    def to_csv(self, output: PathLike) -> None:
        """For one player: write the verdict's scores, with a row for each input and side."""
        with opened_store(self._store.location) as store:
            study = StoredStudy.read(store, self.name, whole=True)
            check_table(Path(output), study.settings.seats, store, study.settings.files)
        kept = study.journal.read(input_rows_key(len(study.judgements)))
        if not kept:
            raise InputError(
                f"The study '{self.name}' has no verdict with a score for each input. "
                f"Play them now: {store.command('compare', self.name, 'default', '--csv', os.fspath(output))}"
            )
        write_atomically(Path(output), input_table(kept.rows))

    def to_search_csv(self, output: PathLike) -> None:
        """Write the search's games, with a row for each."""
        settings, stages = self.stored.settings, self.stored.stages
        if stages and not stages[-1].rounds_asked:
            raise InputError(f"The study '{self.name}' was searched by an earlier release, which kept no games.")
        with opened_store(self._store.location) as store:
            check_output(Path(output), is_game_table, store, settings.files, flag="--search-csv")
            numbers = range(stages[-1].rounds_asked if stages else 0)
            rounds = filter(None, (store.document(self.name, round_key(number)) for number in numbers))
            write_atomically(Path(output), game_table(settings, rounds))

    def __repr__(self) -> str:
        return "\n".join(study_lines(self.stored))

    def _repr_html_(self) -> str:
        from tuning.display.page import notebook_html

        return notebook_html(self.stored)


def load(study: str, *, storage: PathLike | None = None) -> Result:
    """A stored study, finished or not, however it was started."""
    with opened_store(storage) as store:
        return Result(store, study)


def studies(*, storage: PathLike | None = None) -> list[Result]:
    """Every study in the store."""
    with opened_store(storage) as store:
        return [Result(store, name) for name in store.names()]


def stop(study: str, *, storage: PathLike | None = None) -> bool:
    """Stop a study cleanly, wherever it runs, or take it out of the queue. Returns whether it was running or queued."""
    with opened_store(storage) as store:
        was_queued = study in waiting(store)
        if was_queued:
            store.forget(study, WAITING)
        owner = live_owner(store.row(study))
        if not owner:
            return was_queued
        request_stop(store, study)
        deadline = time.monotonic() + STOP_SECONDS
        while live_owner(store.row(study)):
            if time.monotonic() > deadline:
                raise RunError(f"The study '{study}' has not stopped yet. It is safe to kill {owner}.")
            time.sleep(0.1)
    return True


def queue(*, wait: bool = False, storage: PathLike | None = None) -> list[str]:
    """Go on with the queue, as after a restart, and return its studies. With `wait`, return once they have ended."""
    with opened_store(storage) as store:
        names = list(waiting(store))
        if wait:
            serve(store, warn)
        elif names:
            serve_in_background(store, warn)
    return names


def rename(study: str, name: str, *, storage: PathLike | None = None) -> None:
    """Give a study another name, which those that started from it then use too."""
    from tuning.store.optuna_studies import is_in_optuna, rename_study

    with opened_store(storage) as store:
        refuse_if_running(store.row(study))
        store.refuse_if_read_only()
        if checked_name(name) in store.names() or is_in_optuna(store, name):
            raise InputError(f"{store.label} already has a study '{name}'. Choose another name.")
        rename_study(store, study, name)


def delete(study: str, *, storage: PathLike | None = None, confirm: Callable[[], bool] = lambda: True) -> None:
    """Delete a study with all its games. `confirm` is asked once it is known that it can be."""
    from tuning.store.optuna_studies import delete_study

    with opened_store(storage) as store:
        refuse_if_running(store.row(study))
        store.refuse_if_read_only()
        if not confirm():
            raise InputError("Nothing was deleted. Answer y, or add --yes.")
        refuse_if_running(store.row(study))
        delete_study(store, study)
