"""What `tune explain` does."""

from contextlib import closing

from params.errors import InputError
from sim.contract import Player
from sim.custom.loading import MatchOptions
from sim.process.program import owning_programs
from sim.registry import load_target
from tuning.api.arguments import opened_arena
from tuning.display.progress import Progress
from tuning.judge.explanation import Explainer
from tuning.judge.results import Explanation
from tuning.store.database import Store
from tuning.store.ownership import Claim, refuse_if_running
from tuning.study.differences import changed_parts
from tuning.study.records import Effect, explanation_key, judgement_key
from tuning.study.summary import StoredStudy

GAMES_PER_KNOB, FEWEST_GAMES = 600, 3000


def explain(
    store: Store, name: str, games: int | None, effort: str | None, seed: int, jobs: int | None, scheduler: str | None
) -> Explanation:
    """The result is stored with the study, for the report and for `export --minimal`."""
    row = store.row(name)
    refuse_if_running(row)
    study, progress = StoredStudy.of(store, row), Progress()
    settings = study.settings
    if not study.judgements:
        raise InputError(f"The study '{name}' has no verdict yet. Finish it with the command that started it.")
    with (
        owning_programs(),
        closing(load_target(settings.target, match=MatchOptions.of(settings.target_options))) as target,
    ):
        if changed_parts(settings.fingerprint, target.fingerprint(settings.start)):
            raise InputError(
                f"The bot or the referee has changed since the study '{name}'. "
                "Put it back, or start a new study --from it."
            )
        effort = target.checked_effort(effort or study.stages[-1].effort)
        changed = sum(study.params[knob] != value for knob, value in settings.start.items())
        games = games or max(FEWEST_GAMES, GAMES_PER_KNOB * changed)
        named = [("the result", Player(study.params)), ("the starting values", Player(settings.start))]
        with opened_arena(target, named, games, jobs, scheduler, progress) as arena:
            found = Explainer(arena, settings.knob_schema, settings.start, study.params, effort, seed).run(games)
    if store.read_only:
        progress.warn(f"{store.label} is read-only, so this is not stored.")
    else:
        store.create()
        effects = [Effect.of(each) for each in found.knobs]
        judgement, attempt = study.judgements[-1].model_copy(update={"effects": effects}), len(study.judgements)
        documents = {
            explanation_key(attempt).name: found.model_dump_json(),
            judgement_key(attempt).name: judgement.model_dump_json(),
        }
        claim = Claim(store, name, row.settings, row, documents)
        claim.write({}, row.progress, row.state if row.state != "running" else "stopped")
    return found
