"""Commands that read or manage stored studies."""

import sys
import time
from contextlib import closing
from typing import Annotated

import typer

import tuning
from tuning.cli.common import AsJson, Output, Storage, StudyName, keywords, print_json, print_lines

WATCH_SECONDS = 2


def status(
    study: Annotated[str | None, typer.Argument(help="A study's name. [default: all of them]")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it while anything is running.")] = False,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Show progress and verdicts."""
    from tuning.display.text import overview_lines
    from tuning.store.database import Store

    while True:
        found = tuning.studies(storage=storage) if study is None else [tuning.load(study, storage=storage)]
        summaries = [each.summary for each in found]
        is_last = not watch or all(summary.state != "running" for summary in summaries)
        if not as_json:
            if watch and sys.stdout.isatty():
                print("\x1b[H\x1b[2J", end="")
            with closing(Store(storage)) as store:
                print_lines(overview_lines(summaries, store) if study is None else [repr(found[0])])
            sys.stdout.flush()
        elif is_last:
            print_json(summaries if study is None else summaries[0])
        if is_last:
            return
        time.sleep(WATCH_SECONDS)


def dashboard(
    port: Annotated[int, typer.Option()] = 8080,
    host: Annotated[str, typer.Option(help="The dashboard has no login, so think before changing this.")] = "127.0.0.1",
    storage: Storage = None,
) -> None:
    """Serve optuna-dashboard for the store."""
    tuning.dashboard(**keywords(locals()))


def report(study: StudyName, output: Output = None, storage: Storage = None) -> None:
    """Write a study as one HTML page, STUDY.html unless -o says otherwise."""
    print(tuning.report(**keywords(locals())))


def stop(study: StudyName, storage: Storage = None) -> None:
    """Stop a running study cleanly. `tune start` resumes it."""
    was_running = tuning.stop(study, storage=storage)
    print(f"Stopped the study '{study}'." if was_running else f"The study '{study}' is not running.")


def delete(
    study: StudyName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    storage: Storage = None,
) -> None:
    """Delete a study with all its stages."""

    def ask() -> bool:
        print(f"Delete the study '{study}' and all its results? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    tuning.delete(study, storage=storage, confirm=lambda: yes or ask())
    print(f"Deleted the study '{study}'.")
