"""Commands that measure strength without a study."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from params.errors import InputError
from tuning.cli.common import (
    DEFAULT_STORAGE,
    AsJson,
    Effort,
    Jobs,
    Scheduler,
    Seed,
    Storage,
    TargetName,
    new_workers,
    opened_store,
    print_json,
    print_lines,
)

if TYPE_CHECKING:
    from params.schema import Values
    from sim.contract import Player, Target
    from tuning.play.arena import Arena

Option = typer.Option
Changes = Annotated[
    list[str] | None, Option("--set", metavar="K=V", help="Change a knob of the first set. Repeatable.")
]
MAX_GAMES = 10_000_000
FIXED_GAMES, SPRT_GAMES = 1000, 100_000


@contextmanager
def _arena(
    target: "Target", named: Sequence[tuple[str, "Player"]], games: int, jobs: int | None, scheduler: str | None
) -> Iterator["Arena"]:
    from tuning.cli.progress import Progress, warn
    from tuning.play.arena import Arena
    from tuning.play.faults import FaultLog, described

    progress, faults = Progress(), FaultLog(target, named)
    with closing(new_workers(target, (player for _, player in named), jobs, scheduler)) as workers:
        arena = Arena(target, workers, faults, progress.tick)
        try:
            progress.begin(target.preparation)
            arena.prepare()
            progress.begin("Playing", games)
            yield arena
        finally:
            progress.clear()
    for entry in faults.entries.values():
        warn(described(entry))


def _changed(target: "Target", values: "Values", changes: list[str] | None) -> "Values":
    from params.files import blaming

    with blaming("--set"):
        changed = values | dict(map(target.schema.assignment, changes or []))
        if changes:
            target.schema.check_order(target.schema.defaults() | changed)
    return changed


def compare(
    target: TargetName,
    first: Annotated[str, typer.Argument(metavar="SET", help="default, tuned, a file, a study, or cmd:COMMAND.")],
    second: Annotated[str, typer.Argument(metavar="SET")],
    games: Annotated[
        int | None, Option(min=1, max=MAX_GAMES, help="With --sprt, the most to play. [default: 1000]")
    ] = None,
    sprt: Annotated[bool, Option("--sprt", help="Play until a sequential test decides.")] = False,
    elo0: Annotated[float, Option(help="The test's null hypothesis.")] = 0,
    elo1: Annotated[float, Option(help="The test's alternative.")] = 10,
    changes: Changes = None,
    effort: Effort = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = DEFAULT_STORAGE,
    as_json: AsJson = False,
) -> None:
    """Is the first parameter set better than the second?"""
    from sim.contract import Player
    from sim.registry import load_target
    from tuning.judge.comparison import fixed_comparison, sequential_comparison
    from tuning.report.text import comparison_lines
    from tuning.study.sets import SetResolver

    loaded = load_target(target)
    effort = loaded.checked_effort(effort or loaded.plan.verdict_effort)
    if sprt and loaded.seats == 1:
        raise InputError("--sprt tests Elo, which a solo target does not have. Use --games.")
    if not -1000 <= elo0 < elo1 <= 1000:
        raise InputError("--elo0 must be below --elo1, and both within 1000 of zero.")
    with opened_store(storage) as store:
        one, other = map(SetResolver(loaded, store).player, (first, second))
    if changes and one.command:
        raise InputError("--set changes the first set, which here is a command. Put a parameter set first.")
    one = one if one.command else Player(_changed(loaded, one.values, changes))
    games = games or (SPRT_GAMES if sprt else FIXED_GAMES)
    with _arena(loaded, [(first, one), (second, other)], games, jobs, scheduler) as arena:
        if sprt:
            match = sequential_comparison(arena, one, other, effort, games, seed, elo0, elo1)
        else:
            match = fixed_comparison(arena, one, other, effort, games, seed)
    if as_json:
        print_json(match | {"faults": list(arena.faults.entries.values())})
    else:
        print_lines(comparison_lines(match))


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
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = DEFAULT_STORAGE,
    as_json: AsJson = False,
) -> None:
    """Measure strength along one knob, with error bars."""
    from params.files import blaming, write_atomically
    from sim.registry import load_target
    from tuning.cli.progress import warn
    from tuning.judge import comparison
    from tuning.report.charts import scan_chart
    from tuning.report.text import scan_lines
    from tuning.study.sets import SetResolver

    loaded = load_target(target)
    moved, effort = loaded.schema[knob], loaded.checked_effort(effort or loaded.plan.verdict_effort)
    with opened_store(storage) as store:
        base = _changed(loaded, SetResolver(loaded, store).values(origin), changes)
    with blaming("--values"):
        tried = (
            list(map(moved.parsed, values.split(","))) if values else comparison.scan_values(moved, points, base[knob])
        )
    sets = comparison.scan_sets(loaded.schema, base, moved, tried)
    with _arena(loaded, [], games * len(sets), jobs, scheduler) as arena:
        matches = comparison.scan(arena, base, sets, effort, games, seed)
    results = [{"value": value} | match for value, match in zip(tried, matches, strict=True)]
    if as_json:
        print_json({"knob": knob, "base": base[knob], "points": results})
    else:
        print_lines(scan_lines(knob, results))
    chart = output or Path(f"scan-{knob}.html")
    write_atomically(chart, scan_chart(knob, results, moved.log).to_html().encode())
    warn(f"Wrote {chart}.")
