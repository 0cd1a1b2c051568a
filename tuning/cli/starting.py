"""`tune start`."""

from typing import Annotated

import typer

import tuning
from tuning.cli.common import (
    AsJson,
    Game,
    Jobs,
    Players,
    Referee,
    Scheduler,
    Storage,
    keywords,
    print_error,
    print_json,
    print_lines,
)

Option = typer.Option
Texts = list[str] | None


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
