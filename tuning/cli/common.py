"""What commands share: strict parsing, options, and printing."""

import contextlib
import json
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from params.errors import InputError, printable, without_passwords

TargetName = Annotated[
    str, typer.Argument(metavar="TARGET", help="A built-in, such as puzzle-eval, a marked source file, or a tune.toml.")
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
GameName = Annotated[str, typer.Argument(metavar="GAME", help="puzzle or forest.")]
Storage = Annotated[str | None, typer.Option(help="A path or a PostgreSQL URL. [default: TUNE_STORAGE, or studies.db]")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="For one player: write a row for each input and side.")]
Jobs = Annotated[int | None, typer.Option(help="Games at a time. [default: one a core]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")]
Effort = Annotated[str | None, typer.Option(help="The effort to play at. [default: that of the target's verdict]")]
Speed = Annotated[float | None, typer.Option(help="Divides the time limits that are marked tune-clock. [default: 1]")]
Seed = Annotated[int, typer.Option(help="Chooses the games.")]
Game = Annotated[
    str | None, typer.Option("--game", help="For a source file: puzzle, forest, chess or codingame:GAME.jar.")
]
Referee = Annotated[str | None, typer.Option("--referee", metavar="COMMAND", help="For a source file: its referee.")]
Players = Annotated[int | None, typer.Option("--players", help="For a source file: the seats. [default: 2]")]


def print_json(document: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(document), indent=2, allow_nan=False))


def print_error(message: str) -> None:
    with contextlib.suppress(OSError):
        print(printable(message), file=sys.stderr)


def print_lines(lines: Iterable[str]) -> None:
    print(printable("\n".join(lines)))


def keywords(options: Mapping[str, object], *but: str) -> dict[str, Any]:
    """A command's options have the names of its function's keywords. Those that are not given keep its defaults."""
    return {name: value for name, value in options.items() if value is not None and name not in ("as_json", *but)}


class StrictCommand(TyperCommand):
    """Left to itself, the parser keeps only the last value of a repeated option, and quotes passwords back."""

    def parse_args(self, ctx: typer.Context, args: list[str]) -> list[str]:  # type: ignore[override]
        _, extra, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise InputError(
                    f"{' / '.join(option.opts)} takes one value, and was given {count} times. Give it once."
                )
        if extra:
            ctx.fail(f"Got unexpected extra argument ({without_passwords(' '.join(extra))})")
        return super().parse_args(ctx, args)
