"""Stopping, deleting and serving stored studies."""

import time
from collections.abc import Callable

from params.errors import InputError, RunError
from tuning.api.arguments import PathLike, checking_numbers, opened_store
from tuning.display.progress import warn
from tuning.store.ownership import live_owner, refuse_if_running, request_stop

STOP_SECONDS = 30


def stop(study: str, *, storage: PathLike | None = None) -> bool:
    """Stop a study cleanly, wherever it runs. Returns whether it was running."""
    with opened_store(storage) as store:
        owner = live_owner(store.row(study))
        if not owner:
            return False
        request_stop(store, study)
        deadline = time.monotonic() + STOP_SECONDS
        while live_owner(store.row(study)):
            if time.monotonic() > deadline:
                raise RunError(f"The study '{study}' has not stopped yet. It is safe to kill {owner}.")
            time.sleep(0.1)
    return True


def delete(study: str, *, storage: PathLike | None = None, confirm: Callable[[], bool] = lambda: True) -> None:
    """Delete a study with all its stages. `confirm` is asked once it is known that it can be."""
    from tuning.store.trials import delete_study

    with opened_store(storage) as store:
        refuse_if_running(store.row(study))
        store.refuse_if_read_only()
        if not confirm():
            raise InputError("Nothing was deleted. Answer y, or add --yes.")
        refuse_if_running(store.row(study))
        delete_study(store, study)


@checking_numbers
def dashboard(*, port: int = 8080, host: str = "127.0.0.1", storage: PathLike | None = None) -> None:
    """Serve optuna-dashboard for the store, until it is interrupted."""
    import optuna_dashboard

    from tuning.mirror.trials import show_missing_results
    from tuning.store.trials import optuna_storage

    with opened_store(storage) as store:
        if not store.exists:
            warn(f"There are no studies in {store.label} yet. They will show as they start.")
            store.create()
        if not store.read_only:
            show_missing_results(store)
        try:
            optuna_dashboard.run_server(optuna_storage(store), host, port)
        except OSError as error:
            raise RunError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
    raise KeyboardInterrupt  # the server returns only because it swallowed one
