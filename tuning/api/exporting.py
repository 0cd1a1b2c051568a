"""`tuning.export` and `tuning.display`: a study's result as a file."""

import re
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike as OsPath
from pathlib import Path

from params.errors import InputError, RunError, shown, suggestion
from params.files import file_stem, write_atomically
from params.formats import FORMATS
from params.schema import Values
from tuning.api.arguments import PathLike, opened_store
from tuning.api.outputs import check_output, is_page
from tuning.api.rewriting import write_into
from tuning.display import text
from tuning.display.progress import warn
from tuning.records.summary import StoredStudy
from tuning.store.database import Store

# What differs between two exports of the same knobs: all that follows a name.
AFTER_NAME = re.compile(r"(?m)\s*[=:,].*$|^\s+|\b(bool|boolean|int|long|double)\s+")


def export(
    study: str,
    *,
    output: PathLike | None = None,
    format: str = "json",
    into: PathLike | Sequence[PathLike] | None = None,
    minimal: bool = False,
    force: bool = False,
    storage: PathLike | None = None,
    quiet: bool = False,
) -> str:
    """The recommended values in a `format`, also written to `output` if that is given.

    With `into`, they are put into those marked files or JSON configurations, and the changed lines are returned.
    """
    files = [Path(into)] if isinstance(into, str | OsPath) else list(map(Path, into or []))
    if format not in FORMATS:
        raise InputError(f"There is no format {shown(format)}. {suggestion(format, FORMATS)}")
    if files and (output or format != "json"):
        raise InputError("--into decides what is written and where, so it cannot go with --format or -o.")
    with opened_store(storage) as store:
        found = StoredStudy.read(store, study)
        if minimal and not found.explanation:
            explain = store.command("explain", study)
            raise InputError(f"--minimal needs the study's changes to have been measured. First run: {explain}")
        if output:
            advice = " To change only the numbers in it, use --into."
            check_output(Path(output), lambda head: _is_export(head, found, store), store, found.settings.files, advice)
        values = found.params
        lines = text.verdict_lines(found.verdict)
        if minimal and found.explanation:
            values = found.explanation.minimal
            lines = lines + text.minimal_lines(found.explanation)
        if not quiet:
            warn("\n".join(lines))
        if not force:
            _refuse_if_unproven(found, to_file=bool(files or output))
        if files:
            return write_into(files, found, values, force, store)
    exported = FORMATS[format](values, found.settings.searched_schema)
    if output:
        write_atomically(Path(output), exported.encode())
    return exported


def _refuse_if_unproven(study: StoredStudy, to_file: bool) -> None:
    verdict = study.verdict
    if not verdict and to_file:
        raise RunError("These values have no verdict yet. Let the study finish, or add --force to write them anyway.")
    if verdict and (verdict.result == "worse" or verdict.fails_more):
        how = "played worse" if verdict.result == "worse" else "failed more often"
        raise RunError(f"These values {how} than {verdict.against}. Add --force to export them anyway.")


def _outline(exported: str) -> set[str]:
    return set(AFTER_NAME.sub("", exported).splitlines()) - {""}


def _outlines(values: Values, study: StoredStudy) -> set[str]:
    found: set[str] = set()
    for write in FORMATS.values():
        with suppress(InputError):  # not every knob's name suits every format
            found |= _outline(write(values, study.settings.searched_schema))
    return found


def _is_export(head: str, study: StoredStudy, store: Store) -> bool:
    """Whether it holds values of knobs that the store knows, one a line, and nothing else: not even a comment."""
    if re.search(r"(?m)(^|\s)(#|//|/\*)", re.sub(r"\"[^\"\n]*\"|'[^'\n]*'", "", head)):
        return False
    unknown = _outline(head) - _outlines(study.params, study)
    for name in store.names():
        if unknown:
            other = StoredStudy.read(store, name)
            unknown -= _outlines(other.params, other)
    return not unknown


def report(study: str, *, output: PathLike | None = None, storage: PathLike | None = None) -> Path:
    """Write a study as one HTML page, and return its path."""
    from tuning.display.page import report_page

    path = Path(output or f"{file_stem(study)}.html")
    with opened_store(storage) as store:
        found = StoredStudy.read(store, study)
        check_output(path, is_page, store, found.settings.files)
    write_atomically(path, report_page(found).encode())
    return path
