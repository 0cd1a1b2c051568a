"""`tune export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from params.errors import InputError, RunError, shown, suggestion
from tuning.cli.common import DEFAULT_STORAGE, AsJson, Storage, StudyName, opened_store, print_lines

if TYPE_CHECKING:
    from params.schema import Values

Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]


def export(
    study: StudyName,
    output: Output = None,
    format: Annotated[
        str, typer.Option(help="json, toml, env, sh, cpp, rust, java, python, spsa or fishtest.")
    ] = "json",
    into: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Put the values into this marked source, or JSON configuration.")
    ] = None,
    minimal: Annotated[
        bool, typer.Option("--minimal", help="Only the changes that tune explain found to matter.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Export even a worse result, or a value outside its mark.")
    ] = False,
    storage: Storage = DEFAULT_STORAGE,
    as_json: AsJson = False,
) -> None:
    """Write the recommended values. The verdict goes to stderr."""
    from params.files import write_atomically
    from params.formats import FORMATS
    from tuning.report.progress import warn
    from tuning.report.text import minimal_lines, verdict_lines
    from tuning.study.summary import StoredStudy

    if format not in FORMATS:
        raise InputError(f"There is no format {shown(format)}. {suggestion(format, FORMATS)}")
    if (into and (output or format != "json")) or (as_json and format != "json"):
        raise InputError(
            "--into and --json each decide what is written, so they cannot go with --format, nor --into with -o."
        )
    with opened_store(storage) as store:
        found = StoredStudy.read(store, study)
        refuse_to_overwrite(store.path, output)
    values, verdict = found.params, found.judgements[-1].verdict if found.judgements else None
    if minimal and not found.explanation:
        raise InputError(f"--minimal needs the study's changes to have been measured. First run: tune explain {study}")
    warn("\n".join(verdict_lines(verdict)))
    if minimal and found.explanation:
        values = found.explanation.minimal
        warn("\n".join(minimal_lines(found.explanation)))
    if verdict and (verdict.result == "worse" or verdict.fails_more) and not force:
        how = "played worse" if verdict.result == "worse" else "failed more often"
        raise RunError(f"These values {how} than the ones they started from. Add --force to export them anyway.")
    if into:
        _write_into(into, values, force)
    elif output:
        write_atomically(output, FORMATS[format](values, found.settings.searched_schema).encode())
        warn(f"Wrote {output}.")
    else:
        print(FORMATS[format](values, found.settings.searched_schema), end="")


def _write_into(path: Path, values: "Values", force: bool) -> None:
    from params.files import write_atomically
    from params.formats import constant_name
    from params.imports import JsonConfig
    from params.marks.source import MarkedSource
    from tuning.report.progress import warn

    source = JsonConfig(path) if path.suffix.lower() == ".json" else MarkedSource(path)
    if isinstance(source, JsonConfig):
        source.keep_only(values)
    data, changes = source.rewritten(values, force)
    if changes:
        write_atomically(path, data)
    print_lines(
        [f"{path}:{line}\n- {before}\n+ {after}" for line, before, after in changes]
        or [f"{path} already has these values."]
    )
    marked = {constant_name(mark.name) for mark in source.marks}
    if unmarked := [name for name in values if constant_name(name) not in marked]:
        warn(f"Warning: {path} has no mark for {', '.join(unmarked)}.")


def refuse_to_overwrite(store_path: Path | None, output: Path | None) -> None:
    if store_path and output and output.exists() and output.samefile(store_path):
        raise InputError(f"{output} is the store itself. Give -o another file.")
