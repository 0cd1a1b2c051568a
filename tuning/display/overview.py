"""The table of `tune status`."""

import os
from collections.abc import Sequence

from params.files import from_here
from sim.contract import FROM_PYTHON
from tuning.display.text import interval, match_headline, table
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.store.database import Store

HEADING = ["study", "state", "target", "from", "date", "games", "effort", "against the defaults", "verdict or progress"]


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
