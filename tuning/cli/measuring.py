"""Commands that measure strength outside a search."""

from pathlib import Path
from typing import Annotated

import typer

from tuning.cli.common import (
    AsJson,
    Effort,
    Game,
    Jobs,
    Players,
    Referee,
    Scheduler,
    Seed,
    Storage,
    StudyName,
    TargetName,
    opened_store,
    opened_target,
    print_json,
    print_lines,
)

Option = typer.Option
MAX_GAMES = 10_000_000


def compare(
    target: TargetName,
    sets: Annotated[
        list[str], typer.Argument(metavar="SET SET [SET]...", help="default, tuned, a file, a study, or cmd:COMMAND.")
    ],
    games: Annotated[
        int | None, Option(min=1, max=MAX_GAMES, help="For each pair. With --sprt, the most to play. [default: 1000]")
    ] = None,
    sprt: Annotated[bool, Option("--sprt", help="Play until a sequential test decides.")] = False,
    elo0: Annotated[float, Option(help="The test's null hypothesis, in logistic Elo.")] = 0,
    elo1: Annotated[float, Option(help="The test's alternative.")] = 10,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="K=V", help="Change a knob of the first set. Repeatable.")
    ] = None,
    effort: Effort = None,
    seed: Seed = 0,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Is the first parameter set better than the second? With three or more, rate them all."""
    from tuning.api import measuring
    from tuning.display.text import comparison_lines, ratings_lines
    from tuning.judge.results import Ratings

    found = measuring.compare(
        target, *sets, games=games, sprt=sprt, elo0=elo0, elo1=elo1, set=changes, effort=effort, seed=seed, jobs=jobs,
        scheduler=scheduler, storage=storage, game=game, referee=referee, players=players,
    )  # fmt: skip
    if as_json:
        print_json(found)
    else:
        print_lines(ratings_lines(found) if isinstance(found, Ratings) else comparison_lines(found))


def explain(
    study: StudyName,
    games: Annotated[
        int | None, Option(min=1, max=MAX_GAMES, help="In all. [default: 600 a changed knob, and 3000 or more]")
    ] = None,
    effort: Annotated[str | None, Option(help="The effort to play at. [default: that of the search]")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Measure what undoing each change costs, and find the fewest changes that keep the gain."""
    from tuning.api import explaining
    from tuning.display.text import explanation_lines

    with opened_store(storage) as store:
        found = explaining.explain(store, study, games, effort, seed, jobs, scheduler)
    if as_json:
        print_json(found)
    else:
        offer = [f"To take only those: {store.command('export', study, '--minimal')}"] * bool(
            found.minimal_against_start
        )
        print_lines([*explanation_lines(found), *offer])


def scan(
    target: TargetName,
    knob: Annotated[str, typer.Argument(help="The knob to move.")],
    values: Annotated[
        str | None, Option(help="Values to try, with commas between. [default: across the range]")
    ] = None,
    points: Annotated[int, Option(min=2, max=200, help="How many values to spread across the range.")] = 7,
    games: Annotated[int, Option(min=1, max=MAX_GAMES, help="Games for each value.")] = 400,
    origin: Annotated[str, Option("--from", metavar="SET", help="The base set, which every value plays.")] = "default",
    changes: Annotated[
        list[str] | None, Option("--set", metavar="K=V", help="Change the base set. Repeatable.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The chart. [default: scan-KNOB.html]")] = None,
    effort: Effort = None,
    seed: Seed = 0,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Measure strength along one knob, with error bars."""
    from params.files import write_atomically
    from tuning.api import measuring
    from tuning.api.outputs import check_output, is_page
    from tuning.display.charts import scan_chart
    from tuning.display.progress import warn
    from tuning.display.text import scan_lines

    with opened_target(target, game, referee, players) as loaded:
        moved = loaded.schema[knob]
        chart = output or Path(f"scan-{knob.replace('/', '_')}.html")
        with opened_store(storage) as store:
            check_output(chart, is_page, store, loaded.files())
        base, found = measuring.scan(
            loaded, moved, values, points, origin, changes or [], effort, games, seed, jobs, scheduler, storage
        )
    if as_json:
        print_json({"knob": knob, "base": base, "points": found})
    else:
        print_lines(scan_lines(knob, found))
    write_atomically(chart, scan_chart(knob, found, moved.log).to_html().encode())
    warn(f"Wrote {chart}.")
