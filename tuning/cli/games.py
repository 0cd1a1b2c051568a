"""Commands for the built-in games themselves."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from params.errors import InputError, RunError, shown
from tuning.cli.common import AsJson, GameName, Storage, print_json, print_lines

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
    from sim.games import game_named
    from tuning.cli.serving import chosen_player, serve

    rules = game_named(game)
    player = rules.bot(chosen_player(rules, params, target, effort, storage), effort or "contest")
    if warm:
        rules.table(0).play([None, None])  # the referee's kernels too
    else:
        serve(player, watches_clock=effort is None)


def referee(
    game: GameName,
    first: Annotated[str, Option("-p1", metavar="CMD", help="The first player's command.")],
    second: Annotated[str, Option("-p2", metavar="CMD", help="The second player's command.")],
    data: Annotated[str | None, Option("-d", metavar="seed=N", help="The seed. [default: a random one]")] = None,
    log: Annotated[Path | None, Option("-l", "--log", help="Write the game there, for tune replay.")] = None,
    time_scale: Annotated[float, Option(min=0, help="Multiplies the time limits; 0 lifts them.")] = 1,
) -> None:
    """Play one game between two programs, in brutaltester's convention."""
    import random
    import re

    from params.files import is_empty_or, write_atomically
    from sim.contest.seats import refereed_game
    from sim.games import game_named
    from sim.process.program import Launch, owning_programs, split_command

    found = re.fullmatch(r"\s*seed\s*=\s*(-?\d{1,19})\s*", data or f"seed={random.randrange(2**31 - 1)}")
    if not found or not -(2**63) <= (seed := int(found[1])) < 2**63:
        raise InputError(f"-d cannot be {shown(data)}. Write -d seed=N, with a whole number that fits in 64 bits.")
    if log and not is_empty_or(log, lambda head: head.count("\n") <= 1 and '"errors": {"0"' in head):
        raise InputError(f"{log} is not an earlier log of one game, and -l would replace all of it. Name another file.")
    players = [Launch(split_command(command, Path.cwd())) for command in (first, second)]
    table = game_named(game).table(seed)
    with owning_programs():
        _, faults = refereed_game(table, players, time_scale)
    print_lines([*map(str, table.scores()), f"seed={seed}"])
    for fault in faults:
        print(fault.told(), file=sys.stderr)
    if log:
        errors = {str(seat): [fault.told() for fault in faults if fault.seat == seat] for seat in range(2)}
        arena_keys = {"scores": {str(seat): score for seat, score in enumerate(table.scores())}, "errors": errors}
        write_atomically(log, (json.dumps(table.record | arena_keys) + "\n").encode())


def replay(
    game: GameName,
    file: Annotated[Path, typer.Argument(help="JSON Lines, plain or gzipped.")],
    check: Annotated[
        bool, Option("--check", help="Play them through the engine; exit 1 at the first difference.")
    ] = False,
) -> None:
    """Show recorded games."""
    from sim.contest.recordings import expecting_a_game, read_records
    from sim.games import game_named

    rules, count = game_named(game), 0
    for line, record in read_records(file):
        count += 1
        with expecting_a_game(file, line):
            difference = next(rules.differences(record), None) if check else None
            frames = [] if check else rules.frames(record)
        if difference:
            raise RunError(f"{file}, line {line}, {difference}.")
        for frame in frames:
            print_lines([f"[{line}] {frame.caption}", *frame.lines, ""])
    if check:
        print(f"All {count:,} records of {file} match the engine.")


def bench(as_json: AsJson = False) -> None:
    """Measure the speed of the engines and bots, on one core, in CPU time."""
    from sim.games import GAMES

    print("Measuring. The first run also compiles.", file=sys.stderr)
    figures = {key: round(value, 1) for game in GAMES.values() for key, value in game.speeds().items()}
    if as_json:
        print_json(figures)
    else:
        print_lines(f"{key:32}{value:16,.0f}" for key, value in figures.items())
