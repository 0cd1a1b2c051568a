"""`tuning.start`, which is also `tune start`."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Unpack

from params.errors import InputError
from params.files import blaming
from sim.config import seconds_in
from tuning.api.arguments import (
    Assignments,
    KnobsLike,
    MatchKeys,
    PathLike,
    SetLike,
    TargetLike,
    assignments,
    checking_numbers,
    listed,
    opened_store,
    opened_target,
    set_text,
)
from tuning.api.result import Result
from tuning.display.dashboard import publish
from tuning.display.progress import Progress
from tuning.study.budget import Budget
from tuning.study.launcher import Launcher


@checking_numbers
def start(
    target: TargetLike,
    knobs: KnobsLike | None = None,
    *,
    name: str | None = None,
    games: int | None = None,
    time: str | float | None = None,
    confirm_games: int | None = None,
    confirm_effort: str | None = None,
    effort: str | None = None,
    seed: int | None = None,
    sampler: str | None = None,
    only: str | Sequence[str] | None = None,
    set: Assignments | None = None,
    range: Mapping[str, tuple[float, float]] | Sequence[str] | None = None,
    from_: SetLike | None = None,
    against: SetLike | Sequence[SetLike] | None = None,
    extend: bool = False,
    detach: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Result:
    """Search, then judge. The same call again resumes the study, or returns its result.

    `target` is any TARGET of the command line, or a game: `play(seats, seed)` returns a score a seat. A game needs
    `knobs`, as in the `[params]` of a tune.toml, and takes the keys of `[match]` as keywords. The other keywords are
    the options of `tune start`; `quiet` leaves out the progress on stderr.

    Raises:
        InputError: For a mistake in the arguments. Nothing was stored.
        RunError: If the games could not be played or stored.
        KeyboardInterrupt: After the study has stopped cleanly.
    """
    with blaming("--time"):
        budget = Budget(games, None if time is None else seconds_in(time), confirm_games, confirm_effort)
    if detach and callable(target):
        raise InputError("A function lives in this process, so its study cannot be detached. Name it in a tune.toml.")
    rivals = against if isinstance(against, Sequence) and not isinstance(against, str) else [against] if against else []
    choices = {
        "seed": seed,
        "sampler": sampler,
        "effort": effort,
        "origin": None if from_ is None else set_text(from_),
        "only": listed(only),
        "held": assignments(set),
        "ranges": [f"{key}={low}:{high}" for key, (low, high) in range.items()]
        if isinstance(range, Mapping)
        else listed(range),
        "against": list(map(set_text, rivals)),
    }
    given = {key: value for key, value in choices.items() if value not in (None, [])}
    with (
        opened_store(storage) as store,
        opened_target(target, knobs, match) as loaded,
        closing(Progress(quiet)) as progress,
    ):
        launcher = Launcher(store, loaded, name, given, budget, extend, progress)
        if launcher.has_work and detach:
            log = launcher.detach(jobs, scheduler)
            status = store.command("status", launcher.settings.name)
            progress.warn(f"Running in the background, with its output in {log}. To see how far it is: {status}")
        elif launcher.has_work:
            launcher.run(jobs, scheduler, publish)
        return Result(store, launcher.settings.name)
