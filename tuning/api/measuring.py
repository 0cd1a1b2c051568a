"""`tuning.explain` and `tuning.scan`: what single knobs are worth."""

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
    check_output,
    checking_numbers,
    is_page,
    match_keys,
    named_set,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.display.progress import Progress
from tuning.judge import comparison
from tuning.judge.explanation import Explainer
from tuning.judge.results import Explanation, Scan
from tuning.playing.faults import START, Culprit
from tuning.records.commands import set_in_words
from tuning.records.journal import Effect, explanation_key, judgement_key
from tuning.records.settings import set_name
from tuning.records.summary import StoredStudy
from tuning.store.database import Store, StudyRow
from tuning.store.ownership import Claim, refuse_if_running
from tuning.study.edits import changed_parts
from tuning.study.sets import SetResolver, check_players, seated

GAMES_PER_KNOB, FEWEST_GAMES = 600, 3000


@checking_numbers
def explain(
    study: str,
    target: TargetLike | None = None,
    knobs: KnobsLike | None = None,
    *,
    games: int | None = None,
    effort: str | None = None,
    speed: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Explanation:
    """Measure what each change is worth. The result is stored, for the report and for `export(minimal=True)`.

    A study of a function needs that `target` again, with its `knobs` and keys.
    """
    progress = Progress(quiet)
    with opened_store(storage) as store:
        row = store.row(study)
        refuse_if_running(row)
        stored = StoredStudy.of(store, row)
        settings = stored.settings
        if not stored.judgements:
            raise InputError(f"The study '{study}' has no verdict yet. Finish it with the command that started it.")
        keys = match if target else match_keys(settings)
        with opened_target(target or settings.target, knobs, keys, quiet) as loaded:
            if changed_parts(settings.fingerprint, loaded.identity.fingerprint(settings.start)):
                raise InputError(
                    f"The bot or the referee has changed since the study '{study}'. "
                    "Put it back, or start a new study --from it."
                )
            effort = loaded.efforts.at_speed(effort or stored.stages[-1].effort, speed)
            changed = sum(stored.params[knob] != value for knob, value in settings.start.items())
            games = games or max(FEWEST_GAMES, GAMES_PER_KNOB * changed)
            named = [(Culprit("set", "the result"), Player(stored.params)), (START, Player(settings.start))]
            with opened_arena(loaded, named, games, jobs, scheduler, progress) as arena:
                found = Explainer(arena, settings.knob_schema, settings.start, stored.params, effort, seed).run(games)
        if store.read_only:
            progress.warn(f"{store.label} is read-only, so this is not stored.")
        else:
            _keep(found, stored, store, row)
    return found


def _keep(found: Explanation, study: StoredStudy, store: Store, row: StudyRow) -> None:
    attempt = len(study.judgements)
    judgement = study.judgements[-1].model_copy(update={"effects": list(map(Effect.of, found.knobs))})
    documents = {
        explanation_key(attempt).name: found.model_dump_json(),
        judgement_key(attempt).name: judgement.model_dump_json(),
    }
    store.create()
    claim = Claim(store, row.name, row.settings, row, documents)
    claim.write({}, row.progress, row.state if row.state != "running" else "stopped")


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
        effort = loaded.efforts.at_speed(effort or loaded.plan.verdict_effort, speed)
        if output:
            check_output(Path(output), is_page, store, loaded.identity.files())
        if knob in loaded.efforts.values_of(effort):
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
        top_effort=loaded.efforts.top,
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
