"""What optuna-dashboard shows beside the trials. It is kept in the store, so the plain dashboard shows it too."""

import re
import textwrap
import zlib
from datetime import datetime

import optuna
import optuna_dashboard

from params.formats import FORMATS
from tuning.display import charts, text
from tuning.display.headline import headline
from tuning.records.summary import StoredStudy

# A comment in Markdown, with a hash of each line that was written here. Any other line is the user's.
STAMP = re.compile(r"(?m)^\[//\]: # \(evaltune ([\da-f ]*)\)\s*$")
UNSTAMPED = re.compile(r"(?s)## (Verdict|Running estimate|No verdict yet)\\:.*\|\n?")  # the part that 0.2 wrote
READING = {
    True: "the recommendation at one moment, with the running estimate then",
    False: "a candidate, with its score on a few games",
}


def escaped(words: str) -> str:
    """Markdown that shows `words` as they are."""
    return re.sub(r"([\\`*_{}\[\]<>()#!|~&$@:])", r"\\\1", " ".join(words.split()))


def note(study: StoredStudy, is_last_stage: bool) -> str:
    summary, settings = study.summary, study.settings
    first = headline(study)
    lines = [first.figure, *first.details, *text.strength_lines(summary.strength, summary.verdict)]
    lines.append(
        f"After {summary.games:,} search games. Written at {datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}."
    )
    if not is_last_stage:
        lines.append(f"This is an earlier, cheaper stage of {summary.study}. The figures are the whole study's.")
    values = textwrap.indent(FORMATS["json"](study.params, settings.knob_schema), "    ").rstrip()
    reading = READING[settings.choices.sampler in ("mirrored", "spsa")]
    later = [
        *(
            f"Against {text.opponent_name(each)}: {text.interval(each)}."
            for each in (summary.verdict.opponents if summary.verdict else ())
        ),
        *text.warnings(summary),
        f"The best trial is the result, with the verdict's figure. Each pruned trial is {reading}.",
    ]
    parts = [f"## {escaped(first.title)}", *map(escaped, filter(None, lines)), f"### {first.values_title}", values]
    return "\n\n".join([*parts, *map(escaped, later)])


def _line_hash(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode(errors='replace')):08x}"


def with_remarks(ours: str, stored: str) -> str:
    """Whatever the user has added to the stored note is kept, above the new one."""
    written = {each for hashes in STAMP.findall(stored) for each in hashes.split()}
    rest = STAMP.sub("", stored) if written else UNSTAMPED.sub("", stored)
    remarks = "\n".join(line for line in rest.splitlines() if not line.strip() or _line_hash(line) not in written)
    stamp = f"[//]: # (evaltune {' '.join(_line_hash(line) for line in ours.splitlines() if line.strip())})"
    return "\n\n".join(filter(None, [re.sub(r"\n{3,}", "\n\n", remarks).strip(), ours, stamp])) + "\n"


def publish(shown: optuna.Study, study: StoredStudy) -> None:
    is_last_stage = shown.study_name == study.settings.name
    optuna_dashboard.save_note(shown, with_remarks(note(study, is_last_stage), optuna_dashboard.get_note(shown)))
    if study.summary.verdict:
        shown.set_user_attr("verdict", text.match_sentence(study.summary.verdict))
    if study.stages and (is_last_stage or not study.judgements):
        for key, chart in (("strength", charts.strength_chart), ("paths", charts.paths_chart)):
            optuna_dashboard.save_plotly_graph_object(shown, chart(study), graph_object_id=key)
