"""What optuna-dashboard shows beside the trials. It is kept in the store, so the plain dashboard shows it too."""

import re

import optuna
import optuna_dashboard

from tuning.report import charts, text
from tuning.store.database import Store
from tuning.store.trials import TrialWriter, stages_of
from tuning.study import summary
from tuning.study.settings import Settings

BEST_TRIAL = (
    '**"Best Trial" is not the recommendation.** A trial is a probe, placed off centre on purpose and scored on '
    "a few games, so the best one is mostly the luckiest. The recommendation draws on all the games, and the "
    "verdict plays it on seeds that the search never saw."
)


def escaped(words: str) -> str:
    """Markdown that shows `words` as they are."""
    return re.sub(r"([\\`*_{}\[\]<>()#!|~&$@:])", r"\\\1", " ".join(words.split()))


def announce(study: optuna.Study, store: Store) -> None:
    with store.explaining():
        optuna_dashboard.save_note(study, f"This search has no verdict yet. See `tune status`.\n\n{BEST_TRIAL}")


def note(found: summary.Summary, is_last_stage: bool) -> str:
    verdict = found["verdict"]
    first, *rest = map(escaped, text.verdict_lines(verdict))
    parts = [f"## {first}", *rest]
    if not is_last_stage:
        parts.append(
            f"This is an earlier, cheaper stage of {escaped(found['study'])}. The verdict is the whole study's."
        )
    parts += [f"Against {escaped(text.opponent_name(each))}: {text.interval(each)}." for each in verdict["opponents"]]
    rows = ["| " + " | ".join(map(escaped, row)) + " |" for row in text.knob_rows(found["knobs"])]
    table = "\n".join(["| Knob | Start | Recommended | Effect |", "|---|---|---|---|", *rows])
    return "\n\n".join([*parts, BEST_TRIAL, "### Recommended values", table, *map(escaped, text.bound_warnings(found))])


def publish(writer: TrialWriter, store: Store, settings: Settings) -> None:
    found, stages = summary.summary_of(store, settings.name), summary.stages_of(store, settings)
    with store.explaining():
        for name in stages_of(writer.storage, settings.name):
            optuna_dashboard.save_note(writer.study(name), note(found, name == settings.name))
        study = writer.study(settings.name)
        study.set_user_attr("verdict", text.match_sentence(found["verdict"]))
        for key, chart in (("strength", charts.strength_chart), ("paths", charts.paths_chart)):
            optuna_dashboard.save_plotly_graph_object(study, chart(settings, stages), graph_object_id=key)
