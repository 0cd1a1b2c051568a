"""What is said of a study. The terminal, the list, the report and Optuna's view all take it from here."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from params.files import file_stem, from_here
from params.schema import Schema
from sim.contract import FROM_PYTHON
from tuning.display.text import (
    effort_warnings,
    has_figure,
    indented,
    interval,
    match_headline,
    match_sentence,
    some_of,
    standing,
    starts_line,
    table,
    tally,
    value_text,
)
from tuning.judge.results import OpponentChange, Verdict
from tuning.judge.statistics import LAST_LOOK, score_of_elo
from tuning.records.commands import resume_words, set_text, target_words, typed_reference
from tuning.records.estimate import Strength
from tuning.records.journal import KnobCurve
from tuning.records.settings import Settings
from tuning.records.summary import KnobChange, StoredStudy, is_usable, objection
from tuning.store.database import Store

STATES = {
    "stopped": "It was stopped. The command that started it resumes it.",
    "interrupted": "Its process ended without warning. The command that started it resumes it.",
    "queued": "It is waiting for its turn.",
    "running": "It is starting.",
    "failed": "The command that started it resumes it.",
}
EFFECTS = ("matters", "too few games to say", "flat")
# Of the table of all studies.
HEADING = ["study", "state", "target", "from", "date", "games", "effort", "against the defaults", "verdict or progress"]


@dataclass(frozen=True)
class Headline:
    """What a page says first: is it better, by how much and than what, and can its values be used?"""

    tone: str  # a conclusion, a state, or `doubtful`
    title: str
    figure: str
    warnings: list[str]
    details: list[str]
    values_title: str


def warnings(study: StoredStudy) -> list[str]:
    """All that must be known before its values are used, the gravest first. Only a fault has more than one line."""
    summary, verdict = study.summary, study.verdict
    lines = _reservations(study)
    if verdict and verdict.games and verdict.note:
        lines.append(f"Note, {verdict.note}.")
    if verdict and verdict.unread:
        lines.append(f"No value of {some_of(verdict.unread, 3)} changes a game, so it was put back. Is it read?")
    if verdict and verdict.silent:
        lines.append(f"No value of {some_of(verdict.silent, 3)} changed any of a few games. Is it read?")
    lines += summary.findings
    if bounded := [f"{knob.name} = {value_text(knob.value)}" for knob in summary.knobs if knob.at_bound]:
        lines.append(f"The result rests on a bound, and the best value may lie beyond: {some_of(bounded, 5)}.")
    return lines + [fault.described() for fault in summary.faults]


def _reservations(study: StoredStudy) -> list[str]:
    """Why even a verdict of `better` would not be reason enough to ship its values."""
    verdict = study.verdict
    if not verdict:
        return []
    lines = []
    if reason := objection(verdict):
        lines.append(f"Keep what you have: these values {reason}.")
    if verdict.failed_starts:
        lines.append("These values failed on {:,} of {:,} starts.".format(*verdict.failed_starts))
    if verdict.games:
        if changed := study.changed_files:
            lines.append(f"{from_here(changed[0])} has changed since the verdict, so that was on another program.")
        lines += effort_warnings(verdict.effort, study.settings.top_effort)
    return lines


def headline(study: StoredStudy) -> Headline:
    verdict = study.verdict
    said = [warning.splitlines()[0] for warning in warnings(study)]
    if verdict and study.state == "finished":
        tone, title, values_title = _judgement(study, verdict)
        figure = f"{interval(verdict)} against {verdict.against}, at effort {verdict.effort}" if verdict.games else ""
        return Headline(tone, title, figure, said, [_in_games(verdict), *verdict_details(verdict)], values_title)
    has_news = study.state in ("running", "failed") and study.progress.line
    details = [study.progress.line if has_news else STATES.get(study.state, "")]
    title = study.state.capitalize()
    if not verdict:
        estimate = "".join(strength_lines(study.summary.strength)[:1])
        return Headline(study.state, f"{title}, with no verdict yet", estimate, said, details, "Values, not yet judged")
    details.append(f"The earlier verdict, which these values are from: {match_sentence(verdict)}")
    return Headline(study.state, title, "", said, details, _judgement(study, verdict)[2])


def _judgement(study: StoredStudy, verdict: Verdict) -> tuple[str, str, str]:
    """The tone, the title, and what to call the values."""
    title = f"Verdict: {verdict.result if verdict.games else 'nothing changed'}"
    if objection(verdict):
        return "worse", title if verdict.result == "worse" else f"{title}, but not to be used", "Values, not to be used"
    if not verdict.games:
        return "inconclusive", title, "Values, as they were"
    if verdict.result == "inconclusive":
        return "inconclusive", title, "Values, not shown to be better"
    if _reservations(study):
        return "doubtful", f"{title}, with a warning", "Values, to use with care"
    return "better", title, "Values to use"


def _in_games(verdict: Verdict) -> str:
    if not verdict.games:
        return "The games showed no reason to move a knob, so there was no match to play."
    games = f"{verdict.games:,} games that the search never saw"
    if verdict.solo or not has_figure(verdict):
        return f"Over {games}."
    scored = f"It scored {score_of_elo(verdict.interval.middle):.0%} in {games}"
    return f"{scored}: {tally(verdict)}." if tally(verdict) else f"{scored}."


def verdict_lines(verdict: Verdict | None) -> list[str]:
    if not verdict:
        return ["No verdict yet: these values have not been judged."]
    without_note = verdict.model_copy(update={"note": None})  # which is among the warnings
    return [f"Verdict: {match_sentence(without_note)}", *verdict_details(verdict)]


def verdict_details(verdict: Verdict) -> list[str]:
    lines = starts_line(verdict)
    if verdict.against_default:
        lines.append(f"As a whole: {match_sentence(verdict.against_default)}")
    if verdict.real_games:
        lines.append(f"In real games against the starting values: {match_sentence(verdict.real_games)}")
    if verdict.against_previous:
        kept = "The extension's values were kept" if verdict.kept == "new" else "The earlier values were kept"
        lines.append(f"{kept}: the new ones scored {interval(verdict.against_previous)} against the earlier result.")
    if verdict.attempt > 1 and verdict.games:
        lines.append(
            f"This is attempt {verdict.attempt}, on new seeds. So that asking again cannot produce "
            f"a 'better' by luck, it had to reach {1 - 2 * verdict.error_allowed:.2%} confidence."
        )
    return lines


def strength_lines(strength: Strength | None, verdict: Verdict | None = None) -> list[str]:
    if not strength:
        return []
    if not has_figure(strength):
        return ["Running estimate: too few games yet."]
    rival = "the starting values" if strength.against == "the start" else strength.against
    estimate = f"Running estimate: {interval(strength)} against {rival}, at effort {strength.effort}."
    if verdict and verdict.games:
        estimate += " That is only a rough guide from the search: believe the verdict."
    if not has_figure(strength.lately):
        return [estimate]
    _, low, high = strength.lately.gain
    if low > 0:
        outlook = "It is still gaining"
    elif high < abs(strength.interval.middle) / 4:
        outlook = "It has levelled off"
    else:
        outlook = "The games do not show whether it is still gaining"
    return [
        estimate,
        f"{outlook}: the second half of the search added {interval(strength.lately, brief=True)}. "
        "As long again would likely add less.",
    ]


def unit_name(settings: Settings) -> str:
    return "Share of the score" if settings.relative else "Score" if settings.solo else "Elo"


def by_importance(study: StoredStudy) -> list[KnobCurve]:
    """Those that matter first, then those that moved, and among equals the one along which strength varies most."""

    def rank(curve: KnobCurve) -> tuple[int, bool, float]:
        gains = [each.middle for each in curve.intervals]
        is_idle = curve.effect != "matters" and study.params[curve.name] == study.settings.start[curve.name]
        return EFFECTS.index(curve.effect), is_idle, min(gains) - max(gains)

    return sorted(study.knob_curves or [], key=rank)


def by_size(knobs: Sequence[KnobChange], schema: Schema) -> list[KnobChange]:
    """Those that moved, the surest move first."""

    def size(change: KnobChange) -> float:
        if not (knob := schema[change.name]).numeric:
            return 2.0
        move = abs(knob.scaled(float(change.value)) - knob.scaled(float(change.start)))
        return move / (change.spread or abs(knob.scaled(float(change.start))) or 1)

    return sorted((knob for knob in knobs if knob.moved), key=size, reverse=True)


def knob_rows(knobs: Sequence[KnobChange]) -> list[list[str]]:
    return [[knob.name, value_text(knob.start), value_text(knob.value)] for knob in knobs]


def opponent_name(opponent: OpponentChange) -> str:
    return f"{opponent.name} (never searched against)" if opponent.held_out else opponent.name


def opponent_rows(verdict: Verdict) -> list[list[str]]:
    return [
        [
            opponent_name(each),
            *(standing(elo) if has_figure(each) else "" for elo in (each.start_elo, each.tuned_elo)),
            interval(each, brief=True),
            f"{each.games:,}",
        ]
        for each in verdict.opponents
    ]


def study_lines(study: StoredStudy) -> list[str]:
    summary = study.summary
    schema = study.settings.knob_schema
    verdict = summary.verdict
    lines = [f"Study {summary.study}: {summary.state}, {summary.trials:,} trials, {summary.games:,} search games."]
    if summary.state in ("running", "failed") and summary.progress:
        lines.append(summary.progress)
    lines += verdict_lines(verdict) + strength_lines(summary.strength, verdict)
    if verdict and verdict.opponents:
        rows = [[opponent_name(opponent), interval(opponent)] for opponent in verdict.opponents]
        lines += ["", "Change against each opponent:", *indented(rows)]
    words = {curve.name: curve.effect for curve in summary.curves or ()}
    if changed := by_size(summary.knobs, schema):
        rows = [[*row, words.get(row[0], "")] for row in knob_rows(changed)]
        lines += ["", "What changed, the surest move first:", *indented([["knob", "start", "now"], *rows])]
    if verdict:
        kept: dict[str, list[str]] = {}
        for knob in (knob for knob in summary.knobs if not knob.moved):
            kept.setdefault(words.get(knob.name, "for want of evidence"), []).append(knob.name)
        lines += [f"Left as they were ({word}): {some_of(names, 20)}." for word, names in kept.items()]
    if said := warnings(study):
        lines += ["", "Warnings:", *said]
    return lines


def next_steps(study: StoredStudy, store: Store) -> list[str]:
    settings = study.settings
    verdict = study.verdict
    name = study.settings.name
    if study.state != "finished" or not verdict:
        return [f"To resume: {store.command(*resume_words(settings))}"]
    lines = []
    compare = ["compare", *target_words(settings), name, set_text(settings, settings.start)]
    if settings.top_effort != verdict.effort and verdict.games:
        lines.append(f"To ask at {settings.top_effort}: {store.command(*compare, '--effort', settings.top_effort)}")
    lines += _further_games_lines(study, verdict, store)
    if verdict.result != "better":
        return [*lines, f"Next, to search longer: {store.command(*resume_words(settings), '--extend')}"]
    lines.append(f"What each change is worth: {store.command('explain', name)}")
    if is_usable(study):
        lines.append(f"Next: {export_command(study, store)}")
    return lines


def _further_games_lines(study: StoredStudy, verdict: Verdict, store: Store) -> list[str]:
    looks = study.judgements[-1].looks
    if not verdict.games_needed or not looks or looks.taken == LAST_LOOK:
        return []
    most = verdict.games * looks.samples(LAST_LOOK) // looks.samples(looks.taken)
    games = min(most, verdict.games + verdict.games_needed)
    line = f"If the gain is as it looks, about {verdict.games_needed:,} more games would show it"
    if games < verdict.games + verdict.games_needed:
        line += f". This verdict can take {most - verdict.games:,} more"
    return [f"{line}: {store.command(*resume_words(study.settings), '--confirm-games', str(games))}"]


def export_command(study: StoredStudy, store: Store) -> str:
    name = study.settings.name
    into = [word for source in study.settings.sources for word in ("--into", typed_reference(source))]
    return store.command("export", name, *(into or ["-o", f"{file_stem(name)}.json"]))


def target_name(settings: Settings) -> str:
    if os.path.isabs(settings.target):
        return str(from_here(settings.target))
    return settings.target.removeprefix(FROM_PYTHON)


def _baseline(settings: Settings) -> object:
    """The same for two studies if "the defaults" were the same program in both."""
    return settings.defaults, sorted((settings.code or {}).values()), settings.fingerprint.get("programs")


def _baseline_numbers(studies: Sequence[StoredStudy]) -> list[int | None]:
    """By study: which of its target's baselines it had, or None if there is only one."""
    found: dict[str, list[object]] = {}
    for study in studies:
        known = found.setdefault(study.settings.target, [])
        if _baseline(study.settings) not in known:
            known.append(_baseline(study.settings))
    return [
        known.index(_baseline(study.settings)) + 1 if len(known := found[study.settings.target]) > 1 else None
        for study in studies
    ]


