"""Commands that read or manage stored studies."""

import sys
import time
from typing import Annotated

import typer

from params.errors import InputError, RunError
from tuning.cli.common import AsJson, Storage, StudyName, opened_store, print_json, print_lines
from tuning.cli.exporting import Output

WATCH_SECONDS = 2
STOP_SECONDS = 30


def status(
    study: Annotated[str | None, typer.Argument(help="A study's name. [default: all of them]")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it while anything is running.")] = False,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Show progress and verdicts."""
    from tuning.display.text import overview_lines, study_lines
    from tuning.study.summary import StoredStudy

    with opened_store(storage) as store:
        while True:
            found = [StoredStudy.read(store, name) for name in (store.names() if study is None else [study])]
            summaries = [each.summary for each in found]
            last = not watch or all(summary.state != "running" for summary in summaries)
            if not as_json:
                if watch and sys.stdout.isatty():
                    print("\x1b[H\x1b[2J", end="")
                print_lines(overview_lines(summaries, store) if study is None else study_lines(found[0]))
                sys.stdout.flush()
            elif last:
                print_json(summaries if study is None else summaries[0])
            if last:
                return
            time.sleep(WATCH_SECONDS)


def dashboard(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8080,
    host: Annotated[str, typer.Option(help="The dashboard has no login, so think before changing this.")] = "127.0.0.1",
    storage: Storage = None,
) -> None:
    """Serve optuna-dashboard for the store."""
    import optuna_dashboard

    from tuning.display.dashboard import publish
    from tuning.store.trials import optuna_storage
    from tuning.study.mirror import show_missing_results

    with opened_store(storage) as store:
        if not store.exists:
            print(f"There are no studies in {store.label} yet. They will show as they start.", file=sys.stderr)
            store.create()
        if not store.read_only:
            show_missing_results(store, publish)
        try:
            optuna_dashboard.run_server(optuna_storage(store), host, port)
        except OSError as error:
            raise RunError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
    raise KeyboardInterrupt  # the server returns only because it swallowed one


def report(study: StudyName, output: Output = None, storage: Storage = None) -> None:
    """Write a study as one HTML page, STUDY.html unless -o says otherwise."""
    from tuning.api import exporting

    print(exporting.report(study, output=output, storage=storage))


def stop(study: StudyName, storage: Storage = None) -> None:
    """Stop a running study cleanly. `tune start` resumes it."""
    from tuning.store.ownership import live_owner, request_stop

    with opened_store(storage) as store:
        if not live_owner(store.row(study)):
            print(f"The study '{study}' is not running.")
            return
        request_stop(store, study)
        deadline = time.monotonic() + STOP_SECONDS
        while owner := live_owner(store.row(study)):
            if time.monotonic() > deadline:
                raise RunError(f"The study '{study}' has not stopped yet. It is safe to kill {owner}.")
            time.sleep(0.1)
    print(f"Stopped the study '{study}'.")


def delete(
    study: StudyName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    storage: Storage = None,
) -> None:
    """Delete a study with all its stages."""
    from tuning.store.ownership import refuse_if_running
    from tuning.store.trials import delete_study

    with opened_store(storage) as store:
        refuse_if_running(store.row(study))
        store.refuse_if_read_only()
        if not yes:
            print(f"Delete the study '{study}' and all its results? [y/N] ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise InputError("Nothing was deleted. Answer y, or add --yes.")
            refuse_if_running(store.row(study))
        delete_study(store, study)
    print(f"Deleted the study '{study}'.")
