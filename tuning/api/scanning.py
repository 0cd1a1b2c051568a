"""`tuning.scan`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from params.errors import InputError, blaming
from params.files import write_atomically
from params.schema import Knob, Value
from sim.contract import Player
from tuning.api.arguments import (
    Assignments,
    KnobsLike,
    MatchKeys,
    PathLike,
    SetLike,
    TargetLike,
    assigned,
    checking_numbers,
    named_set,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.api.outputs import check_output, is_page
from tuning.display.progress import Progress
from tuning.judge import comparison
from tuning.judge.results import Scan
from tuning.records.commands import set_in_words
from tuning.records.settings import set_name
from tuning.study.sets import SetResolver, check_players, seated


@checking_numbers
def scan(
    target: TargetLike,
    knob: str,
    *,
    knobs: KnobsLike | None = None,
    values: str | Sequence[Value] | None = None,
    points: int = 7,
    games: int = 400,
    from_: SetLike = "default",
    set: Assignments | None = None,
    output: PathLike | None = None,
    effort: str | None = None,
    speed: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Scan:
    """Play each value of one knob against the base set, on the same seeds. `output` is a file for its page."""
    progress = Progress(quiet)
    with opened_store(storage) as store, opened_target(target, knobs, match, quiet) as loaded:
        moved = loaded.schema[knob]
        effort = loaded.at_speed(effort or loaded.plan.verdict_effort, speed)
        if output:
            check_output(Path(output), is_page, store, loaded.files())
        if knob in loaded.effort_values(effort):
            raise InputError(
                f"The effort '{effort}' sets {knob}, so no game would see another value. "
                "Take it out of that effort's set."
            )
        origin = SetResolver(loaded, store, progress.warn).values(named_set(from_))
        changes = assigned(loaded.schema, set)
        base = seated(loaded, Player(origin), "", effort, changes, progress.warn).values
        sets = comparison.scan_sets(loaded.schema, base, moved, _tried(moved, values, points, base[knob]))
        check_players(loaded, list(map(Player, sets)), progress.warn)
        with opened_arena(loaded, [], games * len(sets), jobs, scheduler, progress) as arena:
            found = comparison.scan(arena, base, knob, sets, effort, games, seed)
    result = Scan(
        target=loaded.name,
        knob=knob,
        base=base[knob],
        base_set=set_in_words(set_name(named_set(from_)), changes),
        points=found,
        top_effort=loaded.at_speed(loaded.efforts[-1], 1),
        faults=list(arena.faults.counts.values()),
    )
    if output:
        from tuning.display.page import scan_page

        write_atomically(Path(output), scan_page(result).encode())
    return result


def _tried(knob: Knob, values: str | Sequence[Value] | None, points: int, base: Value) -> list[Value]:
    with blaming("--values"):
        if not values:
            return comparison.scan_values(knob, points, base)
        return list(map(knob.parsed, values.split(","))) if isinstance(values, str) else list(map(knob.checked, values))
