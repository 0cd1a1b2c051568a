"""Stopping, renaming and deleting stored studies."""

import time
from collections.abc import Callable

from params.errors import InputError, RunError
from tuning.api.arguments import PathLike, opened_store
from tuning.display.progress import warn
from tuning.records.journal import WAITING
from tuning.store.ownership import live_owner, refuse_if_running, request_stop
from tuning.study.queue import serve, serve_in_background, waiting
from tuning.study.setup import checked_name

STOP_SECONDS = 30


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
