"""Commands that start, read or manage studies."""

import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

import tuning
from params.errors import InputError, printable
from tuning.cli.common import (
    AsJson,
    Csv,
    Game,
    Jobs,
    Output,
    Players,
    Referee,
    Scheduler,
    Storage,
    StudyName,
    keywords,
    print_error,
    print_json,
    print_lines,
)

Option = typer.Option
Texts = list[str] | None
WATCH_SECONDS = 2


def start(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="A built-in, a marked source file, a tune.toml, or a study.")
    ],
    name: Annotated[str | None, Option(help="The study's name. [default: the target's]")] = None,
    games: Annotated[int | None, Option(help="The search's budget in games.")] = None,
    time: Annotated[str | None, Option(help="The search's budget in time, such as 10m, without compiling.")] = None,
    confirm_games: Annotated[int | None, Option(help="Games for the verdict, or for an open one to go on to.")] = None,
    confirm_effort: Annotated[str | None, Option(help="The effort of the verdict.")] = None,
    confirm_speed: Annotated[float | None, Option(help="The speed of the verdict. [default: 1, real time]")] = None,
    speed: Annotated[float | None, Option(help="Search at this one speed. [default: planned for the budget]")] = None,
    effort: Annotated[str | None, Option(help="Search at this one effort. [default: planned for the budget]")] = None,
    seed: Annotated[int | None, Option(help="Chooses the candidates and games. [default: 0]")] = None,
    sampler: Annotated[str | None, Option(help="mirrored (the default), spsa, tpe, cmaes or random.")] = None,
    only: Annotated[Texts, Option(metavar="GLOB", help="Search only these knobs. Repeatable.")] = None,
    set: Annotated[Texts, Option("--set", metavar="K=V", help="Hold a knob at a value. Repeatable.")] = None,
    range: Annotated[Texts, Option("--range", metavar="K=MIN:MAX", help="Narrow a knob's range. Repeatable.")] = None,
    from_: Annotated[str | None, Option("--from", metavar="SET", help="Start from tuned, a file or a study.")] = None,
    after: Annotated[str | None, Option(metavar="STUDY", help="Use its games, for the bot as it is now.")] = None,
    against: Annotated[Texts, Option(metavar="SET[@WEIGHT]", help="An opponent, or cmd:COMMAND. Repeatable.")] = None,
    extend: Annotated[bool, Option("--extend", help="Add budget to a finished study and judge it again.")] = False,
    detach: Annotated[bool, Option("--detach", help="Run in the background.")] = False,
    queue: Annotated[bool, Option("--queue", help="Run in the background, after those queued before it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Time a few games, print the plan, and store nothing.")] = False,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Search, then judge. The same command again resumes, or reprints the result."""
    try:
        result = tuning.start(**keywords(locals()))
    except KeyboardInterrupt:
        print_error("Interrupted. The same command resumes.")
        raise
    if as_json:
        print_json(result.summary)
    elif not isinstance(result, tuning.Result):
        print_lines([repr(result)])
    elif result.state not in ("running", "queued"):
        print_lines([repr(result), "", *result.next_steps])


def status(
    study: Annotated[str | None, typer.Argument(help="A study's name. [default: all of them]")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it while anything is running.")] = False,
    storage: Storage = None,
    csv: Csv = None,
    search_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each search game.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show progress and verdicts."""
    from tuning.display.studies import overview_lines
    from tuning.store.database import Store
    from tuning.study.queue import is_served

    if (csv or search_csv) and study is None:
        raise InputError(f"{'--csv' if csv else '--search-csv'} writes one study's games. Name the study.")
    while True:
        found = tuning.studies(storage=storage) if study is None else [tuning.load(study, storage=storage)]
        states = {each.state for each in found}
        is_last = not watch or states.isdisjoint(("running", "queued"))
        if not as_json:
            if watch and sys.stdout.isatty():
                print("\x1b[H\x1b[2J", end="")
            with closing(Store(storage)) as store:
                stored = [each.stored for each in found]
                print_lines(overview_lines(stored, store) if study is None else [repr(found[0])])
                if "queued" in states and not is_served(store):
                    print_error(f"If the queue has stopped, as after a restart, go on with: {store.command('queue')}")
            sys.stdout.flush()
        elif is_last:
            print_json([each.summary for each in found] if study is None else found[0].summary)
        if is_last:
            break
        time.sleep(WATCH_SECONDS)
    if csv:
        found[0].to_csv(csv)
    if search_csv:
        found[0].to_search_csv(search_csv)


def dashboard(
    port: Annotated[int, typer.Option()] = 8080,
    host: Annotated[str, typer.Option(help="The dashboard has no login, so think before changing this.")] = "127.0.0.1",
    storage: Storage = None,
) -> None:
    """Serve each study's page, and optuna-dashboard."""
    tuning.dashboard(**keywords(locals()))


def report(study: StudyName, output: Output = None, storage: Storage = None) -> None:
    """Write a study as one HTML page, STUDY.html unless -o says otherwise."""
    print(tuning.report(**keywords(locals())))


def stop(study: StudyName, storage: Storage = None) -> None:
    """Stop a running study cleanly, or take one out of the queue. `tune start` resumes it."""
    was_running = tuning.stop(study, storage=storage)
    print(f"Stopped the study '{study}'." if was_running else f"The study '{study}' is not running.")


def queue(
    wait: Annotated[bool, typer.Option("--wait", help="Return only once its studies have ended.")] = False,
    storage: Storage = None,
) -> None:
    """Go on with the queued studies, as after a restart of the machine."""
    names = tuning.queue(wait=wait, storage=storage)
    print_lines([f"{'Ended' if wait else 'Running in turn'}: {', '.join(names)}." if names else "The queue is empty."])


def rename(
    study: StudyName, name: Annotated[str, typer.Argument(help="Its new name.")], storage: Storage = None
) -> None:
    """Give a study another name."""
    tuning.rename(study, name, storage=storage)
    print(f"Renamed the study '{study}' to '{name}'.")


def delete(
    study: StudyName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    storage: Storage = None,
) -> None:
    """Delete a study with all its games."""

    def ask() -> bool:
        print(f"Delete the study '{study}' and all its results? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    tuning.delete(study, storage=storage, confirm=lambda: yes or ask())
    print(f"Deleted the study '{study}'.")


def export(
    study: StudyName,
    output: Output = None,
    format: Annotated[
        str, typer.Option(help="json, toml, env, sh, cpp, rust, java, python, spsa, fishtest or submission.")
    ] = "json",
    into: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Put the values into this marked source, or JSON configuration. Repeatable."),
    ] = None,
    target: Annotated[str | None, typer.Option(help="For tuned or default in place of a study: whose.")] = None,
    minimal: Annotated[
        bool, typer.Option("--minimal", help="Only the changes that tune explain found to matter.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Export even a worse or unjudged result, or into a file that has changed.")
    ] = False,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Write the recommended values. The verdict goes to stderr."""
    if as_json and format != "json":
        raise InputError("--json and --format each decide what is written. Give one of them.")
    text = tuning.export(**keywords(locals()))
    if output:
        print_error(f"Wrote {output}.")
    else:
        print(printable(text) if into else text, end="")
