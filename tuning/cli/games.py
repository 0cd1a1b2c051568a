"""Commands for the built-in games themselves."""

import re
from pathlib import Path
from typing import Annotated

import typer

import tuning
from params.errors import InputError, shown
from tuning.cli.common import AsJson, GameName, Storage, keywords, print_error, print_json, print_lines

Option = typer.Option


def bot(
    game: GameName,
    params: Annotated[str, Option(metavar="SET", help="default, tuned, a file or a study.")] = "default",
    target: Annotated[str | None, Option(help="Which of the game's bots. [default: the one the set is for]")] = None,
    effort: Annotated[str | None, Option(help="Play at this effort, repeatably, instead of by the clock.")] = None,
    warm: Annotated[bool, Option("--warm", help="Compile, so that later runs start in time, and exit.")] = False,
    storage: Storage = None,
) -> None:
    """Play the contest's protocol on stdin and stdout."""
    tuning.bot(**keywords(locals()))


def referee(
    game: GameName,
    first: Annotated[str, Option("-p1", metavar="CMD", help="The first player's command.")],
    second: Annotated[str, Option("-p2", metavar="CMD", help="The second player's command.")],
    data: Annotated[str | None, Option("-d", metavar="seed=N", help="The seed. [default: a random one]")] = None,
    log: Annotated[Path | None, Option("-l", "--log", help="Write the game there, for tune replay.")] = None,
    time_scale: Annotated[float, Option(help="Multiplies the time limits; 0 lifts them.")] = 1,
) -> None:
    """Play one game between two programs, in brutaltester's convention."""
    seed = re.fullmatch(r"\s*seed\s*=\s*(-?\d{1,19})\s*", data or "")
    if data and not seed:
        raise InputError(f"-d cannot be {shown(data)}. Write -d seed=N, with a whole number that fits in 64 bits.")
    played = tuning.referee(game, first, second, seed=int(seed[1]) if seed else None, log=log, time_scale=time_scale)
    print_lines([*map(str, played.scores), f"seed={played.seed}"])
    for fault in played.faults:
        print_error(fault.told())


def replay(
    game: GameName,
    file: Annotated[Path, typer.Argument(help="JSON Lines, plain or gzipped.")],
    check: Annotated[
        bool, Option("--check", help="Play them through the engine; exit 1 at the first difference.")
    ] = False,
) -> None:
    """Show recorded games."""
    count = 0
    for line, frames in tuning.replay(game, file, check=check):
        count += 1
        for frame in frames:
            print_lines([f"[{line}] {frame.caption}", *frame.lines, ""])
    if check:
        print(f"All {count:,} records of {file} match the engine.")


def bench(as_json: AsJson = False) -> None:
    """Measure the speed of the engines and bots, on one core, in CPU time."""
    print_error("Measuring. The first run also compiles.")
    figures = tuning.bench()
    if as_json:
        print_json(figures)
    else:
        print_lines(f"{key:32}{value:16,.0f}" for key, value in figures.items())
