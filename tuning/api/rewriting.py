"""`export --into`: what a study found, and nothing else, goes into the user's files."""

from collections.abc import Sequence
from pathlib import Path

from params.errors import InputError, RunError
from params.files import from_here, write_atomically
from params.formats import constant_name
from params.marks.literals import Mark
from params.marks.source import MarkedSource, SourceFile, name_as_among
from params.schema import Values, as_text
from params.weights import ENDINGS, JSON_ENDINGS, WeightsFile
from tuning.api.arguments import match_keys, opened_target
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy, changed_files, is_usable, loses
from tuning.store.database import Store
from tuning.study.edits import changed_parts


def _opened(path: Path, settings: Settings) -> SourceFile:
    ending = path.suffix.lower()
    if ending in JSON_ENDINGS:
        return WeightsFile(path)
    marked = MarkedSource(path, needs_marks=False)
    name_as_among(marked, settings.start)
    return WeightsFile(path) if ending in ENDINGS and not marked.marks else marked


def write_into(paths: Sequence[Path], study: StoredStudy, values: Values, force: bool, store: Store) -> str:
    """Returns the changed lines. No file is written unless all can be."""
    settings = study.settings
    distinct = {path.resolve(): path for path in paths}.values()
    sources = [_opened(path, settings) for path in distinct]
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
            _check_as_judged(source, mark, name, values, study, store)
        _check_same_code(sources, study)
        _check_no_worse({name: mark.value for _, mark, name in marks}, paths, study, store)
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
    source: SourceFile, mark: Mark, name: str, values: Values, study: StoredStudy, store: Store
) -> None:
    """The verdict is on a whole set. With another value in it, the file would hold a bot that never played."""
    settings = study.settings
    start, result = settings.start[name], values[name]
    is_as_it_was = mark.value == settings.defaults[name]
    is_written = name in (*settings.searched, *settings.choices.held)
    is_exported = any(mark.value == each[name] for each in study.results)
    if mark.value in (start, result) or (is_written and (is_as_it_was or is_exported)):
        return
    if name in settings.moved_into_range and is_as_it_was:
        return
    fix = f"Tune the file as it is now with --after {settings.name}, or add --force to write the study's own knobs."
    parent = StoredStudy.read(store, settings.baseline) if settings.baseline in store.names() else None
    if is_as_it_was and parent and is_usable(parent) and mark.value == parent.settings.defaults.get(name):
        earlier = store.command("export", settings.baseline, "--into", str(source.path))
        fix = f"First put in what it started from: {earlier}"
    ended = "" if result == start else f" and ended at {as_text(result)}"
    raise InputError(
        f"{source.path}, line {mark.line}: {name} is {as_text(mark.value)}, but in the study '{settings.name}' it "
        f"started at {as_text(start)}{ended}. {fix}"
    )


def _check_same_code(sources: Sequence[SourceFile], study: StoredStudy) -> None:
    settings = study.settings
    if settings.code is None and settings.sources:  # an earlier release kept only the fingerprint
        with opened_target(settings.target, None, match_keys(settings), quiet=True) as target:
            changed = changed_parts(settings.fingerprint, target.identity.fingerprint(settings.start))
    else:
        paths = [source.path for source in sources if not isinstance(source, WeightsFile)]
        changed = [str(from_here(path)) for path in changed_files(settings, paths)]
    if changed:
        raise InputError(
            f"{', '.join(changed)} has changed since the verdict of the study '{settings.name}', so that was a verdict "
            f"on another program. Tune it as it is now with --after {settings.name}, "
            "or add --force to write the values all the same."
        )


def _check_no_worse(now: Values, paths: Sequence[Path], study: StoredStudy, store: Store) -> None:
    """The verdict is against the study's start, which the file need not have."""
    settings, whole = study.settings, study.against_defaults
    own = [settings.start, study.params, *study.results]
    if not whole or all(any(value == each[name] for each in own) for name, value in now.items()):
        return
    parent = StoredStudy.read(store, settings.baseline) if settings.baseline in store.names() else None
    earlier = parent.against_defaults if parent and now.items() <= parent.params.items() else None
    if loses(whole) or (earlier and earlier.effort == whole.effort and whole.gain.high < earlier.gain.low):
        raise RunError(
            f"These values played worse than those that {' and '.join(map(str, paths))} has now. "
            "Add --force to write them anyway."
        )


def _check_all_are_marked(own: Values, marked: set[str], paths: Sequence[Path], settings: Settings) -> None:
    missing = [name for name, value in own.items() if name not in marked and value != settings.start[name]]
    if missing:
        raise InputError(
            f"{' and '.join(map(str, paths))}: there is no mark for {', '.join(missing)}, which the study changed, so "
            "only a part of its result would be written. Give --into once for each marked file, or add --force."
        )
