"""What optuna-dashboard shows beside the trials. It is kept in the store, so the plain dashboard shows it too."""

import re

import optuna
import optuna_dashboard

from tuning.display import charts, text
from tuning.records.summary import StoredStudy

KNOBS_LISTED = 40
READING = {
    True: "the recommendation at one moment, with the running estimate then",
    False: "a candidate, with its score on a few games",
}


def escaped(words: str) -> str:
    """Markdown that shows `words` as they are."""
    return re.sub(r"([\\`*_{}\[\]<>()#!|~&$@:])", r"\\\1", " ".join(words.split()))


def note(study: StoredStudy, is_last_stage: bool) -> str:
    summary, settings = study.summary, study.settings
    estimate = text.strength_lines(summary.strength, settings.minimise)
    judged = len(study.judgements) == len(settings.attempts)
    lines = text.verdict_lines(summary.verdict)
    first, *rest = map(escaped, lines + estimate if judged or not estimate else estimate + lines)
    parts = [f"## {first}", *rest, f"After {summary.games:,} search games."]
    if not is_last_stage:
        parts.append(
            f"This is an earlier, cheaper stage of {escaped(summary.study)}. The figures are the whole study's."
        )
    for each in summary.verdict.opponents if summary.verdict else ():
        parts.append(f"Against {escaped(text.opponent_name(each))}: {text.interval(each)}.")
    reading = READING[settings.choices.sampler in ("mirrored", "spsa")]
    parts.append(f"The best trial is the result, with the verdict's figure. Each pruned trial is {reading}.")
    moved = text.by_size(summary.knobs, settings.knob_schema)
    rows = ["| " + " | ".join(map(escaped, row)) + " |" for row in text.knob_rows(moved[:KNOBS_LISTED])]
    parts += ["### Recommended values", "\n".join(["| Knob | Start | Recommended |", "|---|---|---|", *rows])]
    if len(moved) > KNOBS_LISTED:
        parts.append(f"{len(moved) - KNOBS_LISTED} more have moved; tune export has them all.")
    return "\n\n".join([*parts, *map(escaped, text.warnings(summary))])


def publish(shown: optuna.Study, study: StoredStudy) -> None:
    is_last_stage = shown.study_name == study.settings.name
    optuna_dashboard.save_note(shown, note(study, is_last_stage))
    if study.summary.strength:
        shown.set_user_attr("running estimate", text.interval(study.summary.strength))
    if study.summary.verdict:
        shown.set_user_attr("verdict", text.match_sentence(study.summary.verdict))
    if study.stages and (is_last_stage or not study.judgements):
        for key, chart in (("strength", charts.strength_chart), ("paths", charts.paths_chart)):
            optuna_dashboard.save_plotly_graph_object(shown, chart(study), graph_object_id=key)
