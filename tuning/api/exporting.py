"""`tuning.export` and `tuning.report`: a study's result as a file."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike as OsPath
from pathlib import Path

from params.errors import InputError, RunError, shown, suggestion
from params.files import file_stem, write_atomically
from params.formats import FORMATS, left_out
from params.schema import Schema, Values
from sim.games import GAME_OF
from sim.registry import describe
from tuning.api.arguments import PathLike, check_output, is_page, opened_store
from tuning.api.rewriting import write_into
from tuning.display.measurements import minimal_lines
from tuning.display.progress import warn
from tuning.display.studies import headline, verdict_lines
from tuning.records.summary import StoredStudy, objection
from tuning.store.database import Store

# What differs between two exports of the same knobs: all that follows a name.
AFTER_NAME = re.compile(r"(?m)\s*[=:,].*$|^\s+|\b(bool|boolean|int|long|double)\s+")
KNOB_VALUES = re.compile(r"(?m)(^const \w+ [a-z_\d]+) = .*$")  # in a submission
SUBMISSION = "submission"
SHIPPED = ("default", "tuned")


@dataclass(frozen=True)
class Exporting:
    target: str
    values: Values
    schema: Schema
    files: Sequence[str]  # that the target is made of

    def text(self, format: str) -> str:
        if format != SUBMISSION:
            return FORMATS[format](self.values, self.schema)
        if self.target not in GAME_OF:
            raise InputError("--format submission is for a built-in bot. To put the values into your own, use --into.")
        return describe(self.target).submission(self.values)


def export(
    study: str,
    *,
    output: PathLike | None = None,
    format: str = "json",
    into: PathLike | Sequence[PathLike] | None = None,
    target: PathLike | None = None,
    minimal: bool = False,
    force: bool = False,
    storage: PathLike | None = None,
    quiet: bool = False,
) -> str:
    """The recommended values in a `format`, also written to `output` if that is given.

    With `into`, they are put into those marked files or JSON configurations, and the changed lines are returned. In
    place of a study, give `tuned` or `default` with their `target`.
    """
    files = [Path(into)] if isinstance(into, str | OsPath) else list(map(Path, into or []))
    if format not in (*FORMATS, SUBMISSION):
        raise InputError(f"There is no format {shown(format)}. {suggestion(format, [*FORMATS, SUBMISSION])}")
    if files and (output or format != "json"):
        raise InputError("--into decides what is written and where, so it cannot go with --format or -o.")
    with opened_store(storage) as store:
        found = None if target or study in SHIPPED else StoredStudy.read(store, study)
        if found:
            values = _judged_values(found, minimal, store, quiet)
            exporting = Exporting(found.settings.target, values, found.settings.searched_schema, found.settings.files)
        elif files or minimal:
            raise InputError("--into and --minimal are for a study's result. Leave them out.")
        else:
            exporting = _shipped(study, target)
        if output:
            advice = " To change only the numbers in it, use --into."
            check_output(Path(output), lambda head: _is_export(head, exporting, store), store, exporting.files, advice)
        if found and not force:
            _refuse_if_unproven(found, to_file=bool(files or output), has_values_now=bool(files))
        if found and files:
            return write_into(files, found, exporting.values, force, store)
    exported = exporting.text(format)
    for name, reason in left_out(format, exporting.values, exporting.schema).items():
        warn(f"Warning: {name} is left out, because {reason}.")
    if output:
        write_atomically(Path(output), exported.encode())
    return exported


def _shipped(name: str, target: PathLike | None) -> Exporting:
    if not target or name not in SHIPPED:
        raise InputError("--target goes with tuned or default, as in: tune export tuned --target puzzle-eval")
    reference = os.fspath(target)
    description = describe(reference)
    values = description.open().shipped(name) if reference in GAME_OF else description.schema.defaults()
    if not values or (name == "tuned" and reference not in GAME_OF):
        raise InputError(f"{description.name} comes with no tuned set. Export one of its studies.")
    return Exporting(reference, values, description.schema, [reference])


def _judged_values(study: StoredStudy, minimal: bool, store: Store, quiet: bool) -> Values:
    """Says what is known of them."""
    values, lines = study.params, verdict_lines(study.verdict) + headline(study).warnings
    if minimal:
        if not study.explanation:
            explain = store.command("explain", study.settings.name)
            raise InputError(f"--minimal needs the study's changes to have been measured. First run: {explain}")
        values = study.explanation.minimal
        lines += minimal_lines(study.explanation)
    if not quiet:
        warn("\n".join(lines))
    return values


def _refuse_if_unproven(study: StoredStudy, to_file: bool, has_values_now: bool) -> None:
    """`has_values_now`: it goes into files whose own values are what it must not be worse than."""
    verdict = study.verdict
    if not verdict and to_file:
        raise RunError("These values have no verdict yet. Let the study finish, or add --force to write them anyway.")
    if reason := objection(verdict, counts_defaults=not has_values_now):
        raise RunError(f"These values {reason}. Add --force to export them anyway.")


def _outline(exported: str) -> set[str]:
    return set(AFTER_NAME.sub("", exported).splitlines()) - {""}


def _outlines(values: Values, schema: Schema) -> set[str]:
    found: set[str] = set()
    for write in FORMATS.values():
        with suppress(InputError):  # not every knob's name suits every format
            found |= _outline(write(values, schema))
    return found


def _is_export(head: str, exporting: Exporting, store: Store) -> bool:
    """Whether it holds values of knobs that the store knows, one a line, and nothing else: not even a comment.

    A submission counts until anything but its knobs has been edited.
    """
    with suppress(InputError):
        if KNOB_VALUES.sub(r"\1", head) == KNOB_VALUES.sub(r"\1", exporting.text(SUBMISSION)):
            return True
    if re.search(r"(?m)(^|\s)(#|//|/\*)", re.sub(r"\"[^\"\n]*\"|'[^'\n]*'", "", head)):
        return False
    unknown = _outline(head) - _outlines(exporting.values, exporting.schema)
    for name in store.names():
        if unknown:
            other = StoredStudy.read(store, name)
            unknown -= _outlines(other.params, other.settings.searched_schema)
    return not unknown


def report(study: str, *, output: PathLike | None = None, storage: PathLike | None = None) -> Path:
    """Write a study as one HTML page, and return its path."""
    from tuning.display.page import report_page

    path = Path(output or f"{file_stem(study)}.html")
    with opened_store(storage) as store:
        found = StoredStudy.read(store, study, whole=True)
        check_output(path, is_page, store, found.settings.files)
    write_atomically(path, report_page(found, store).encode())
    return path
