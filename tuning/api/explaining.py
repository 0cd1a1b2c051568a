"""`tuning.explain`."""

from typing import Unpack

from params.errors import InputError
from sim.contract import Player
from tuning.api.arguments import (
    KnobsLike,
    MatchKeys,
    PathLike,
    TargetLike,
    checking_numbers,
    match_keys,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.display.progress import Progress
from tuning.judge.explanation import Explainer
from tuning.judge.results import Explanation
from tuning.playing.faults import START, Culprit
from tuning.records.journal import Effect, explanation_key, judgement_key
from tuning.records.summary import StoredStudy
from tuning.store.database import Store, StudyRow
from tuning.store.ownership import Claim, refuse_if_running
from tuning.study.differences import changed_parts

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
            if changed_parts(settings.fingerprint, loaded.fingerprint(settings.start)):
                raise InputError(
                    f"The bot or the referee has changed since the study '{study}'. "
                    "Put it back, or start a new study --from it."
                )
            effort = loaded.at_speed(effort or stored.stages[-1].effort, speed)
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
