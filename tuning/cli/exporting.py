"""`tune export`."""

from pathlib import Path
from typing import Annotated

import typer

import tuning
from params.errors import InputError, printable
from tuning.cli.common import AsJson, Output, Storage, StudyName, keywords, print_error


def export(
    study: StudyName,
    output: Output = None,
    format: Annotated[
        str, typer.Option(help="json, toml, env, sh, cpp, rust, java, python, spsa, fishtest or submission.")
    ] = "json",
    into: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Put the values into this marked source, or JSON configuration. Repeatable."),
    ] = None,
    target: Annotated[str | None, typer.Option(help="For tuned or default in place of a study: whose.")] = None,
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
    if as_json and format != "json":
        raise InputError("--json and --format each decide what is written. Give one of them.")
    text = tuning.export(**keywords(locals()))
    if output:
        print_error(f"Wrote {output}.")
    else:
        print(printable(text) if into else text, end="")
