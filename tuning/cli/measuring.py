"""Commands that measure strength outside a search."""

from pathlib import Path
from typing import Annotated

import typer

import tuning
from tuning.cli.common import (
    AsJson,
    Csv,
    Effort,
    Game,
    Jobs,
    Players,
    Referee,
    Scheduler,
    Seed,
    Speed,
    Storage,
    StudyName,
    TargetName,
    keywords,
    print_error,
    print_json,
    print_lines,
)

Option = typer.Option


def compare(
    target: Annotated[str, typer.Argument(metavar="[TARGET]", help="It may be left out if a set is a study.")],
    sets: Annotated[
        list[str],
        typer.Argument(
            metavar="SET SET [SET]...", help="default, tuned, a file, a study, git:REV, a source file or cmd:COMMAND."
        ),
    ],
    games: Annotated[int | None, Option(help="For each pair. With --sprt, the most to play. [default: 1000]")] = None,
    sprt: Annotated[bool, Option("--sprt", help="Play until a sequential test decides.")] = False,
    elo0: Annotated[float, Option(help="The test's null hypothesis, in logistic Elo.")] = 0,
    elo1: Annotated[float, Option(help="The test's alternative.")] = 10,
    set: Annotated[
        list[str] | None, Option("--set", metavar="K=V", help="Change a knob of the first set. Repeatable.")
    ] = None,
    effort: Effort = None,
    speed: Speed = None,
    seed: Seed = 0,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    csv: Csv = None,
    as_json: AsJson = False,
) -> None:
    """Is the first player better than the second? With three or more, rate them all."""
    options = keywords(locals(), "target", "sets")
    from tuning.display.measurements import result_lines

    def show(found: tuning.Comparison | tuning.Ratings) -> None:
        if as_json:
            print_json(found)
        else:
            print_lines(result_lines(found))

    show(tuning.compare(target, *sets, on_stop=show, **options))


def league(
    target: TargetName,
    joining: Annotated[
        list[str] | None, typer.Argument(metavar="[PLAYER]...", help="Those that join, named as for compare.")
    ] = None,
    name: Annotated[str | None, Option(help="The league's name. [default: the game's, or the target's]")] = None,
    games: Annotated[int | None, Option(help="To play now, in all.")] = None,
    time: Annotated[str | None, Option(help="To play for now, such as 10m.")] = None,
    effort: Effort = None,
    speed: Speed = None,
    seed: Seed = 0,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Rate players that join over time. Their games are kept."""
    options = keywords(locals(), "target", "joining")
    from tuning.display.measurements import ratings_lines

    try:
        found = tuning.league(target, *joining or [], **options)
    except KeyboardInterrupt:
        print_error("Interrupted. The games so far are kept.")
        raise
    if as_json:
        print_json(found)
    else:
        print_lines(ratings_lines(found))


def explain(
    study: StudyName,
    games: Annotated[int | None, Option(help="In all. [default: 600 a changed knob, and 3000 or more]")] = None,
    effort: Annotated[str | None, Option(help="The effort to play at. [default: that of the search]")] = None,
    speed: Annotated[float | None, Option(help="The speed to play at. [default: that of the search]")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Measure what undoing each change costs, and find the fewest changes that keep the gain."""
    found = tuning.explain(**keywords(locals()))
    from tuning.display.measurements import explanation_lines
    from tuning.store.database import Store

    if as_json:
        print_json(found)
    else:
        offer = (
            [f"To take only those: {Store(storage).command('export', study, '--minimal')}"]
            if found.minimal_against_start
            else []
        )
        print_lines([*explanation_lines(found), *offer])


def scan(
    target: TargetName,
    knob: Annotated[str, typer.Argument(help="The knob to move.")],
    values: Annotated[
        str | None, Option(help="Values to try, with commas between. [default: across the range]")
    ] = None,
    points: Annotated[int, Option(help="How many values to spread across the range.")] = 7,
    games: Annotated[int, Option(help="Games for each value.")] = 400,
    from_: Annotated[str, Option("--from", metavar="SET", help="The base set, which every value plays.")] = "default",
    set: Annotated[list[str] | None, Option("--set", metavar="K=V", help="Change the base set. Repeatable.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Its page. [default: scan-KNOB.html]")] = None,
    effort: Effort = None,
    speed: Speed = None,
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
    output = output or Path(f"scan-{knob.replace('/', '_')}.html")
    found = tuning.scan(**keywords(locals()))
    from tuning.display.measurements import scan_lines

    if as_json:
        print_json(found)
    else:
        print_lines(scan_lines(found))
    print_error(f"Wrote {output}.")
