"""`export --into`: what a study found, and nothing else, goes into the user's files."""

from collections.abc import Sequence
from pathlib import Path

from params.errors import InputError
from params.files import write_atomically
from params.formats import constant_name
from params.marks.literals import Mark
from params.marks.source import MarkedSource, SourceFile
from params.schema import Values, as_text
from params.weights import ENDINGS, JSON_ENDINGS, WeightsFile
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.store.database import Store


def _opened(path: Path) -> SourceFile:
    ending = path.suffix.lower()
    if ending in JSON_ENDINGS:
        return WeightsFile(path)
    marked = MarkedSource(path, needs_marks=False)
    return WeightsFile(path) if ending in ENDINGS and not marked.marks else marked


def write_into(paths: Sequence[Path], study: StoredStudy, values: Values, force: bool, store: Store) -> str:
    """Returns the changed lines. No file is written unless all can be."""
    settings = study.settings
    distinct = {path.resolve(): path for path in paths}.values()
    sources = list(map(_opened, distinct))
    knobs = {constant_name(name): name for name in values if name not in settings.set_by_effort}
    marks = [
        (source, mark, knobs[constant_name(mark.name)])
        for source in sources
        for mark in source.marks
        if constant_name(mark.name) in knobs
    ]
    if not marks:
        named = " or ".join(map(str, paths))
        raise InputError(f"{named} marks none of the knobs of the study '{settings.name}'. Is it the right file?")
    own = {name: values[name] for name in (*settings.searched, *settings.choices.held) if name in knobs.values()}
    if not force:
        for source, mark, name in marks:
            _check_as_judged(source, mark, name, values, settings, store)
        _check_all_are_marked(own, {name for _, _, name in marks}, paths, settings)
    drafts = [(source, source.with_values(own, force), source.changes(own)) for source in sources]
    for source, data, changes in drafts:
        if changes:
            write_atomically(source.path, data)
    lines = [
        f"{source.path}:{line}\n- {before}\n+ {after}\n"
        for source, _, changes in drafts
        for line, before, after in changes
    ]
    return "".join(lines) or "".join(f"{source.path} already has these values.\n" for source in sources)


def _check_as_judged(
    source: SourceFile, mark: Mark, name: str, values: Values, settings: Settings, store: Store
) -> None:
    """The verdict is on a whole set. With another value in it, the file would hold a bot that never played."""
    start, result = settings.start[name], values[name]
    is_as_it_was = mark.value == settings.knob_schema[name].default
    if mark.value in (start, result) or (name in (*settings.choices.held, *settings.moved_into_range) and is_as_it_was):
        return
    fix = "Start a new study from the file as it is now, or add --force to write the study's own knobs all the same."
    if is_as_it_was and settings.baseline in store.names():
        earlier = store.command("export", settings.baseline, "--into", str(source.path))
        fix = f"First put in what it started from: {earlier}"
    ended = "" if result == start else f" and ended at {as_text(result)}"
    raise InputError(
        f"{source.path}, line {mark.line}: {name} is {as_text(mark.value)}, but in the study '{settings.name}' it "
        f"started at {as_text(start)}{ended}. {fix}"
    )


def _check_all_are_marked(own: Values, marked: set[str], paths: Sequence[Path], settings: Settings) -> None:
    missing = [name for name, value in own.items() if name not in marked and value != settings.start[name]]
    if missing:
        raise InputError(
            f"{' and '.join(map(str, paths))}: there is no mark for {', '.join(missing)}, which the study changed, so "
            "only a part of its result would be written. Give --into once for each marked file, or add --force."
        )
