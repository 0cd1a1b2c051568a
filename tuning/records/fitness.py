"""Whether a study's values may be shipped. `export` refuses by this, and no message advises what it would refuse."""

import os
from collections.abc import Sequence
from pathlib import Path

from params.files import is_small_file
from params.marks.source import code_hash
from tuning.judge.results import MatchResult, Verdict
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy


def loses(match: MatchResult) -> bool:
    return match.result == "worse" or bool(match.fails_more)


def objection(verdict: Verdict | None, counts_defaults: bool = True) -> str | None:
    """It completes "These values ...". A gain on a poor start may still leave the bot below its defaults."""
    matches = [verdict, verdict.against_default if counts_defaults else None] if verdict else []
    for match in filter(loses, filter(None, matches)):
        return f"{'played worse' if match.result == 'worse' else 'failed more often'} than {match.against}"
    return None


def changed_files(settings: Settings, written: Sequence[Path] = ()) -> list[Path]:
    """The bot's files whose code is not what was judged. Those to be `written` may be the bot's in another place."""
    judged = {Path(path): code for path, code in (settings.code or {}).items()}

    def code_of(path: Path) -> str | None:
        return code_hash(path, settings.start) if is_small_file(path) else None

    places = {path: path for path in judged}
    strangers = []
    for path in (each for each in map(Path.resolve, written) if each not in judged):
        code = code_of(path)
        twin = next((each for each in judged if judged[each] == code), None)
        if twin:
            places = {each: path.parent / os.path.relpath(each, twin.parent) for each in judged} | {twin: path}
        elif settings.sources:
            strangers.append(path)
    return strangers + [
        place for path, place in places.items() if os.path.exists(place) and code_of(place) != judged[path]
    ]


def is_usable(study: StoredStudy) -> bool:
    verdict = study.verdict
    return bool(verdict and verdict.games) and not objection(verdict) and not changed_files(study.settings)
