"""Options that several commands share, and printing."""

import json
from collections.abc import Iterable
from contextlib import AbstractContextManager, closing
from typing import TYPE_CHECKING, Annotated

import typer

from params.errors import printable

if TYPE_CHECKING:
    from sim.contract import Target
    from tuning.store.database import Store

MAX_GAMES = 100_000_000

TargetName = Annotated[
    str, typer.Argument(metavar="TARGET", help="A built-in, such as puzzle-eval, a marked source file, or a tune.toml.")
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
GameName = Annotated[str, typer.Argument(metavar="GAME", help="puzzle or forest.")]
Storage = Annotated[str | None, typer.Option(help="A path or a PostgreSQL URL. [default: TUNE_STORAGE, or studies.db]")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, help="Games at a time. [default: one a core]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")]
Effort = Annotated[str | None, typer.Option(help="The effort to play at. [default: that of the target's verdict]")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the games.")]
Game = Annotated[
    str | None, typer.Option("--game", help="For a source file: the built-in referee that it plays under.")
]
Referee = Annotated[str | None, typer.Option("--referee", metavar="COMMAND", help="For a source file: its referee.")]
Players = Annotated[
    int | None, typer.Option("--players", min=1, max=8, help="For a source file: the seats. [default: 2]")
]


def print_json(document: object) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(document), indent=2, allow_nan=False))


def print_lines(lines: Iterable[str]) -> None:
    print(printable("\n".join(lines)))


def opened_store(location: str | None) -> "closing[Store]":
    from tuning.store.database import Store

    return closing(Store(location))


def opened_target(
    reference: str, game: str | None, referee: str | None, players: int | None
) -> "AbstractContextManager[Target]":
    from tuning.api import arguments

    return arguments.opened_target(reference, None, {"game": game, "referee": referee, "players": players})
