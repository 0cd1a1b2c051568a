"""What every page says first of a study: is it better, by how much and than what, and can its values be used?"""

from dataclasses import dataclass

from tuning.display import text
from tuning.judge.results import Verdict
from tuning.judge.statistics import score_of_elo
from tuning.records.fitness import objection
from tuning.records.summary import StoredStudy

VALUES_TITLES = {
    "better": "Values to use",
    "inconclusive": "Values, not shown to be better",
    "worse": "Values, not to be used",
}
STATES = {
    "stopped": "It was stopped. The command that started it resumes it.",
    "interrupted": "Its process ended without warning. The command that started it resumes it.",
    "queued": "It is waiting for its turn.",
    "running": "It is starting.",
    "failed": "The command that started it resumes it.",
}


@dataclass(frozen=True)
class Headline:
    tone: str  # a conclusion, a state, or `doubtful`
    title: str
    figure: str
    details: list[str]
    values_title: str


def headline(study: StoredStudy) -> Headline:
    verdict = study.verdict
    if verdict and study.state == "finished":
        return _judged(verdict)
    has_news = study.state in ("running", "failed") and study.progress.line
    details = [study.progress.line if has_news else STATES.get(study.state, "")]
    if verdict:
        details.append(f"The earlier verdict, which these values are from: {text.match_sentence(verdict)}")
    title = study.state.capitalize() + ("" if verdict else ", with no verdict yet")
    values_title = _values_title(verdict) if verdict else "Values so far, not yet judged"
    return Headline(study.state, title, "", details, values_title)


def _judged(verdict: Verdict) -> Headline:
    if not verdict.games:
        why = "The games showed no reason to move a knob, so there was no match to play."
        return Headline("inconclusive", "Verdict: nothing changed", "", [why], "Values, as they were")
    games = f"{verdict.games:,} games that the search never saw, at effort {verdict.effort}"
    if verdict.solo or not text.has_figure(verdict):
        details = [f"Over {games}."]
    else:
        tally = f": {text.tally(verdict)}" if verdict.wins is not None else ""
        details = [f"It scored {score_of_elo(verdict.interval.middle):.0%} in {games}{tally}."]
    details += [f"Note, {verdict.note}."] * bool(verdict.note) + text.verdict_details(verdict)
    is_doubtful = verdict.result == "better" and verdict.failed_starts
    return Headline(
        "doubtful" if is_doubtful else verdict.result,
        f"Verdict: {verdict.result}" + (", but it sometimes fails" if is_doubtful else ""),
        f"{text.interval(verdict)} against {verdict.against}",
        details,
        _values_title(verdict),
    )


def _values_title(verdict: Verdict) -> str:
    return VALUES_TITLES["worse" if objection(verdict) else verdict.result]