def _row(study: StoredStudy, baseline: int | None) -> list[str]:
    settings, verdict = study.settings, study.verdict
    news = match_headline(verdict) if verdict else ""
    if study.state in ("running", "failed") and study.progress.line:
        news = study.progress.line
        if not verdict and (strength := study.summary.strength):
            news += f", running estimate at {strength.effort}: {interval(strength, brief=True)}"
    gain = ""
    if (match := study.against_defaults) and match.games:
        gain = f"{match.result}: {interval(match, brief=True)}" + (f" [{baseline}]" if baseline else "")
    effort = verdict.effort if verdict else settings.attempts[-1].verdict_effort
    created = str(settings.created or "")
    return [
        settings.name,
        study.state,
        target_name(settings),
        settings.baseline,
        created,
        f"{study.games:,}",
        effort,
        gain,
        news,
    ]


def overview_lines(studies: Sequence[StoredStudy], store: Store) -> list[str]:
    if not studies:
        return [f"There are no studies in {store.label}. Start one with: {store.command('start', 'puzzle-eval')}"]
    baselines = _baseline_numbers(studies)
    lines = table([HEADING, *map(_row, studies, baselines)])
    if any(baselines):
        lines.append(
            "Studies with different numbers in [ ] had different defaults or code, so their gains do not compare. "
            f"Play them against each other: {store.command('compare', 'STUDY', 'STUDY')}"
        )
    return lines
