"""`tune export`."""

from pathlib import Path
from typing import Annotated

import typer

from params.errors import InputError, printable
from tuning.cli.common import AsJson, Storage, StudyName

Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]


def export(
    study: StudyName,
    output: Output = None,
    format: Annotated[
        str, typer.Option(help="json, toml, env, sh, cpp, rust, java, python, spsa or fishtest.")
    ] = "json",
    into: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Put the values into this marked source, or JSON configuration. Repeatable."),
    ] = None,
    minimal: Annotated[
        bool, typer.Option("--minimal", help="Only the changes that tune explain found to matter.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Export even a worse or unjudged result, or into a file that has changed.")
    ] = False,
    storage: Storage = None,
    as_json: AsJson = False,
) -> None:
    """Write the recommended values. The verdict goes to stderr."""
    from tuning.api import exporting
    from tuning.display.progress import warn

    if as_json and format != "json":
        raise InputError("--json and --format each decide what is written. Give one of them.")
    text = exporting.export(
        study, output=output, format=format, into=into, minimal=minimal, force=force, storage=storage
    )
    if output:
        warn(f"Wrote {output}.")
    else:
        print(printable(text) if into else text, end="")
