"""Commands for describing, setting up and trying a target."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import tuning
from params.errors import RunError, printable
from tuning.cli.common import (
    AsJson,
    Effort,
    Game,
    Jobs,
    Players,
    Referee,
    Speed,
    Storage,
    TargetName,
    keywords,
    print_json,
    print_lines,
)


def params(
    target: TargetName, game: Game = None, referee: Referee = None, players: Players = None, as_json: AsJson = False
) -> None:
    """Show a target's knobs and efforts."""
    knobs = tuning.params(**keywords(locals()))
    from tuning.display.text import schema_lines

    if as_json:
        print_json(list(knobs))
    else:
        print_lines([*schema_lines(knobs.schema), "", f"Efforts, cheapest first: {', '.join(knobs.efforts)}"])


def init(
    from_: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            help="Marked source, a UCI engine, weights, SPSA text, or an arena's or pahcer's file. Repeatable.",
        ),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("tune.toml"),
    force: Annotated[
        bool, typer.Option("--force", help="Replace the file if it exists. With --from, only its knobs are.")
    ] = False,
) -> None:
    """Write a commented tune.toml."""
    notes = tuning.init(**keywords(locals()))
    print_lines(
        [f"Wrote {output}.", *notes, f"Edit its [match] and [bot], then: tune check {shlex.quote(str(output))}"]
    )


def check(
    target: TargetName, game: Game = None, referee: Referee = None, players: Players = None, jobs: Jobs = None
) -> None:
    """Build a target, play a few games, and say what is wrong with it."""
    tuning.check(**keywords(locals()), on_finding=lambda finding: print(printable(str(finding)), flush=True))


def play(
    target: TargetName,
    seats: Annotated[
        list[str],
        typer.Option("--seat", metavar="SET", help="A set, git:REV, a source file or cmd:COMMAND. One a seat."),
    ],
    seed: Annotated[int, typer.Option(help="The game's own seed.")] = 0,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every line, stderr and each turn's time.")
    ] = None,
    effort: Effort = None,
    speed: Speed = None,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    storage: Storage = None,
) -> None:
    """Play one game and print the scores. Fault messages give this command, to repeat a game."""
    played = tuning.play(target, *seats, **keywords(locals(), "target", "seats"))
    from tuning.playing.logs import score_text

    print_lines(map(score_text, played.scores))
    if played.faults:
        raise RunError("\n".join(fault.told() for fault in played.faults))
